import { readdirSync, readFileSync, statSync } from "node:fs";
import { join, normalize, resolve } from "node:path";
import { addNew } from "../base/collections.ts";
import type { Notify } from "../base/event.ts";
import { badInput } from "../base/fatal.ts";
import { LIMITS } from "../base/limits.ts";
import { reasonOf } from "../base/system/errno.ts";
import { resolveLinks } from "../base/system/files/links.ts";
import { ACTIONS } from "../steps/actions/actions.ts";
import type { Plan } from "./plan.ts";

export const RONDO_NAME: RegExp = /\.rondo\.yaml$/;
const STEP_LIST = /^(?:rondo|steps|tasks):|^- /m;
const CALLS = Object.keys(ACTIONS).filter((key) => ACTIONS[key]?.kind === "call");
const ACTION = new RegExp(String.raw`(?:^|[\s{,])(?:${[...CALLS, "motif"].join("|")}):`);

/** Links are followed, but no folder is entered twice. */
function yamlFilesBelow(folder: string, entered = new Set<string>()): string[] {
  if (!addNew(entered, resolveLinks(folder))) return [];
  return readdirSync(folder)
    .sort()
    .flatMap((name) => {
      const path = join(folder, name);
      if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return /\.ya?ml$/i.test(name) ? [path] : [];
      return name === "node_modules" || name.startsWith(".") ? [] : yamlFilesBelow(path, entered);
    });
}

function looksLikeRondo(file: string): boolean {
  const text =
    (statSync(file, { throwIfNoEntry: false })?.size ?? Infinity) > LIMITS.rondoBytes ? "" : readFileSync(file, "utf8");
  return STEP_LIST.test(text) && ACTION.test(text);
}

export interface Found {
  readonly files: readonly string[];
  /** Files in the folders that look like rondos but are not named so. */
  readonly passedOver: readonly string[];
}

function findIn(path: string): Found {
  if (/\.(?:[ct]sv|jsonl)$/i.test(path))
    throw badInput({ message: `${path} is a table, not a rondo`, hint: `write --data ${path}` });
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return { files: [path], passedOver: [] };
    const all = yamlFilesBelow(path);
    const passedOver = all.filter((file) => !RONDO_NAME.test(file) && looksLikeRondo(file));
    return { files: all.filter((file) => RONDO_NAME.test(file)), passedOver };
  } catch (error) {
    throw badInput({ message: `cannot read ${path}: ${reasonOf(error)}` });
  }
}

/** The rondos that these paths stand for, each once. A folder stands for every `*.rondo.yaml` below it. */
export function findRondos(paths: readonly string[]): Found {
  const found = paths.map((path) => {
    const { files, passedOver } = findIn(path);
    if (files.length > 0) return { files, passedOver };
    const hint = passedOver.length > 0 ? `rename ${passedOver[0]}, or name it on the command line` : undefined;
    throw badInput({ message: `there is no *.rondo.yaml in ${normalize(path)}`, hint });
  });
  const byPath = Map.groupBy(
    found.flatMap(({ files }) => files),
    (file) => resolve(file),
  );
  return {
    files: [...byPath.values()].map(([first]) => first as string),
    passedOver: found.flatMap(({ passedOver }) => passedOver),
  };
}

/** A rondo that is silently left out would be a false green. Motifs are played by their rondos. */
export function warnOfPassedOver({ passedOver }: Found, plans: readonly Plan[], notify: Notify): void {
  const read = new Set(plans.flatMap(({ sources }) => sources.map(({ file }) => resolve(file))));
  for (const file of passedOver.filter((other) => !read.has(resolve(other)))) {
    notify("warning", {
      message: `${file} looks like a rondo, but is not played`,
      hint: "a folder stands for the files named *.rondo.yaml",
    });
  }
}
