import type { ErrorObject } from "ajv";
import { isList, isObject, type Json, typeOf } from "../model/json.ts";
import { quoteValue } from "../model/quote.ts";
import { counted, listed, withArticle } from "../model/words.ts";

const UNITS: Record<string, string> = { Length: "character", Items: "item", Properties: "field" };
const BOUNDS: Record<string, string> = {
  minimum: "at least",
  maximum: "at most",
  exclusiveMinimum: "more than",
  exclusiveMaximum: "less than",
  multipleOf: "a multiple of",
};

/** What a `type`, `const` or `enum` error allows. Undefined for any other error. */
export function allowedBy({ keyword, schema }: ErrorObject): string[] | undefined {
  if (keyword === "type") return [schema as string | string[]].flat().map(withArticle);
  if (keyword === "const") return [quoteValue(schema as Json)];
  return keyword === "enum" ? (schema as Json[]).map(quoteValue) : undefined;
}

/** A `type` error beside a failed `const` or `enum`, which says more exactly what is allowed. */
export function isTypeOfConstants({ keyword, parentSchema = {}, data }: ErrorObject): boolean {
  if (keyword !== "type") return false;
  const constants: Json[] | undefined = "const" in parentSchema ? [parentSchema.const] : parentSchema.enum;
  return constants?.every((constant) => typeOf(constant) !== typeOf(data as Json)) === true;
}

/** `must be a string or null, not a number`. */
export function mustBe(errors: readonly ErrorObject[], value: Json): string {
  const allowed = new Set(errors.flatMap((error) => (isTypeOfConstants(error) ? [] : (allowedBy(error) ?? []))));
  const isFraction = allowed.has("an integer") && typeOf(value) === "number";
  const byType = errors.every(({ keyword }) => keyword === "type") && !isFraction;
  return `must be ${listed([...allowed], "or") || "absent"}, not ${byType ? withArticle(typeOf(value)) : quoteValue(value)}`;
}

/** The field that an error is about, where Ajv reports it on the object. */
export function fieldOf({ params }: ErrorObject): string | undefined {
  return params.missingProperty ?? params.additionalProperty ?? params.unevaluatedProperty ?? params.propertyName;
}

/** What is wrong, worded to follow the path. */
export function complaint(error: ErrorObject, value: Json): string {
  const { keyword, params } = error;
  if (allowedBy(error) !== undefined) return mustBe([error], value);
  if (keyword in BOUNDS)
    return `must be ${BOUNDS[keyword]} ${quoteValue(error.schema as Json)}, not ${quoteValue(value)}`;
  const [, side, measure = ""] = /^(min|max)(Length|Items|Properties)$/.exec(keyword) ?? [];
  if (side || params.limit !== undefined) {
    const limit = counted(params.limit, UNITS[measure] ?? "item");
    return `must have ${side === "min" ? "at least" : "at most"} ${limit}, not ${sizeOf(value)}`;
  }
  switch (keyword) {
    case "required":
      return "is missing";
    case "dependencies":
    case "dependentRequired":
      return `is missing, and ${quoteValue(params.property)} needs it`;
    case "additionalProperties":
    case "unevaluatedProperties":
    case "false schema":
      return "is not allowed";
    case "propertyNames":
      return "is not an allowed name";
    case "pattern":
      return `must match ${params.pattern}, but is ${quoteValue(value)}`;
    case "format":
      return `must have the format ${params.format}, but is ${quoteValue(value)}`;
    case "uniqueItems":
      return "must not hold the same item twice";
    case "contains": {
      const count = params.maxContains === undefined ? "at least " : `${params.minContains} to `;
      return `must have ${count}${counted(params.maxContains ?? params.minContains, "item")} fitting "contains"`;
    }
    case "not":
      return 'must not fit the schema under "not"';
    default:
      return params.passingSchemas
        ? 'must fit only one choice of "oneOf", but fits several'
        : `does not fit "${keyword}"`;
  }
}

function sizeOf(value: Json): number {
  return isObject(value) ? Object.keys(value).length : isList(value) ? value.length : [...String(value)].length;
}
