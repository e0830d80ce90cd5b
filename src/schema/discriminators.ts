import { type Json, member, objectOrEmpty } from "../model/json.ts";
import {
  type Alternative,
  allowedByAll,
  alternativesOf,
  childSchemas,
  combined,
  requiredByAll,
} from "./alternatives.ts";
import type { SchemaDocument } from "./document.ts";
import { constantsOf } from "./keywords.ts";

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
