import { readFileSync } from "node:fs";
import { dirname, relative, sep } from "node:path";
import { badInput } from "../../base/fatal.ts";
import {
  isObject,
  type Json,
  type JsonObject,
  mapStrings,
  member,
  parseJson,
  reviewableJson,
} from "../../base/json.ts";
import { messageOf } from "../../base/problem.ts";
import type { MaskedOutput } from "../../base/secrets/masked-output.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { errorCode, reasonOf } from "../../base/system/errno.ts";
import { ENTRY_WORDS } from "../../mcp/offered.ts";
import type { Tool } from "../../mcp/session.ts";
import type { Catalog } from "./catalog.ts";

/** The locked fields of each entry, by server and name. */
export type Section = ReadonlyMap<string, ReadonlyMap<string, JsonObject>>;

/** The lists that are locked besides the tools. Resources come and go with a server's data, so they are not. */
export const LOCKED_LISTS = ["prompts", "resourceTemplates"] as const;

export type LockedList = (typeof LOCKED_LISTS)[number];

/** A file that lacks a list says nothing about it. */
export type Lock = { readonly tools: Section } & Partial<Record<LockedList, Section>>;

export interface LockFile {
  readonly lock: Lock;
  /**
   * Only where its rondos' servers differ. For each rondo, by its path from the lock file, the name under which each
   * of its servers is locked.
   */
  readonly rondos?: ReadonlyMap<string, ReadonlyMap<string, string>>;
}

/**
 * The locked fields, each with what stands for its absence. All are always written, since a tool that is locked with
 * only its first two is compared on those alone.
 */
const FIELDS: Readonly<Record<keyof Lock, JsonObject>> = {
  tools: { description: "", inputSchema: null, outputSchema: null, annotations: null },
  prompts: { description: "", arguments: [] },
  resourceTemplates: { name: "", description: "", mimeType: null },
};

function mapValues<A, B>(map: Iterable<readonly [string, A]>, change: (value: A, key: string) => B): Map<string, B> {
  return new Map(Array.from(map, ([key, value]) => [key, change(value, key)]));
}

/** The lists that a lock says something about. */
export function listsIn(lock: Lock): LockedList[] {
  return LOCKED_LISTS.filter((list) => lock[list]);
}

/** Masked as a lock file is, so that the two compare. */
export function lockOf(catalog: Catalog, secrets: Secrets): Lock {
  const locked = (kind: keyof Lock, definition: JsonObject): JsonObject => {
    const fields = Object.entries(FIELDS[kind]).map(([key, absent]) => [
      key,
      key in definition ? definition[key] : absent,
    ]);
    return mapStrings(Object.fromEntries(fields), (text) => secrets.mask(text));
  };
  const lock: Lock = {
    tools: mapValues(catalog, ({ tools }) => mapValues(tools, ({ definition }) => locked("tools", definition))),
  };
  for (const list of LOCKED_LISTS.filter((each) => catalog.values().every((listing) => listing[each])))
    lock[list] = mapValues(catalog, (listing) => mapValues(listing[list] ?? [], (entry) => locked(list, entry)));
  return lock;
}

export function catalogOf({ tools, prompts, resourceTemplates }: Lock): Catalog {
  const tool = (definition: JsonObject, name: string): Tool => ({
    name,
    definition,
    inputSchema: definition.inputSchema ?? undefined,
    outputSchema: definition.outputSchema ?? undefined,
    readOnly: member(definition.annotations, "readOnlyHint") === true,
  });
  return mapValues(tools, (own, server) => ({
    tools: mapValues(own, tool),
    prompts: prompts?.get(server),
    resourceTemplates: resourceTemplates?.get(server),
  }));
}

export function writeLock(file: string, { lock, rondos }: LockFile, output: MaskedOutput): void {
  const written = (section: ReadonlyMap<string, ReadonlyMap<string, Json>> = new Map()): JsonObject =>
    Object.fromEntries(mapValues(section, (own) => Object.fromEntries(own)));
  const lists = Object.fromEntries(listsIn(lock).map((list) => [list, written(lock[list])]));
  const content = { servers: written(lock.tools), ...lists, ...(rondos && { rondos: written(rondos) }) };
  output.writeFile(file, content, (masked) => `${reviewableJson(masked)}\n`);
}

