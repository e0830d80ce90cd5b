import { existsSync, realpathSync, statSync } from "node:fs";
import { resolve, sep } from "node:path";
import { badInput } from "../../model/fatal.ts";
import { isReplaceable } from "./replaceable.ts";

/** Each row may give a server other words. */
const MOST_ABSENT = 100;

export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}

/** The files that a command reads, so that none of its outputs is written over one. */
export class Inputs {
  readonly #files = new Set<string>();
  readonly #likely = new Set<string>();
  readonly #absent = new Set<string>();
  #isComplete = false;

  get files(): ReadonlySet<string> {
    return this.#files;
  }

  get likely(): ReadonlySet<string> {
    return this.#likely;
  }

  get absent(): ReadonlySet<string> {
    return this.#absent;
  }

  add(...files: readonly string[]): void {
    for (const file of files) this.#files.add(file);
  }

  /** A file that a server may read, or a folder that is copied. An earlier report among those may still be replaced. */
  addLikely(path: string): void {
    this.#likely.add(path);
  }

  /** A word of a command that names no file now, but may once that is built. */
  addAbsent(path: string): void {
    if (this.#absent.size < MOST_ABSENT && !existsSync(path)) this.#absent.add(path);
  }

  /** The real paths of those that the run is known to read. */
  realPaths(): Set<string> {
    return new Set([...this.#files].map(realPath));
  }

  /** Until this is called, any file may yet turn out to be an input. */
  markComplete(): void {
    this.#isComplete = true;
  }

  /** Throws if writing the file that this flag names could lose something. */
  refuse(flag: string, output: string): void {
    const target = realPath(output);
    // A pipe or a terminal may be both read and written.
    if (target.startsWith("/dev/") && !statSync(target, { throwIfNoEntry: false })?.isFile()) return;
    const input = [...this.#files].find((file) => realPath(file) === target);
    const isLikely = [...this.#likely].some((path) => `${target}${sep}`.startsWith(`${realPath(path)}${sep}`));
    if (input !== undefined || (isLikely && !isReplaceable(target)))
      throw badInput({ message: `${flag} would overwrite ${input ?? output}, which this run reads` });
    if (this.#isComplete || isReplaceable(target)) return;
    throw badInput({
      message: `${flag} left ${output} as it was: Refrain did not write that file, and the run ended before it knew its inputs`,
    });
  }
}
