import {
  isList,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  member,
  sameJson,
  sortedJson,
  withPlainNumbers,
} from "../model/json.ts";
import { NOTES } from "../schema/keywords.ts";

/** `narrows`: some value that fitted no longer does. `widens`: the reverse. `breaks`: it hurts callers either way. */
export type Effect = "none" | "narrows" | "widens" | "breaks";

export interface Change {
  readonly path: JsonPath;
  readonly what: string;
  readonly effect: Effect;
  readonly before?: Json;
  readonly after?: Json;
}

type Maybe = Json | undefined;
type Compare = (before: Maybe, after: Maybe, path: JsonPath) => Change[];

export function keysOfBoth(before: Maybe, after: Maybe): string[] {
  return [...new Set([before, after].flatMap((value) => (isObject(value) ? Object.keys(value) : [])))].sort();
}

export function isSame(before: Maybe, after: Maybe): boolean {
  return before === undefined || after === undefined ? before === after : sameJson(before, after);
}

function verbFor(before: Maybe, after: Maybe): string {
  return before === undefined ? "added" : after === undefined ? "removed" : "changed";
}

export function changeOf(path: JsonPath, before: Maybe, after: Maybe, effect: Effect): Change {
  return { path, what: verbFor(before, after), effect, before, after };
}

const asList = (value: Maybe): readonly Json[] => (isList(value) ? value : value === undefined ? [] : [value]);

function without(items: readonly Json[], others: readonly Json[]): Json[] {
  const spelled = (item: Json): string => sortedJson(withPlainNumbers(item) as Json);
  const known = new Set(others.map(spelled));
  return items.filter((item) => !known.has(spelled(item)));
}

function effectOf(narrows: boolean, widens: boolean): Effect {
  return narrows ? (widens ? "breaks" : "narrows") : widens ? "widens" : "none";
}

const constraint: Compare = (before, after, path) => [
  changeOf(path, before, after, effectOf(after !== undefined, before !== undefined)),
];

const choices: Compare = (before, after, path) => {
  if (before === undefined || after === undefined) return constraint(before, after, path);
  const spelledOut = (value: Json): readonly Json[] =>
    path.at(-1) === "type" && asList(value).includes("number") ? [...asList(value), "integer"] : asList(value);
  const effect = effectOf(
    without(spelledOut(before), spelledOut(after)).length > 0,
    without(spelledOut(after), spelledOut(before)).length > 0,
  );
  const what = { none: "", narrows: "narrowed", widens: "widened", breaks: "changed" }[effect];
  return effect === "none" ? [] : [{ path, what, effect, before, after }];
};

const bound: Compare = (before, after, path) => {
  const [from, to] = [before, after].map((value) => Number(JSON.stringify(value))) as [number, number];
  if (Number.isNaN(from + to)) return constraint(before, after, path);
  const narrows = /min/i.test(String(path.at(-1))) ? to > from : to < from;
  return [{ path, what: narrows ? "narrowed" : "widened", effect: effectOf(narrows, !narrows), before, after }];
};

const required: Compare = (before, after, path) => {
  const field = (name: Json, what: string, effect: Effect): Change => ({
    path: [...path.slice(0, -1), "properties", String(name)],
    what,
    effect,
  });
  return [
    ...without(asList(after), asList(before)).map((name) => field(name, "is newly required", "narrows")),
    ...without(asList(before), asList(after)).map((name) => field(name, "is no longer required", "widens")),
  ];
};

function named(whenGone: Effect): Compare {
  return (before, after, path) =>
    keysOfBoth(before, after).flatMap((name): Change[] => {
      const [from, to] = [member(before, name), member(after, name)];
      if (from !== undefined && to !== undefined) return schemaChanges(from, to, [...path, name]);
      return [{ path: [...path, name], what: verbFor(from, to), effect: to === undefined ? whenGone : "none" }];
    });
}

const alternatives: Compare = (before, after, path) => {
  if (before === undefined || after === undefined) return constraint(before, after, path);
  const [gone, added] = [without(asList(before), asList(after)), without(asList(after), asList(before))];
  if (gone.length === added.length)
    return added.flatMap((to, index) => schemaChanges(gone[index], to, [...path, asList(after).indexOf(to)]));
  return choices(before, after, path);
};

const subschema: Compare = (before, after, path) => schemaChanges(before ?? true, after ?? true, path);

function comparisonFor(keyword: string): Compare {
  if (NOTES.test(keyword)) return (before, after, path) => [changeOf(path, before, after, "none")];
  if (/^(min|max|exclusiveM)/.test(keyword)) return bound;
  const known: Readonly<Record<string, Compare>> = {
    type: choices,
    enum: choices,
    required,
    anyOf: alternatives,
    oneOf: alternatives,
    properties: named("breaks"),
    $defs: named("none"),
    definitions: named("none"),
    items: subschema,
    additionalProperties: subschema,
    default: (before, after, path) => [changeOf(path, before, after, before === undefined ? "none" : "breaks")],
  };
  return Object.hasOwn(known, keyword) ? (known[keyword] as Compare) : constraint;
}

/** The schema as an `anyOf` where the other is one, so that a type which became "that or null" is one widening. */
function asChoiceLike(schema: JsonObject, other: JsonObject): JsonObject {
  if (schema.anyOf !== undefined || other.anyOf === undefined) return schema;
  const { true: outer = [], false: inner = [] } = Object.groupBy(Object.entries(schema), ([key]) =>
    String(NOTES.test(key) || key === "default"),
  );
  return inner.length === 0 ? schema : { ...Object.fromEntries(outer), anyOf: [Object.fromEntries(inner)] };
}

/** Every difference between two schemas, by path. The order of keys, and of `required` and `enum`, is no difference. */
export function schemaChanges(before: Maybe, after: Maybe, path: JsonPath): Change[] {
  const [from, to] = [before, after].map((schema) => (schema === true ? {} : schema));
  if (isSame(from, to)) return [];
  if (!isObject(from) || !isObject(to)) {
    return [{ path, what: "changed", effect: effectOf(from !== false, to !== false), before, after }];
  }
  const [left, right] = [asChoiceLike(from, to), asChoiceLike(to, from)];
  return keysOfBoth(left, right)
    .filter((keyword) => !isSame(member(left, keyword), member(right, keyword)))
    .flatMap((keyword) => comparisonFor(keyword)(member(left, keyword), member(right, keyword), [...path, keyword]));
}
