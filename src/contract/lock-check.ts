import { ENTRY_WORDS } from "../mcp/offered.ts";
import { type Json, type JsonObject, type JsonPath, listOrEmpty, member } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import { formatPath } from "../query/json-path.ts";
import type { ContractFinding } from "./findings.ts";
import { type Lock, listsIn, type Section } from "./lock-file.ts";
import { type Change, changeOf, type Effect, isSame, keysOfBoth, schemaChanges } from "./schema-changes.ts";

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
