import { isObject, tryParseJson } from "../model/json.ts";
import { bindValue } from "../template/value.ts";
import { described } from "../yaml/readers.ts";
import { textValue } from "../yaml/template-readers.ts";
import { actualOf, type CallOutput, holdsForAnyText } from "./call-output.ts";
import { outputCheck } from "./check.ts";
import { isWrong, JsonMatcher } from "./json-match.ts";
import { expectedText } from "./values.ts";

const withLf = (text: string): string => text.replaceAll("\r\n", "\n");

/** The text may stand in for what a structured output lacks, but not for a field that it has wrong. */
function isContradicted(expected: string, { data, isChosen }: CallOutput): boolean {
  const wanted = data === undefined || isChosen ? undefined : tryParseJson(expected);
  return isObject(wanted) && new JsonMatcher().differences(wanted, data).some(isWrong);
}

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
        if (isExpected(call.output) || (holdsForAnyText(call, isExpected) && !isContradicted(expected, call)))
          return [];
        const isNearly = (text: string): boolean =>
          text.trim() !== expected && withLf(text).trim() === withLf(expected);
        const hint = holdsForAnyText(call, isNearly) ? "they differ only in their line ends, CRLF and LF" : undefined;
        return [{ message: "the output is not the expected text", expected, ...actualOf(call), hint }];
      },
    };
  },
});
