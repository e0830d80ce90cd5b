import { isList, isObject, type Json, type JsonObject, type JsonPath } from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { QueryError } from "../query/error.ts";
import { formatPath } from "../query/json-path.ts";
import { SchemaDocument } from "./document.ts";
import { draftOf, shapeOf, subschemasOf } from "./keywords.ts";

/** The schema may well be valid, but it needs something that Refrain does not have. */
export class UnsupportedSchemaError extends QueryError {}

const OTHER_DIALECT = { hint: "use 2020-12, 2019-09 or draft 07" };
const ONLY_IN_DRAFT_03 = /^(?:extends|disallow|divisibleBy)$/;

/** Throws a QueryError unless every keyword has a value of the right shape. */
export function prepare(schema: Json): SchemaDocument {
  const document = new SchemaDocument(schema);
  checkIsSchema(schema, []);
  for (const inner of document.places.keys()) checkKeywords(inner, document);
  return document;
}

function pathOf(schema: JsonObject, document: SchemaDocument, ...steps: JsonPath): JsonPath {
  return [...(document.places.get(schema)?.path ?? []), ...steps];
}

function checkIsSchema(value: Json, path: JsonPath): void {
  if (typeof value !== "boolean" && !isObject(value)) throw invalid(path, "an object, true or false", value);
}

export function checkKeywords(schema: JsonObject, document: SchemaDocument): void {
  const { draft, dialect = null } = document.resourceOf(schema);
  if (draftOf({ $schema: dialect }) === undefined)
    throw new UnsupportedSchemaError(`the schema's dialect ${dialect} is not supported`, OTHER_DIALECT);
  for (const keyword in schema) {
    const [value, shape] = [schema[keyword] as Json, shapeOf(keyword)];
    if (draft === 3 && ONLY_IN_DRAFT_03.test(keyword))
      throw new UnsupportedSchemaError(`the keyword "${keyword}" of draft 03 is not supported`, OTHER_DIALECT);
    // Draft 04 writes an exclusive bound as `minimum` with `exclusiveMinimum: true`.
    const isFlag = draft <= 4 && typeof value === "boolean" && keyword.startsWith("exclusive");
    if (shape?.fits(value) === false && !isFlag) throw invalid(pathOf(schema, document, keyword), shape.wanted, value);
  }
  if (draft === 2020 && isList(schema.items))
    throw invalid(pathOf(schema, document, "items"), "one schema", schema.items, "2020-12 calls a list prefixItems");
  for (const [steps, inner] of subschemasOf(schema)) checkIsSchema(inner, pathOf(schema, document, ...steps));
}

function invalid(path: JsonPath, wanted: string, value: Json, hint?: string): QueryError {
  const found = quoteValue(value);
  return new QueryError(`invalid schema: ${formatPath(path) || "it"} must be ${wanted}, not ${found}`, { hint });
}