function entries(value: Json | undefined, what: string): [string, Json][] {
  if (isObject(value)) return Object.entries(value);
  throw new Error(`${what} is not an object`);
}

function sectionOf(file: Json, key: string, word: string): Section {
  return mapValues(entries(member(file, key), `"${key}"`), (own, server) =>
    mapValues(entries(own, `the server "${server}"`), (fields, name) =>
      Object.fromEntries(entries(fields, `the ${word} "${name}"`)),
    ),
  );
}

function rondosIn(file: Json, { tools }: Lock): LockFile["rondos"] {
  if (member(file, "rondos") === undefined) return undefined;
  return mapValues(entries(member(file, "rondos"), '"rondos"'), (own, rondo) =>
    mapValues(entries(own, `the rondo "${rondo}"`), (locked, name) => {
      if (typeof locked === "string" && tools.has(locked)) return locked;
      throw new Error(`the server "${name}" of the rondo "${rondo}" is not under "servers"`);
    }),
  );
}

/** `command` is what writes the file. */
export function readLock(file: string, command: string): LockFile {
  try {
    const content = parseJson(new TextDecoder().decode(readFileSync(file)));
    const lock: Lock = { tools: sectionOf(content, "servers", "tool") };
    for (const list of LOCKED_LISTS)
      if (member(content, list) !== undefined) lock[list] = sectionOf(content, list, ENTRY_WORDS[list]);
    return { lock, rondos: rondosIn(content, lock) };
  } catch (error) {
    const message = errorCode(error)
      ? `cannot read ${file}: ${reasonOf(error)}`
      : `${file} is damaged: ${messageOf(error)}`;
    throw badInput({ message, hint: `write it with: ${command}` });
  }
}

/** Which server of which lock goes under each name. */
type Picks = ReadonlyMap<string, readonly [lock: Lock, server: string]>;

function pathFrom(lockFile: string, rondo: string): string {
  return relative(dirname(lockFile), rondo).replaceAll(sep, "/");
}

/** A list is left out unless all the locks have it. */
function picked(picks: Picks): Lock {
  const section = (kind: keyof Lock): Section =>
    mapValues(picks, ([lock, server]) => lock[kind]?.get(server) ?? new Map());
  const lists = LOCKED_LISTS.filter((list) => picks.values().every(([lock]) => lock[list]));
  return { tools: section("tools"), ...Object.fromEntries(lists.map((list) => [list, section(list)])) };
}

function contentsOf(lock: Lock, server: string): unknown[] {
  return (["tools", ...listsIn(lock)] as const).map((kind) => lock[kind]?.get(server));
}

/** One file for these rondos' locks. A server is held once, unless rondos mean different ones by its name. */
export function joinLocks(file: string, byRondo: ReadonlyMap<string, Lock>): LockFile {
  const picks = new Map<string, readonly [Lock, string]>();
  const rondos = new Map<string, Map<string, string>>();
  for (const [rondo, lock] of byRondo) {
    const path = pathFrom(file, rondo);
    const names = mapValues(lock.tools, (_, server) => {
      const isSame = ([other, name]: readonly [Lock, string]): boolean =>
        name === server && Bun.deepEquals(contentsOf(other, name), contentsOf(lock, server));
      const name = picks.keys().find((known) => isSame(picks.get(known) as [Lock, string]));
      if (name !== undefined) return name;
      const fresh = picks.has(server) ? `${path}:${server}` : server;
      picks.set(fresh, [lock, server]);
      return fresh;
    });
    rondos.set(path, names);
  }
  const allAgree = rondos.values().every(({ size }) => size === picks.size);
  return { lock: picked(picks), rondos: allAgree ? undefined : rondos };
}

/** What the file holds for one rondo, under the names that the rondo uses. `command` is what writes the file. */
export function lockFor(rondo: string, file: string, { lock, rondos }: LockFile, command: string): Lock {
  if (!rondos) return lock;
  const names = rondos.get(pathFrom(file, rondo));
  if (names) return picked(mapValues(names, (name) => [lock, name] as const));
  throw badInput({
    message: `${file} locks several servers, and does not say which of them ${rondo} uses`,
    hint: `write it again with: ${command}`,
  });
}
