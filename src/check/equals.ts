import { bindValue } from "../template/value.ts";
import { described } from "../yaml/readers.ts";
import { textValue } from "../yaml/template-readers.ts";
import { actualOf, holdsEither, outputCheck } from "./check.ts";
import { expectedText } from "./values.ts";

export const equals = outputCheck({
  value: described("The output is this text, apart from white space at either end.", textValue),
  provesContent: true,
  assertsBlank: true,
  resolve(value, scope) {
    const expected = expectedText(bindValue(value, scope)).trim();
    return {
      judge(call) {
        // Blank text beside a structured output is not "empty output".
        const isExpected = (text: string): boolean =>
          text.trim() === expected && (expected !== "" || text === call.output);
        if (holdsEither(call, isExpected)) return [];
        return [{ message: "the output is not the expected text", expected, ...actualOf(call) }];
      },
    };
  },
});
