import { dirname, relative, sep } from "node:path";
import { badInput } from "../model/fatal.ts";
import { LOCKED_LISTS, type Lock, type LockFile, listsIn, mapValues, type Section } from "./lock-file.ts";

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
