import {
  isList,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  member,
  withPlainNumbers,
} from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { QueryError } from "../query/error.ts";
import { formatPath } from "../query/json-path.ts";
import { EXACT_KEYWORDS } from "./exact-keywords.ts";
import { draftOf, ignoresSiblings, shapeOf } from "./keywords.ts";

/** A schema that has been checked and rewritten for Ajv. */
export interface Prepared {
  readonly schema: Json;
  readonly draft: number;
  /** Where each list of schemas, such as that of an `anyOf`, is. */
  readonly places: ReadonlyMap<unknown, JsonPath>;
}

interface Walk {
  readonly draft: number;
  readonly places: Map<unknown, JsonPath>;
}

/** Ajv gives these keywords a meaning that JSON Schema does not, or has been told the dialect already. */
const DROPPED = new Set(["$schema", "$async", "id"]);

/** Beside a `$ref`, Ajv heeds these keywords even when told to ignore the rest. The rest stays, since a `$ref` may lead into it. */
const HEEDED_BY_AJV = new Set(["type", "nullable", "$id"]);

/** The schema may well be valid, but it needs something that Refrain does not have. */
export class UnsupportedSchemaError extends QueryError {}

export function prepare(schema: Json): Prepared {
  const draft = draftOf(schema);
  if (draft === undefined) {
    const message = `the schema's dialect ${member(schema, "$schema")} is not supported`;
    throw new UnsupportedSchemaError(message, { hint: "use 2020-12, 2019-09 or draft 07" });
  }
  const walk: Walk = { draft, places: new Map() };
  return { schema: prepareSchema(schema, [], walk), ...walk };
}

function prepareSchema(schema: Json, path: JsonPath, walk: Walk): Json {
  if (typeof schema === "boolean") return schema;
  if (!isObject(schema)) throw invalid(path, "an object, true or false", schema);
  const isIgnored = (keyword: string): boolean =>
    HEEDED_BY_AJV.has(keyword) && ignoresSiblings(schema, walk.draft) && (keyword !== "$id" || path.length > 0);
  const fields = Object.entries(walk.draft <= 4 ? withNumericBounds(schema) : schema)
    .filter(([keyword]) => !DROPPED.has(keyword) && !isIgnored(keyword))
    .filter(([keyword]) => keyword !== "nullable" || isNullable(schema))
    .map(([keyword, value]) => [keyword, prepareKeyword(keyword, value, [...path, keyword], walk)]);
  return Object.fromEntries(fields);
}

/** OpenAPI's `nullable`, in the only form that Ajv accepts without doubt. */
function isNullable(schema: JsonObject): boolean {
  return schema.nullable === true && schema.type !== undefined;
}

function prepareKeyword(keyword: string, value: Json, path: JsonPath, walk: Walk): Json {
  const shape = shapeOf(keyword);
  if (shape !== undefined && !shape.fits(value)) throw invalid(path, shape.wanted, value);
  if (EXACT_KEYWORDS.some((exact) => exact.keyword === keyword)) return value;
  if (shape?.holds === undefined) return withPlainNumbers(value) as Json;
  if (shape.holds === "named schemas") {
    const named = Object.entries(value as JsonObject).map(([name, item]) => [
      name,
      keyword === "dependencies" && isList(item) ? item : prepareSchema(item, [...path, name], walk),
    ]);
    return Object.fromEntries(named);
  }
  if (!isList(value)) return prepareSchema(value, path, walk);
  if (keyword === "items" && walk.draft === 2020)
    throw invalid(path, "one schema", value, "2020-12 calls a list prefixItems");
  const schemas = value.map((item, index) => prepareSchema(item, [...path, index], walk));
  walk.places.set(schemas, path);
  return schemas;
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

function invalid(path: JsonPath, wanted: string, value: Json, hint?: string): QueryError {
  const found = quoteValue(value);
  return new QueryError(`invalid schema: ${formatPath(path) || "it"} must be ${wanted}, not ${found}`, { hint });
}
