import { isObject, type Json, type JsonObject, tryParseJson } from "../model/json.ts";
import { type Problem, ProblemError } from "../model/problem.ts";
import { suggest } from "../model/words.ts";
import { compiledAt } from "../query/compiled-at.ts";
import { QueryError } from "../query/error.ts";
import { compileSchema } from "../schema/compile.ts";
import { KEYWORDS, NOTES } from "../schema/keywords.ts";
import { readTyped } from "../template/cell-types.ts";
import type { Scope } from "../template/scope.ts";
import { fillValue, type ValueTemplate } from "../template/value.ts";
import { described, mapped, type Reader } from "../yaml/readers.ts";
import { outputCheck } from "./check.ts";
import { writtenJson } from "./values.ts";

const MOST_VIOLATIONS = 10;
const TEXT_KEYWORDS: ReadonlySet<unknown> = new Set(["type", "pattern", "format", "title", "description", "$ref"]);

function filledSchema(value: ValueTemplate, scope: Scope): Json {
  const schema = fillValue(value, (template, path) => {
    const binding = template.bind(scope);
    const isText = TEXT_KEYWORDS.has(path.at(-1)) || path.at(-2) === "required" || (binding?.exact && path.length > 0);
    return binding && (isText ? binding.value : (readTyped(binding) ?? binding.value));
  });
  return schema ?? {};
}

const OF_OBJECTS = ["properties", "required", "additionalProperties"];
const OF_ARRAYS = ["items", "prefixItems", "minItems", "contains"];

/** JSON Schema itself passes over a misspelled keyword, and lets any string through a schema that is about fields. */
function strict(schema: Json): JsonObject {
  const keywords = isObject(schema) ? Object.keys(schema) : [];
  for (const keyword of keywords.filter((name) => !KEYWORDS.includes(name) && !NOTES.test(name))) {
    throw new ProblemError({
      message: `JSON Schema has no keyword "${keyword}"`,
      hint: suggest(keyword, KEYWORDS, "keywords"),
    });
  }
  if (!isObject(schema) || keywords.every((name) => NOTES.test(name))) {
    throw new ProblemError({
      message: "schema must be a JSON Schema with at least one keyword",
      actual: JSON.stringify(schema),
    });
  }
  const has = (names: readonly string[]): boolean => names.some((name) => keywords.includes(name));
  const type = [...(has(OF_OBJECTS) ? ["object"] : []), ...(has(OF_ARRAYS) ? ["array"] : [])];
  return type.length > 0 ? { type, ...schema } : schema;
}

const strictSchemas = new WeakMap<JsonObject, JsonObject>();

function compiled(schema: Json): ReturnType<typeof compileSchema> {
  return compiledAt(
    undefined,
    compileSchema,
    isObject(schema) ? strictSchemas.getOrInsertComputed(schema, strict) : strict(schema),
  );
}

const schemaValue: Reader<ValueTemplate> = mapped(writtenJson, (value) => {
  if (value.kind === "literal") compiled(value.value);
  return value;
});

export const schema = outputCheck({
  value: described("The output fits this JSON Schema.", schemaValue),
  provesContent: true,
  resolve(value, scope) {
    const checker = compiled(filledSchema(value, scope));
    return {
      judge({ output }) {
        const data = tryParseJson(output);
        const violations = checker.violations(data === undefined ? output : data);
        // A grabbed "12" reads as a number, but is a string too.
        if (violations.length === 0 || (typeof data !== "object" && checker.violations(output).length === 0)) return [];
        const reasons = violations.slice(0, MOST_VIOLATIONS).map(({ message }) => message);
        return [{ message: `the output does not fit the schema: ${reasons.join("; ")}`, actual: output }];
      },
    };
  },
});

/** A successful result against what its tool's `outputSchema` promises. */
export function outputSchemaProblems(outputSchema: Json, structured: Json | undefined): Problem[] {
  if (structured === undefined)
    return [{ message: "the tool has an outputSchema, but its result has no structuredContent" }];
  try {
    const reasons = compileSchema(outputSchema)
      .violations(structured)
      .slice(0, MOST_VIOLATIONS)
      .map(({ message }) => message);
    if (reasons.length === 0) return [];
    return [
      {
        message: `the result breaks the tool's outputSchema: ${reasons.join("; ")}`,
        actual: JSON.stringify(structured),
      },
    ];
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    return [{ message: `the tool's outputSchema cannot be used: ${error.message}` }];
  }
}
