import { isObject, tryParseJson } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import { compiledAt } from "../query/compiled-at.ts";
import type { Violation } from "../schema/compile.ts";
import { reviewKeywords } from "../schema/review.ts";
import { compileStrictSchema } from "../schema/strict.ts";
import { fillSchema } from "../template/schema-cells.ts";
import { fillValue, type ValueTemplate } from "../template/value.ts";
import { described, mapped, type Reader } from "../yaml/readers.ts";
import { outputCheck } from "./check.ts";
import { writtenJson } from "./values.ts";

const MOST_VIOLATIONS = 10;

export function reasonsOf(violations: readonly Violation[]): string {
  return violations
    .slice(0, MOST_VIOLATIONS)
    .map(({ message }) => message)
    .join("; ");
}

/** Throws a ProblemError for a mistake that shows without a row, and returns the warnings that do. */
function review(value: ValueTemplate): readonly Problem[] {
  if (value.kind === "literal") return compiledAt(undefined, compileStrictSchema, value.value).warnings;
  const outline = fillValue(value, () => null);
  return isObject(outline) ? compiledAt(undefined, reviewKeywords, outline) : [];
}

const schemaValue: Reader<ValueTemplate> = mapped(writtenJson, (value) => {
  review(value);
  return value;
});

export const schema = outputCheck({
  value: described("The output fits this JSON Schema.", schemaValue),
  provesContent: true,
  warnings: review,
  resolve(value, scope) {
    const checker = compiledAt(undefined, compileStrictSchema, fillSchema(value, scope));
    return {
      warnings: checker.warnings,
      judge({ output }) {
        const data = tryParseJson(output);
        const violations = checker.violations(data === undefined ? output : data);
        // A grabbed "12" reads as a number, but is a string too.
        if (violations.length === 0 || (typeof data !== "object" && checker.violations(output).length === 0)) return [];
        return [{ message: `the output does not fit the schema: ${reasonsOf(violations)}`, actual: output }];
      },
    };
  },
});
