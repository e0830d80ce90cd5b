import { compiledAt } from "../../language/query/error.ts";
import { compilePattern } from "../../language/query/pattern.ts";
import { leavesOf, type ValueTemplate } from "../../language/template/value.ts";
import { described, mapped, type Reader } from "../../language/yaml/readers.ts";
import { textValue } from "../../language/yaml/template-readers.ts";
import { actualOf, holdsForAnyText } from "./call-output.ts";
import { expectedTexts, outputCheck } from "./check.ts";

const patternValue: Reader<ValueTemplate> = mapped(textValue, (value) => {
  for (const { isLiteral, source, place } of leavesOf(value)) if (isLiteral) compiledAt(place, compilePattern, source);
  return value;
});

export const matches = outputCheck({
  value: described("This RE2 pattern matches somewhere in the output.", patternValue),
  provesContent: true,
  mayReject: true,
  resolve(value, scope) {
    const patterns = expectedTexts("matches", value, scope).map((source) => ({
      source,
      pattern: compiledAt(undefined, compilePattern, source),
    }));
    return {
      // The look at the cells before a run has no use for it, and a pattern's first test is its slowest.
      get passesAnything(): boolean {
        return patterns.every(({ pattern }) => pattern.test("") && pattern.test("\0"));
      },
      judge: (call) =>
        patterns
          .filter(({ pattern }) => !holdsForAnyText(call, (text) => pattern.test(text)))
          .map(({ source }) => ({
            message: "the output does not match the pattern",
            expected: source,
            ...actualOf(call),
          })),
    };
  },
});
