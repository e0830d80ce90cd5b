import type { ErrorObject } from "ajv";
import { isList, isObject, type Json, type JsonPath, typeOf } from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { counted, listed, withArticle } from "../../base/words.ts";
import { follow, formatPath } from "../query/json-path.ts";
import { fromPointer } from "./document.ts";

export interface Violation {
  /** Leads to the value at fault, or to the field that is missing or not allowed. */
  readonly path: JsonPath;
  readonly keyword: string;
  /** Plain words that include the path. */
  readonly message: string;
}

/** A value, and its path in the whole. */
interface Located {
  readonly path: JsonPath;
  readonly value: Json;
}

type Errors = readonly ErrorObject[];

/** Checks a value again, against one of the choices in a list of schemas. Undefined for a list that is not known. */
type ChoiceChecker = (choices: unknown) => ((value: Json, index: number) => Errors) | undefined;

export function violation(path: JsonPath, keyword: string, words: string): Violation {
  return { path, keyword, message: `${formatPath(path) || "the value"} ${words}` };
}

/** The keyword of the violation that stands for a value that could not be checked at all. */
export const UNCHECKED = "$ref";

/** Names the rule and its place, and is the same for every item of a list. */
export function violationKey({ path, keyword }: Violation): string {
  return JSON.stringify([path.map((key) => (typeof key === "number" ? 0 : key)), keyword]);
}

/** Ajv's errors for `subject` as violations. Ajv lists the errors of every choice just before that of their `anyOf`. */
export function violationsOf(errors: Errors, subject: Located, checker: ChoiceChecker): Violation[] {
  const groups: Violation[][] = [];
  for (let at = errors.length - 1; at >= 0; at--) {
    const error = errors[at] as ErrorObject;
    const inner = follow(subject.value, fromPointer(error.instancePath));
    const located = { path: [...subject.path, ...inner.path], value: inner.value };
    const choices = choicesOf(error, located.value, checker);
    at -= choices.reduce((count, choice) => count + choice.length, 0);
    if (isDetail(error)) continue;
    const fitsNone = choices.length > 0 && choices.every((choice) => choice.length > 0);
    groups.push(fitsNone ? explainChoices(error.keyword, choices, located, checker) : [describe(error, located)]);
  }
  const byMessage = new Map(
    groups
      .reverse()
      .flat()
      .map((found) => [found.message, found]),
  );
  return [...byMessage.values()];
}

function describe(error: ErrorObject, { path, value }: Located): Violation {
  const field = fieldOf(error);
  return violation(field === undefined ? path : [...path, field], error.keyword, complaint(error, value));
}

/** Errors that only lead up to another, which says it better. */
function isDetail(error: ErrorObject): boolean {
  const { keyword, propertyName, schemaPath } = error;
  return (
    keyword === "if" ||
    isTypeOfConstants(error) ||
    propertyName !== undefined ||
    /(?<!\/properties|\/\$defs|\/definitions)\/contains\//.test(schemaPath)
  );
}

/** The errors of each choice that Ajv tried for an `anyOf` or `oneOf`. It stops at a second choice that fits. */
function choicesOf(error: ErrorObject, value: Json, checker: ChoiceChecker): Errors[] {
  const check = /^(?:any|one)Of$/.test(error.keyword) ? checker(error.schema) : undefined;
  if (check === undefined) return [];
  const tried = (error.schema as Json[]).slice(0, (error.params.passingSchemas?.[1] ?? Number.POSITIVE_INFINITY) + 1);
  return tried.map((_, index) => check(error.propertyName ?? value, index));
}

/** Says what the choices allow or, if the value is of the right kind for some, why the nearest one does not fit. */
function explainChoices(
  keyword: string,
  choices: readonly Errors[],
  subject: Located,
  checker: ChoiceChecker,
): Violation[] {
  const near = choices.filter((errors) => !errors.some(isWrongKind));
  if (near.length === 0)
    return [violation(subject.path, keyword, mustBe(choices.flat().filter(isWrongKind), subject.value))];
  const nearest = near.reduce((best, errors) => (distance(errors) < distance(best) ? errors : best));
  const reasons = violationsOf(nearest, subject, checker);
  if (near.length === 1) return reasons;
  return [
    violation(
      subject.path,
      keyword,
      `fits none of its ${choices.length} choices; for the nearest, ${reasons[0]?.message}`,
    ),
  ];
}

function isWrongKind(error: ErrorObject): boolean {
  return error.instancePath === "" && allowedBy(error) !== undefined;
}

/** A wrong constant in a field, such as `kind`, means that another choice was meant. */
function distance(errors: Errors): number {
  const isTag = ({ keyword, instancePath }: ErrorObject): boolean =>
    /^(?:const|enum)$/.test(keyword) && instancePath.lastIndexOf("/") === 0;
  return errors.length + (errors.some(isTag) ? 1000 : 0);
}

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
function isTypeOfConstants({ keyword, parentSchema = {}, data }: ErrorObject): boolean {
  if (keyword !== "type") return false;
  const constants: Json[] | undefined = "const" in parentSchema ? [parentSchema.const] : parentSchema.enum;
  return constants?.every((constant) => typeOf(constant) !== typeOf(data as Json)) === true;
}

/** `must be a string or null, not a number`. */
function mustBe(errors: readonly ErrorObject[], value: Json): string {
  const allowed = new Set(errors.flatMap((error) => (isTypeOfConstants(error) ? [] : (allowedBy(error) ?? []))));
  const isFraction = allowed.has("an integer") && typeOf(value) === "number";
  const byType = errors.every(({ keyword }) => keyword === "type") && !isFraction;
  return `must be ${listed([...allowed], "or") || "absent"}, not ${byType ? withArticle(typeOf(value)) : quoteValue(value)}`;
}

/** The field that an error is about, where Ajv reports it on the object. */
function fieldOf({ params }: ErrorObject): string | undefined {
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
