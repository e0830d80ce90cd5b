import { isList, isObject, type Json, type JsonObject, type JsonPath, textOf, typeOf } from "../../base/json.ts";

export const LATEST_DRAFT = 2020;

/** 3 to 7, 2019 or 2020. Undefined where `$schema` names a dialect of its own. */
export function draftOf(schema: Json): number | undefined {
  const uri = isObject(schema) ? schema.$schema : undefined;
  if (typeof uri !== "string") return LATEST_DRAFT;
  const found = /json-schema\.org\/(?:draft-0([3-7])\/|draft\/(2019-09|2020-12)\/)?schema#?$/.exec(uri);
  return found ? Number.parseInt(found[1] ?? found[2] ?? `${LATEST_DRAFT}`, 10) : undefined;
}

/** Up to draft 07, a `$ref` stands for the whole of the object that holds it. */
export function ignoresSiblings(schema: JsonObject, draft: number): boolean {
  return draft <= 7 && typeof schema.$ref === "string";
}

const SINCE_2019 =
  /^(?:unevaluated(?:Items|Properties)|dependent(?:Required|Schemas)|m(?:in|ax)Contains|\$(?:dynamic|recursive)Ref)$/;

/** Whether a keyword that some dialect has means anything in this one. */
export function hasKeyword(draft: number, keyword: string): boolean {
  if (keyword === "prefixItems") return draft === 2020;
  if (keyword === "additionalItems") return draft < 2020;
  return draft > 7 || !SINCE_2019.test(keyword);
}

export function draftName(draft: number): string {
  return draft <= 7 ? `draft 0${draft}` : `draft ${draft === 2019 ? "2019-09" : "2020-12"}`;
}

/** What the value of a keyword must be. Checking this way spares compiling a meta-schema, which is slow. */
interface Shape {
  readonly wanted: string;
  fits(value: Json): boolean;
  /** How the value holds further schemas, if it does. */
  readonly holds?: "schemas" | "named schemas";
}

const TYPES = ["null", "boolean", "integer", "number", "string", "array", "object"];

const isText = (value: Json): boolean => typeof value === "string";
const isNames = (value: Json): boolean => isList(value) && value.every(isText);
const isType = (value: Json): boolean => TYPES.includes(value as string);
const isFilled = (value: Json): value is readonly Json[] => isList(value) && value.length > 0;
const amount = (value: Json): number => (typeOf(value) === "number" ? Number(textOf(value)) : Number.NaN);

const SHAPES: readonly [keywords: string, shape: Shape][] = [
  [
    "not if then else contains propertyNames additionalProperties additionalItems unevaluatedProperties unevaluatedItems",
    { wanted: "a schema", fits: (value) => !isList(value), holds: "schemas" },
  ],
  ["items", { wanted: "a schema", fits: () => true, holds: "schemas" }],
  ["allOf anyOf oneOf prefixItems", { wanted: "a list of schemas", fits: isFilled, holds: "schemas" }],
  [
    "properties patternProperties dependentSchemas dependencies definitions $defs",
    { wanted: "an object of schemas", fits: isObject, holds: "named schemas" },
  ],
  [
    "minLength maxLength minItems maxItems minProperties maxProperties minContains maxContains",
    { wanted: "a whole number, 0 or more", fits: (value) => Number.isInteger(amount(value)) && amount(value) >= 0 },
  ],
  [
    "minimum maximum exclusiveMinimum exclusiveMaximum",
    { wanted: "a number", fits: (value) => typeOf(value) === "number" },
  ],
  ["multipleOf", { wanted: "a number above 0", fits: (value) => amount(value) > 0 }],
  ["required", { wanted: "a list of names", fits: isNames }],
  [
    "dependentRequired",
    { wanted: "an object of lists of names", fits: (value) => isObject(value) && Object.values(value).every(isNames) },
  ],
  ["enum", { wanted: "a list", fits: isList }],
  ["uniqueItems", { wanted: "true or false", fits: (value) => typeof value === "boolean" }],
  [
    "$id $ref $anchor $dynamicRef $dynamicAnchor $recursiveRef $schema pattern format",
    { wanted: "a string", fits: isText },
  ],
  [
    "type",
    {
      wanted: `one or more of ${TYPES.map((type) => `"${type}"`).join(", ")}`,
      fits: (value) => (isFilled(value) ? value.every(isType) : isType(value)),
    },
  ],
];

export function shapeOf(keyword: string): Shape | undefined {
  return BY_KEYWORD.get(keyword);
}

const BY_KEYWORD = new Map(SHAPES.flatMap(([keywords, shape]) => keywords.split(" ").map((name) => [name, shape])));

/** The keywords that rule something out, or may. */
export const KEYWORDS: readonly string[] = [...BY_KEYWORD.keys(), "const", "default", "nullable", "$recursiveAnchor"];

/** The keywords that only hold what a value is compared with. */
export const COMPARED: RegExp =
  /^(?:const|enum|pattern|required|multipleOf|(?:m|exclusiveM)(?:in|ax)(?:imum|Length|Items|Properties))$/;

/** Our own note in a schema. For each keyword whose value comes with the row, it has the index of that value. */
export const CELLS = "x-refrain-cells";

/** The keywords that only describe. */
export const NOTES: RegExp =
  /^(description|title|examples?|deprecated|readOnly|writeOnly|\$comment|\$schema|\$id|x-.*)$/;

/** Notes, and the keywords that tell a reader how to use a value without ruling any out. */
export function onlyDescribes(keyword: string): boolean {
  return NOTES.test(keyword) || /^(?:content(?:Encoding|MediaType|Schema)|discriminator|\$vocabulary)$/.test(keyword);
}

/** A copy of a schema in which `change` has replaced each schema directly inside it. */
export function mapSubschemas(schema: JsonObject, change: (inner: Json, steps: JsonPath) => Json): JsonObject {
  const changed = (keyword: string, value: Json): Json => {
    const holds = shapeOf(keyword)?.holds;
    if (holds === "schemas")
      return isList(value) ? value.map((item, index) => change(item, [keyword, index])) : change(value, [keyword]);
    if (holds === undefined || !isObject(value)) return value;
    // `dependencies` may hold lists of names among its schemas.
    return Object.fromEntries(
      Object.entries(value).map(([name, item]) => [name, isList(item) ? item : change(item, [keyword, name])]),
    );
  };
  return Object.fromEntries(Object.entries(schema).map(([keyword, value]) => [keyword, changed(keyword, value)]));
}

/** Each schema directly inside this one, with the keyword and the name or index that lead to it. */
export function subschemasOf(schema: JsonObject): [steps: JsonPath, inner: Json][] {
  const found: [JsonPath, Json][] = [];
  mapSubschemas(schema, (inner, steps) => found.push([steps, inner]));
  return found;
}

/** The values that `const` or `enum` allows, if the schema has either. */
export function constantsOf(schema: JsonObject): readonly Json[] | undefined {
  if (Object.hasOwn(schema, "const")) return [schema.const as Json];
  return isList(schema.enum) ? schema.enum : undefined;
}

/** The types that a schema names itself, with `const`, `enum` or `type`. */
export function namedTypes(schema: JsonObject): string[] | undefined {
  const named = typeof schema.type === "string" ? [schema.type] : schema.type;
  const types = constantsOf(schema)?.map(typeOf) ?? (isList(named) ? named.map(String) : undefined);
  return types && schema.nullable === true ? [...types, "null"] : types;
}
