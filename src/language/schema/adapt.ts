import {
  isList,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  listOrEmpty,
  member,
  objectOrEmpty,
  withPlainNumbers,
} from "../../base/json.ts";
import { EXACT_KEYWORDS } from "./exact-keywords.ts";
import { mapSubschemas, shapeOf } from "./keywords.ts";

/** A linked schema as Ajv must get it to judge rightly. `places` is told where each list of choices is. */
export function adapt(written: Json, places: Map<unknown, JsonPath>, path: JsonPath = []): Json {
  if (!isObject(written)) return written;
  const { $schema: _, nullable, ...rules }: Record<string, Json> = withoutProto(withNumericBounds(written));
  // OpenAPI's `nullable`, in the only form that Ajv accepts without doubt.
  if (nullable === true && rules.type !== undefined) rules.nullable = true;
  // Ajv skips an `if` on which nothing depends, though the fields that it evaluates count.
  if (rules.if !== undefined) rules.else = { allOf: [rules.else ?? true] };
  for (const [keyword, value] of Object.entries(rules))
    if (!shapeOf(keyword)?.holds) rules[keyword] = forKeyword(keyword, value);
  const schema = mapSubschemas(rules, (inner, steps) => adapt(inner, places, [...path, ...steps]));
  for (const keyword of ["anyOf", "oneOf"]) if (schema[keyword]) places.set(schema[keyword], [...path, keyword]);
  return schema;
}

/** Only our own keywords can read a long number. */
export function forKeyword(keyword: string, value: Json): Json {
  return EXACT_KEYWORDS.some((exact) => exact.keyword === keyword) ? value : (withPlainNumbers(value) as Json);
}

/** Ajv passes over the name `__proto__` under three keywords, so the same is said in other words. */
function withoutProto(schema: JsonObject): JsonObject {
  const [field, pattern, needs] = ["properties", "patternProperties", "dependencies"].map((keyword) =>
    member(schema[keyword], "__proto__"),
  );
  const copy = { ...schema };
  const patterns = Object.entries({ "^(?:__proto__)$": field, "(?:__proto__)": pattern }).filter(
    ([, inner]) => inner !== undefined,
  );
  if (patterns.length > 0)
    copy.patternProperties = { ...objectOrEmpty(schema.patternProperties), ...Object.fromEntries(patterns) } as Json;
  if (needs === undefined) return copy;
  const absent = { not: { type: "object", required: ["__proto__"] } };
  return {
    ...copy,
    allOf: [...listOrEmpty(schema.allOf), { if: absent, else: isList(needs) ? { required: needs } : needs }],
  };
}

/** Draft 04 writes an exclusive bound as `minimum` with `exclusiveMinimum: true`. */
export function withNumericBounds(schema: JsonObject): JsonObject {
  const copy = { ...schema };
  for (const [flag, bound] of [
    ["exclusiveMinimum", "minimum"],
    ["exclusiveMaximum", "maximum"],
  ] as const) {
    if (copy[flag] === true && copy[bound] !== undefined) copy[flag] = copy[bound];
    else if (typeof copy[flag] === "boolean") delete copy[flag];
  }
  return copy;
}
