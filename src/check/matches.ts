import { compiledAt } from "../query/compiled-at.ts";
import { compilePattern } from "../query/pattern.ts";
import { templatesIn } from "../template/value.ts";
import { actualOf, type Check, holdsEither } from "./check.ts";
import { expectedTexts } from "./texts.ts";

export const matches: Check = {
  doc: "This RE2 pattern matches somewhere in the output.",
  takes: "text",
  provesContent: true,
  passesAnything: (value, scope) =>
    expectedTexts("matches", value, scope).every((source) =>
      ["", "\0"].every((text) => compilePattern(source).test(text)),
    ),
  verify(value) {
    for (const { isLiteral, source, place } of templatesIn(value)) {
      if (isLiteral) compiledAt(place, compilePattern, source);
    }
  },
  judge: (value, seen) =>
    expectedTexts("matches", value, seen.scope).flatMap((expected) => {
      const pattern = compiledAt(undefined, compilePattern, expected);
      if (holdsEither(seen, (text) => pattern.test(text))) return [];
      return [{ message: "the output does not match the pattern", expected, ...actualOf(seen) }];
    }),
};
