import { isList, isObject, tryParseJson } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { compiledAt } from "../../language/query/error.ts";
import type { Schema, Violation } from "../../language/schema/compile.ts";
import { compileStrictSchema, reviewKeywords } from "../../language/schema/strict.ts";
import { SchemaTemplate } from "../../language/template/schema-cells.ts";
import { fillValue, type ValueTemplate } from "../../language/template/value.ts";
import { described, mapped, type Reader } from "../../language/yaml/readers.ts";
import { innerJsonHint } from "./call-output.ts";
import { outputCheck, writtenJson } from "./check.ts";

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

/** These can refuse a value for its type alone. */
const ABOUT_TYPE: ReadonlySet<string> = new Set(["type", "const", "enum", "anyOf", "oneOf"]);

/** Plain text is the JSON that it spells. But `12` is also a string, for a schema that takes no number. */
function violationsOfText(checker: Schema, text: string): Violation[] {
  const spelled = tryParseJson(text);
  if (spelled === undefined) return checker.violations(text);
  const violations = checker.violations(spelled);
  const mayBeString =
    !isObject(spelled) && !isList(spelled) && violations.some(({ keyword }) => ABOUT_TYPE.has(keyword));
  return mayBeString && checker.violations(text).length === 0 ? [] : violations;
}

const schemaValue: Reader<ValueTemplate> = mapped(writtenJson, (value) => {
  review(value);
  return value;
});

const templates = new WeakMap<ValueTemplate, SchemaTemplate>();

export const schema = outputCheck({
  value: described("The output fits this JSON Schema.", schemaValue),
  provesContent: true,
  mayReject: true,
  warnings: review,
  resolve(value, scope) {
    const template = templates.getOrInsertComputed(value, () => new SchemaTemplate(value));
    const checker = compiledAt(undefined, template.compile, template.fill(scope));
    return {
      warnings: checker.warnings,
      judge(call) {
        const { data } = call;
        const violations = data === undefined ? violationsOfText(checker, call.output) : checker.violations(data);
        if (violations.length === 0) return [];
        const actual = data === undefined ? call.output : JSON.stringify(data);
        const hint = innerJsonHint(data ?? tryParseJson(actual));
        return [{ message: `the output does not fit the schema: ${reasonsOf(violations)}`, actual, hint }];
      },
    };
  },
});
