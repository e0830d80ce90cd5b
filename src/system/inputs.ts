import { existsSync, realpathSync } from "node:fs";
import { resolve } from "node:path";
import { badInput } from "../model/fatal.ts";

export function realPath(path: string): string {
  return existsSync(path) ? realpathSync(path) : resolve(path);
}

/** The files that a command reads, so that none of its outputs is written over one. */
export class Inputs {
  readonly #paths: string[] = [];

  add(...paths: readonly string[]): void {
    this.#paths.push(...paths);
  }

  /** Throws if the file that this flag names is one of them. */
  refuse(flag: string, output: string): void {
    const target = realPath(output);
    // A pipe or a terminal may be both read and written.
    const input = target.startsWith("/dev/") ? undefined : this.#paths.find((path) => realPath(path) === target);
    if (input !== undefined) throw badInput({ message: `${flag} would overwrite ${input}, which this run reads` });
  }
}
