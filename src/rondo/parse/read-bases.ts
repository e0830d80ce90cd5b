import { dirname, resolve } from "node:path";
import { LIMITS } from "../../base/limits.ts";
import { type Place, ProblemError } from "../../base/problem.ts";
import { besideFile } from "../../base/system/files/inputs.ts";
import { resolveLinks } from "../../base/system/files/links.ts";
import { joined, type MapNode, mergedMaps, mistake, type Node, overlaid } from "../../language/yaml/node.ts";
import { mapped, placedName } from "../../language/yaml/readers.ts";
import { readSource, type Source } from "../../language/yaml/source.ts";
import { readTree } from "../../language/yaml/tree.ts";
import { combinedApis } from "./read-apis.ts";
import { basePaths, NOT_IN_BASES } from "./rondo-fields.ts";
import { stepNodes } from "./step-fields.ts";

function combined(base: Node, own: Node, key: string): Node {
  if (key === "apis") return combinedApis(base, own);
  if (key === "secrets") return joined(base, own);
  if (key !== "before" && key !== "after") return overlaid(base, own);
  for (const hook of [base, own]) stepNodes.read(hook, key);
  return key === "before" ? joined(base, own) : joined(own, base);
}

function baseIn(source: Source, namedAt: Place): MapNode {
  const root = readTree(source);
  const motifHint = "to share steps, list them under before or after, or play them as a motif";
  if (root.kind === "list") throw mistake(root, "a base file cannot hold steps", motifHint);
  if (root.kind === "scalar")
    throw new ProblemError({ message: `the base file ${source.file} holds no keys`, place: namedAt });
  for (const [name, { key }] of root.entries) {
    if (name === "data") throw mistake(key, "a base file cannot hold data", "name the table in each rondo");
    if (NOT_IN_BASES.includes(name)) throw mistake(key, "a base file cannot hold steps", motifHint);
  }
  return root;
}

/** What a rondo lends: all that sets the scene for its steps. */
const LENT = [
  "extends",
  "borrows",
  "server",
  "servers",
  "keys",
  "params",
  "secrets",
  "defaults",
  "workspace",
  "services",
  "apis",
  "before",
  "after",
];

function lentBy(source: Source): MapNode {
  const root = readTree(source);
  if (root.kind !== "map") throw mistake(root, "this file has no servers, workspace or hooks to borrow");
  return { ...root, entries: new Map([...root.entries].filter(([key]) => LENT.includes(key))) };
}

/** The files that a file builds on, each with the key that names it. */
function namedBases({ entries }: MapNode): { name: string; place: Place; key: string }[] {
  return Object.entries({ borrows: mapped(placedName, (one) => [one]), extends: basePaths }).flatMap(
    ([key, reader]) => {
      const written = entries.get(key)?.value;
      return written ? reader.read(written, key).map((base) => ({ ...base, key })) : [];
    },
  );
}

/** A file's bases, each after its own. One that is reached in two ways comes once, so its hooks are played once. */
function basesOf(root: MapNode, found: Map<string, MapNode>, extending: readonly string[]): void {
  const { source } = root;
  for (const { name, place, key } of namedBases(root)) {
    const file = besideFile(source.file, name);
    const { secretNames } = source;
    const base = readSource(file, { namedAt: place, secretNames, rondoDir: resolve(dirname(file)) });
    const real = resolveLinks(file);
    const again = extending.findIndex((other) => resolveLinks(other) === real);
    if (again >= 0) {
      const cycle = [...extending.slice(again), file].join(" → ");
      throw new ProblemError({ message: `${key} forms a cycle: ${cycle}`, place });
    }
    if (extending.length > LIMITS.baseDepth)
      throw new ProblemError({ message: `base files are nested deeper than the limit of ${LIMITS.baseDepth}`, place });
    if (found.has(real)) continue;
    const keys = key === "borrows" ? lentBy(base) : baseIn(base, place);
    basesOf(keys, found, [...extending, file]);
    found.set(real, keys);
  }
}

/** A rondo's keys, laid over those of the files that it extends. */
export function withBases(root: MapNode): { merged: MapNode; bases: Source[] } {
  const found = new Map<string, MapNode>();
  basesOf(root, found, [root.source.file]);
  const bases = [...found.values()];
  return {
    merged: [...bases, root].reduce((base, own) => mergedMaps(base, own, combined)),
    bases: bases.map(({ source }) => source),
  };
}
