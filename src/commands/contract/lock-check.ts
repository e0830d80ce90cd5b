import {
  isList,
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  listOrEmpty,
  member,
  sameJson,
  sortedJson,
  withPlainNumbers,
} from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { formatPath } from "../../language/query/json-path.ts";
import { NOTES } from "../../language/schema/keywords.ts";
import { ENTRY_WORDS } from "../../mcp/offered.ts";
import type { ContractFinding } from "./findings.ts";
import { type Lock, listsIn, type Section } from "./lock-file.ts";

/** `narrows`: some value that fitted no longer does. `widens`: the reverse. `breaks`: it hurts callers either way. */
type Effect = "none" | "narrows" | "widens" | "breaks";

export interface Change {
  readonly path: JsonPath;
  readonly what: string;
  readonly effect: Effect;
  readonly before?: Json;
  readonly after?: Json;
}

type Maybe = Json | undefined;
type Compare = (before: Maybe, after: Maybe, path: JsonPath) => Change[];

function keysOfBoth(before: Maybe, after: Maybe): string[] {
  return [...new Set([before, after].flatMap((value) => (isObject(value) ? Object.keys(value) : [])))].sort();
}

export function isSame(before: Maybe, after: Maybe): boolean {
  return before === undefined || after === undefined ? before === after : sameJson(before, after);
}

function verbFor(before: Maybe, after: Maybe): string {
  return before === undefined ? "added" : after === undefined ? "removed" : "changed";
}

function changeOf(path: JsonPath, before: Maybe, after: Maybe, effect: Effect): Change {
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
function schemaChanges(before: Maybe, after: Maybe, path: JsonPath): Change[] {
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

/** The value of each hint that callers may have relied on. */
const PROMISES: Readonly<Record<string, boolean>> = {
  readOnlyHint: true,
  idempotentHint: true,
  destructiveHint: false,
  openWorldHint: false,
};

function graded({ path, what, effect, before, after }: Change): Problem {
  const diff = [
    before !== undefined && `- ${JSON.stringify(before)}`,
    after !== undefined && `+ ${JSON.stringify(after)}`,
  ]
    .filter(Boolean)
    .join("\n");
  const grade = effect === "breaks" ? "breaking" : "compatible";
  return { message: `${grade}: ${formatPath(path)} ${what}`, diff: diff || undefined };
}

function annotationChanges(locked: Json | undefined, live: Json | undefined): Change[] {
  return keysOfBoth(locked, live).flatMap((key): Change[] => {
    const [before, after] = [member(locked, key), member(live, key)];
    if (isSame(before, after)) return [];
    const change = changeOf(["annotations", key], before, after, "none");
    const isDropped = Object.hasOwn(PROMISES, key) && before === PROMISES[key];
    return [isDropped ? { ...change, what: "dropped", effect: "breaks" } : change];
  });
}

function outputChanges(locked: Json | undefined, live: Json | undefined): Change[] {
  if (locked && live) return schemaChanges(locked, live, ["outputSchema"]);
  return locked || live
    ? [{ path: ["outputSchema"], what: locked ? "removed" : "added", effect: locked ? "breaks" : "none" }]
    : [];
}

function textChanges(key: string, locked: Json | undefined, live: Json | undefined, path: JsonPath = []): Change[] {
  const [before, after] = [member(locked, key) ?? "", member(live, key) ?? ""];
  return isSame(before, after) ? [] : [{ path: [...path, key], what: "reworded", effect: "none", before, after }];
}

/** Callers suffer where a tool takes less than it did, or may give more. */
function toolChanges(locked: JsonObject, live: JsonObject): Change[] {
  const breakingIf = (harmful: Effect, changes: readonly Change[]): Change[] =>
    changes.map((change) => (change.effect === harmful ? { ...change, effect: "breaks" } : change));
  return [
    ...textChanges("description", locked, live),
    ...breakingIf("narrows", schemaChanges(locked.inputSchema ?? {}, live.inputSchema ?? {}, ["inputSchema"])),
    ...breakingIf("widens", "outputSchema" in locked ? outputChanges(locked.outputSchema, live.outputSchema) : []),
    ...("annotations" in locked ? annotationChanges(locked.annotations, live.annotations) : []),
  ];
}

function argumentChanges(name: string, before: Json | undefined, after: Json | undefined): Change[] {
  const path = ["arguments", name];
  if (after === undefined) return [{ path, what: "removed", effect: "breaks" }];
  const [wasRequired, isRequired] = [before, after].map((argument) => member(argument, "required") === true);
  if (isRequired && !wasRequired) return [{ path, what: "is newly required", effect: "breaks" }];
  if (before === undefined) return [{ path, what: "added", effect: "none" }];
  const freed: Change[] = wasRequired && !isRequired ? [{ path, what: "is no longer required", effect: "none" }] : [];
  return [...freed, ...textChanges("description", before, after, path)];
}

/** The order of a prompt's arguments is no change. */
function promptChanges(locked: JsonObject, live: JsonObject): Change[] {
  const [before, after] = [locked, live].map((prompt) =>
    Object.fromEntries(listOrEmpty(prompt.arguments).map((argument) => [member(argument, "name"), argument])),
  );
  const changes = keysOfBoth(before, after).flatMap((name) =>
    argumentChanges(name, member(before, name), member(after, name)),
  );
  return [...textChanges("description", locked, live), ...changes];
}

function templateChanges(locked: JsonObject, live: JsonObject): Change[] {
  const [before, after] = [locked.mimeType ?? undefined, live.mimeType ?? undefined];
  const retyped = changeOf(["mimeType"], before, after, before ? "breaks" : "none");
  const reworded = ["name", "description"].flatMap((key) => textChanges(key, locked, live));
  return [...reworded, ...(isSame(before, after) ? [] : [retyped])];
}

const COMPARISONS = { tools: toolChanges, prompts: promptChanges, resourceTemplates: templateChanges };

const isBreaking = ({ effect }: Change): number => Number(effect === "breaks");

function compareSections(kind: keyof Lock, locked: Section = new Map(), live?: Section): ContractFinding[] {
  const word = kind === "tools" ? "tool" : ENTRY_WORDS[kind];
  const label = (name: string): string => (kind === "tools" ? name : `${word} ${name}`);
  const known = [...locked].flatMap(([server, entries]) =>
    [...entries].map(([name, fields]): ContractFinding => {
      const present = live?.get(server)?.get(name);
      const problems = present
        ? COMPARISONS[kind](fields, present)
            .sort((a, b) => isBreaking(b) - isBreaking(a))
            .map(graded)
        : [{ message: live ? `breaking: the ${word} ${name} was removed` : `the server did not list its ${word}s` }];
      return { server, name: label(name), problems };
    }),
  );
  const notes = [`compatible: a new ${word}, not in the lock file`];
  const added = [...(live ?? [])].flatMap(([server, entries]) =>
    [...entries.keys()]
      .filter((name) => !locked.get(server)?.has(name))
      .map((name) => ({ server, name: label(name), isAside: true, notes })),
  );
  return [...known, ...added];
}

/** Any change to what is locked is a problem. What is new is only reported. */
export function compareLocks(locked: Lock, live: Lock): ContractFinding[] {
  return (["tools", ...listsIn(locked)] as const).flatMap((kind) => compareSections(kind, locked[kind], live[kind]));
}
