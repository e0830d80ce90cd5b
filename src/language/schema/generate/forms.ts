import { isMultipleOf } from "../../../base/decimal.ts";
import { isObject, type Json, listOrEmpty, member, sameJson, textOf, typeOf } from "../../../base/json.ts";
import { constantsOf } from "../keywords.ts";
import type { SchemaNode } from "../schema-node.ts";

const TYPES = ["string", "integer", "number", "boolean", "array", "object", "null"] as const;

/** One type that one branch of a schema allows. Values are made for a form, and the whole schema then judges them. */
export interface Form {
  readonly node: SchemaNode;
  readonly type: (typeof TYPES)[number];
  /** All the form's values, where they are few by nature or listed. */
  readonly choices?: readonly Json[];
}

export function isScalar({ type }: Form): boolean {
  return type !== "object" && type !== "array";
}

function hasType(value: Json, type: Form["type"]): boolean {
  return type === "integer" ? Number.isInteger(value) : typeOf(value) === type;
}

function formsOfBranch(node: SchemaNode): Form[] {
  const listed = node.schemas.map(constantsOf).find(Boolean);
  const allowed = TYPES.filter((type) => node.allows(type) && !(type === "integer" && node.allows("number")));
  // A schema that lists fields and names no type is meant for objects.
  const types = node.types.length === 0 && node.fields.length > 0 ? (["object"] as const) : allowed;
  return types.flatMap((type) => {
    const natural = type === "boolean" ? [false, true] : type === "null" ? [null] : undefined;
    const choices = listed?.filter((value) => hasType(value, type)) ?? natural;
    return choices?.length === 0 ? [] : { node, type, choices };
  });
}

const known = new WeakMap<SchemaNode, readonly Form[]>();

/** Null comes last, since it tells a server least. */
export function formsOf(node: SchemaNode): readonly Form[] {
  const isNull = ({ type }: Form): number => Number(type === "null");
  return known.getOrInsertComputed(node, () =>
    node.branches.flatMap(formsOfBranch).sort((a, b) => isNull(a) - isNull(b)),
  );
}

/** Whether a value is of this form, going by its type, its required fields and the constants that tell branches apart. */
export function isOfForm(value: Json | undefined, { node, type, choices }: Form): value is Json {
  if (value === undefined || !hasType(value, type)) return false;
  if (choices) return choices.some((choice) => sameJson(choice, value));
  if (!isObject(value)) return true;
  const fitsField = ([name, field]: [string, Json]): boolean =>
    formsOf(node.child(name)).some((form) => !form.choices || isOfForm(field, form));
  return node.required.every((name) => member(value, name) !== undefined) && Object.entries(value).every(fitsField);
}

/** What each schema that applies gives for a keyword. */
export function keywordValues({ schemas }: SchemaNode, keyword: string): Json[] {
  return schemas.map((schema) => member(schema, keyword)).filter((value) => value !== undefined);
}

export function numbersUnder(node: SchemaNode, ...keywords: string[]): number[] {
  return keywords
    .flatMap((keyword) => keywordValues(node, keyword))
    .filter((value) => typeOf(value) === "number")
    .map((value) => Number(textOf(value)));
}

/** The least and the most characters, items or fields. */
export function sizesOf(node: SchemaNode, of: "Length" | "Items" | "Properties"): [least: number, most: number] {
  return [Math.max(0, ...numbersUnder(node, `min${of}`)), Math.min(...numbersUnder(node, `max${of}`))];
}

/** The values that the schema itself suggests. */
export function suggestedValues(node: SchemaNode): Json[] {
  const examples = keywordValues(node, "examples").flatMap(listOrEmpty);
  return [...examples, ...keywordValues(node, "example"), ...keywordValues(node, "default")];
}

const { MAX_SAFE_INTEGER: SAFE } = Number;
const WHOLE = [0, 1, -1, 2, 10, 100, 1000, 2 ** 31, -(2 ** 31) - 1, SAFE, -SAFE];
const OTHER = [0.5, -0.5, 0.1, 1.005, 1e-7, 1e21, 1e308, -1e308];

/** The tightest bounds, whether or not they are exclusive. */
export function boundsOf({ node }: Form): [least: number, most: number] {
  return [
    Math.max(...numbersUnder(node, "minimum", "exclusiveMinimum")),
    Math.min(...numbersUnder(node, "maximum", "exclusiveMaximum")),
  ];
}

function stepOf({ node, type }: Form): number | undefined {
  return numbersUnder(node, "multipleOf")[0] ?? (type === "integer" ? 1 : undefined);
}

/** Without the noise that sums of doubles have. */
function tidy(value: number): number {
  return Number.isInteger(value) ? value + 0 : Number(value.toPrecision(15));
}

/** The nearest number that the form's step allows. */
export function snapped(value: number, form: Form): number {
  const step = stepOf(form);
  return step === undefined ? value : tidy(Math.round(value / step) * step);
}

export function fitsNumber(value: number, form: Form): boolean {
  const { node, type } = form;
  const [least, most] = boundsOf(form);
  return (
    Number.isFinite(value) &&
    value >= least &&
    value <= most &&
    (type === "number" || Number.isInteger(value)) &&
    !numbersUnder(node, "exclusiveMinimum", "exclusiveMaximum").includes(value) &&
    numbersUnder(node, "multipleOf").every((step) => isMultipleOf(value, step))
  );
}

/** Numbers at, and just past, the edges of what a schema allows. Those beside a bound come first. */
export function edgeNumbers(form: Form, current?: number): number[] {
  const [least, most] = boundsOf(form);
  const step = stepOf(form);
  const around = (value: number): number[] =>
    [0, ...(step === undefined ? [1, 0.001] : [step])].flatMap((by) =>
      [by, -by].map((change) => tidy(snapped(value, form) + change)),
    );
  const usual = form.type === "integer" ? WHOLE : [...WHOLE, ...OTHER];
  const numbers = [
    ...[least, most].filter(Number.isFinite).flatMap(around),
    ...[...usual, (least + most) / 2].map((value) => snapped(value, form)),
    ...(current === undefined ? [] : [...around(current), tidy(-current), tidy(current + (step ?? 1) / 2)]),
  ];
  return [...new Set(numbers.filter(Number.isFinite))];
}

/** Numbers that fit, from 1 outward. */
export function ordinaryNumbers(form: Form): number[] {
  const apart = (value: number): number => Math.abs(value - 1) + (Number.isInteger(value) ? 0 : 2);
  return edgeNumbers(form)
    .filter((value) => fitsNumber(value, form))
    .sort((a, b) => apart(a) - apart(b));
}
