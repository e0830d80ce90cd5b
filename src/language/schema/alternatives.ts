import { isList, isObject, type Json, type JsonObject, listOrEmpty, member, objectOrEmpty } from "../../base/json.ts";
import type { SchemaDocument } from "./document.ts";
import { formatRejectsBlank } from "./formats.ts";
import { constantsOf, namedTypes } from "./keywords.ts";
import { matchesPattern } from "./patterns.ts";

/** The schemas that all apply at one place, for one choice among `anyOf` and `oneOf`. */
export type Alternative = readonly JsonObject[];

/** What a schema allows at one place in a value. Undefined stands for no limit. */
export interface Allowed {
  readonly types?: ReadonlySet<string>;
  /** The only strings allowed, from `enum` or `const`. */
  readonly strings?: ReadonlySet<string>;
}

/** Past so many alternatives, a schema is taken to say nothing, so that a pathological one cannot stall the run. */
const MOST_ALTERNATIVES = 256;
const DEEPEST_REFERENCE = 32;
/** How many schemas are followed for one place. References that branch and meet again multiply them. */
const MOST_VISITS = 5000;

export function combined(choices: readonly (readonly Alternative[])[]): readonly Alternative[] {
  return choices.reduce(
    (all, next) =>
      all.length * next.length > MOST_ALTERNATIVES
        ? all
        : all.flatMap((a) => next.map((b) => [...new Set([...a, ...b])])),
    [[]],
  );
}

export function alternativesOf(
  written: Json | undefined,
  document: SchemaDocument,
  within: readonly Json[] = [],
  visits = { left: MOST_VISITS },
): readonly Alternative[] {
  if (written === false) return [];
  if (!isObject(written) || within.includes(written) || within.length > DEEPEST_REFERENCE) return [[]];
  if (visits.left-- <= 0) return [[]];
  const expand = (child: Json | undefined): readonly Alternative[] =>
    alternativesOf(child, document, [...within, written], visits);
  const schema = document.inForce(written);
  const always = [document.targetOf(written), ...listOrEmpty(schema.allOf)];
  const choices = [schema.anyOf, schema.oneOf].filter(isList).map((options) => options.flatMap(expand));
  return combined([[[schema]], ...always.map(expand), ...choices]);
}

function allowedBy(schema: JsonObject): Allowed {
  const types = namedTypes(schema);
  if (!types) return {};
  const strings = constantsOf(schema)?.filter((value) => typeof value === "string");
  return {
    types: new Set(types.includes("number") ? [...types, "integer"] : types),
    strings: strings && new Set(strings),
  };
}

export function allowedByAll(alternative: Alternative): Allowed {
  const both = <T>(a?: ReadonlySet<T>, b?: ReadonlySet<T>): ReadonlySet<T> | undefined =>
    a && b ? a.intersection(b) : (a ?? b);
  return alternative
    .map(allowedBy)
    .reduce((a, b) => ({ types: both(a.types, b.types), strings: both(a.strings, b.strings) }), {});
}

export function requiredByAll(alternative: Alternative): string[] {
  return alternative.flatMap((schema) => listOrEmpty(schema.required).map(String));
}

/** Whether a length, a pattern or a format rules out this text, which is empty or white space. */
export function rejectsBlank({ minLength, pattern, format }: JsonObject, blank: string): boolean {
  if (typeof minLength === "number" && blank.length < minLength) return true;
  if (typeof format === "string" && formatRejectsBlank(format)) return true;
  return typeof pattern === "string" && matchesPattern(pattern, blank) === false;
}

export function tupleOf(schema: JsonObject): readonly Json[] {
  return isList(schema.items) ? schema.items : listOrEmpty(schema.prefixItems);
}

function fieldSchemas(schema: JsonObject, name: string): (Json | undefined)[] {
  const patterned = Object.entries(objectOrEmpty(schema.patternProperties));
  const where = (outcome: boolean | undefined): Json[] =>
    patterned.filter(([pattern]) => matchesPattern(pattern, name) === outcome).map(([, inner]) => inner);
  const own = [member(schema.properties, name), ...where(true)].filter((inner) => inner !== undefined);
  if (own.length > 0) return own;
  const possible = where(undefined);
  return [
    possible.length > 0 ? { anyOf: [...possible, schema.additionalProperties ?? false] } : schema.additionalProperties,
  ];
}

function itemSchema(schema: JsonObject, index: number): Json | undefined {
  return tupleOf(schema)[index] ?? (isList(schema.items) ? schema.additionalItems : schema.items);
}

/** The schemas that apply to a field or an item. Empty where the alternative does not describe it. */
export function childSchemas(alternative: Alternative, key: string | number): Json[] {
  const isItem = typeof key === "number";
  const described = alternative
    .flatMap((schema) => (isItem ? [itemSchema(schema, key)] : fieldSchemas(schema, key)))
    .filter((child) => child !== undefined);
  if (described.length > 0) return described;
  return alternative
    .map((schema) => (isItem ? schema.unevaluatedItems : schema.unevaluatedProperties))
    .filter((child) => child !== undefined);
}

/** A field whose value tells the branches of a union apart. */
export interface Discriminator {
  readonly name: string;
  /** One for each alternative. */
  readonly branches: readonly Branch[];
}

export interface Branch {
  /** The values that choose the branch. Undefined where any does. */
  readonly values?: readonly Json[];
  readonly mayBeAbsent: boolean;
}

/** OpenAPI's `discriminator` maps values to branches, which then need not repeat them as constants. */
function mappedValues(alternative: Alternative, name: string, document: SchemaDocument): Json[] | undefined {
  const values = alternative
    .filter(({ discriminator }) => member(discriminator, "propertyName") === name)
    .flatMap(({ discriminator }) => Object.entries(objectOrEmpty(member(discriminator, "mapping"))))
    .filter(([, $ref]) => alternative.some((schema) => schema === document.targetOf({ $ref })))
    .map(([value]) => value);
  return values.length > 0 ? values : undefined;
}

function constantValues(alternative: Alternative, name: string, document: SchemaDocument): Json[] | undefined {
  const choices = combined(childSchemas(alternative, name).map((child) => alternativesOf(child, document)));
  // Of a base's `enum` and a branch's `const`, the shorter list is the one that tells.
  const lists = choices.map((all) =>
    all.flatMap((schema) => [constantsOf(schema)].filter((list) => list !== undefined)),
  );
  if (lists.length === 0 || lists.some((all) => all.length === 0)) return undefined;
  return lists.flatMap((all) => all.reduce((a, b) => (b.length < a.length ? b : a)));
}

export function discriminatorsOf(alternatives: readonly Alternative[], document: SchemaDocument): Discriminator[] {
  const isOfObjects = (alternative: Alternative): boolean => allowedByAll(alternative).types?.has("object") ?? true;
  if (alternatives.filter(isOfObjects).length < 2) return [];
  const names = alternatives.flat().flatMap(({ properties, discriminator }) => {
    const declared = member(discriminator, "propertyName");
    return [...(typeof declared === "string" ? [declared] : []), ...Object.keys(objectOrEmpty(properties))];
  });
  const branchOf = (alternative: Alternative, name: string): Branch => {
    if (!isOfObjects(alternative)) return { values: [], mayBeAbsent: false };
    return {
      values: mappedValues(alternative, name, document) ?? constantValues(alternative, name, document),
      mayBeAbsent: !requiredByAll(alternative).includes(name),
    };
  };
  return [...new Set(names)]
    .map((name) => ({ name, branches: alternatives.map((alternative) => branchOf(alternative, name)) }))
    .filter(({ branches }) => branches.some(({ values }) => values?.length));
}
