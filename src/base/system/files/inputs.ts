import { closeSync, existsSync, openSync, readSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { badInput } from "../../fatal.ts";
import { isWithin, resolveLinks } from "./links.ts";

/** A path as written in a file, made relative to the current folder. */
export function besideFile(file: string, path: string): string {
  return isAbsolute(path) ? path : join(dirname(file), path);
}

/** Bounds `absent`, since each row may give a server other words. */
const MOST_ABSENT = 100;

/** A path with its links resolved, also that of a file which is yet to be written. */
export function realPath(path: string): string {
  if (existsSync(path)) return resolveLinks(path);
  const whole = resolve(path);
  return dirname(whole) === whole ? whole : join(realPath(dirname(whole)), basename(whole));
}

/** The files that a command reads, so that none of its outputs is written over one, or over another output. */
export class Inputs {
  readonly files = new Set<string>();
  readonly likely = new Set<string>();
  /** The same paths, by the file of the rondo that names them. */
  readonly likelyOf = new Map<string, Set<string>>();
  readonly absent = new Set<string>();
  /** For each real path that is written, the flags that name it. */
  readonly #outputs = new Map<string, Set<string>>();
  readonly #earlierTaps: string[] = [];
  #isComplete = false;

  add(...files: readonly string[]): void {
    for (const file of files) this.files.add(file);
  }

  /** A report that `--rerun` reads, which only this run's own TAP may replace. */
  addEarlierTap(file: string): void {
    this.#earlierTaps.push(file);
  }

  /** A file that a server may read, or a folder that is copied. An earlier report among those may still be replaced. */
  addLikely(path: string, rondo: string): void {
    this.likely.add(path);
    this.likelyOf.getOrInsertComputed(rondo, () => new Set()).add(path);
  }

  /** A word of a command that names no file now, but may once that is built. */
  addAbsent(path: string): void {
    if (this.absent.size < MOST_ABSENT && !existsSync(path)) this.absent.add(path);
  }

  /** The real paths of the files that the run is known to read. */
  realPaths(): Set<string> {
    return new Set([...this.files].map(realPath));
  }

  /** Until this is called, any file may yet turn out to be an input. */
  markComplete(): void {
    this.#isComplete = true;
  }

  /** Notes that this flag writes the path. Once two flags do, it throws for both, so that neither writes. */
  claim(flag: string, output: string): void {
    const flags = this.#outputs.getOrInsert(realPath(output), new Set()).add(flag);
    if (flags.size > 1) throw badInput({ message: `${[...flags].join(" and ")} would both be written to ${output}` });
  }

  /** Throws if writing the file that this flag names could lose something. */
  refuse(flag: string, output: string, format?: string): void {
    const target = realPath(output);
    // A pipe or a terminal may be both read and written.
    if (target.startsWith("/dev/") && !statSync(target, { throwIfNoEntry: false })?.isFile()) return;
    this.claim(flag, output);
    const read = [...this.files, ...(format === "tap" ? [] : this.#earlierTaps)];
    const input = read.find((file) => realPath(file) === target);
    const isLikely = [...this.likely].some((path) => isWithin(realPath(path), target));
    if (input !== undefined || (isLikely && !isReplaceable(target)))
      throw badInput({ message: `${flag} would overwrite ${input ?? output}, which this run reads` });
    if (this.#isComplete || isReplaceable(target)) return;
    throw badInput({
      message: `${flag} left ${output} as it was: Refrain did not write that file, and the run ended before it knew its inputs`,
    });
  }
}

/** Enough for the header of a wide table's CSV report. */
const LOOKED_AT = 65_536;

/** How the reports, the manifest and the lock file begin. */
const OPENINGS: readonly RegExp[] = [
  /^TAP version 13\n# refrain start /,
  /^<\?xml .*\n<testsuites name="refrain" /,
  /^\{\n {2}"ok": \w+,\n {2}"exit_code": /,
  /^.*row_number,(?:result_)*source,(?:result_)*expected,(?:result_)*actual,(?:result_)*diff(?:,\w+)*\n/,
  /^<!doctype html>\n<html lang="en"><head><meta charset="utf-8">\n<meta http-equiv="Content-Security-Policy" /,
  /^## (?:[✅❌] )?Refrain: /,
  /^\{"resourceSpans":\[\{"resource":.*"scopeSpans":\[\{"scope":\{"name":"refrain"/,
  /^# refrain fuzz writes this file anew|^\{"tool":".*","kind":"/,
  /^\{\n {2}"total_tools": /,
  /^\{\n {2}"servers": \{\n.*"inputSchema"/s,
  /^\{\n {2}"prompts": \{\n.*\n {2}"resourceTemplates": \{\n/s,
];

/** A text report ends with its summary, or is one error. */
const TEXT_REPORT = /(?:^|\n)(?:PASS|FAIL|STOPPED) {2}[\d,]+ passed.* in \S+\n+$|^error: /;

/** Whether replacing this file would lose nothing: it is absent, empty, a device, or an earlier output of Refrain's. */
function isReplaceable(path: string): boolean {
  const stats = statSync(path, { throwIfNoEntry: false });
  if (!stats?.isFile() || stats.size === 0) return true;
  const start = textAt(path, 0);
  return (
    OPENINGS.some((opening) => opening.test(start)) ||
    TEXT_REPORT.test(textAt(path, Math.max(0, stats.size - LOOKED_AT)))
  );
}

function textAt(path: string, position: number): string {
  const bytes = Buffer.alloc(LOOKED_AT);
  const file = openSync(path, "r");
  try {
    return bytes.toString("utf8", 0, readSync(file, bytes, 0, LOOKED_AT, position));
  } finally {
    closeSync(file);
  }
}
