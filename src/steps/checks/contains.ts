import { described } from "../../language/yaml/readers.ts";
import { actualOf, holdsForAnyText } from "./call-output.ts";
import { expectedTexts, outputCheck, textOrTexts } from "./check.ts";

export const contains = outputCheck({
  value: described("The output holds this text, or each text of this list.", textOrTexts),
  provesContent: true,
  skipsBlankParts: true,
  resolve(value, scope) {
    const texts = expectedTexts("contains", value, scope);
    return {
      judge: (call) =>
        texts
          .filter((expected) => !holdsForAnyText(call, (text) => text.includes(expected)))
          .map((expected) => ({
            message: "the output does not contain the expected text",
            expected,
            ...actualOf(call),
          })),
    };
  },
});

export const notContains = outputCheck({
  value: described("Neither the output nor the text holds this text, or any text of this list.", textOrTexts),
  provesContent: false,
  skipsBlankParts: true,
  resolve(value, scope) {
    const texts = expectedTexts("not_contains", value, scope);
    return {
      judge: (call) =>
        texts
          .filter((unwanted) => call.hasInBytes?.(unwanted) || holdsForAnyText(call, (text) => text.includes(unwanted)))
          .map((unwanted) => ({ message: `the output must not contain "${unwanted}"`, ...actualOf(call) })),
    };
  },
});
