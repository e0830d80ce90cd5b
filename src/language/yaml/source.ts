import { readFileSync, statSync } from "node:fs";
import { lazy } from "../../base/lazy.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { type Place, ProblemError } from "../../base/problem.ts";
import { reasonOf } from "../../base/system/errno.ts";
import { type Concealer, concealerOf, listedSecrets, type SecretNames } from "./conceal.ts";

/** What a file's place among the rondo's files means for it. */
interface SourceRole {
  /** The keys whose values no message may show. Unless given, those that it lists as secrets. */
  readonly secretNames?: () => SecretNames;
  /** The folder that `<<rondo_dir>>` means in it, where that is not the rondo's. */
  readonly rondoDir?: string;
}

function lineStartsOf(text: string): number[] {
  const starts = [0];
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) starts.push(at + 1);
  return starts;
}

/** A YAML file's text, which can say where an offset lies. */
export class Source {
  readonly secretNames: () => SecretNames;
  readonly rondoDir?: string;
  #lineStarts?: readonly number[];
  readonly #concealer: () => Concealer = lazy(() => concealerOf(this.text, this.secretNames()));

  constructor(
    readonly file: string,
    readonly text: string,
    { secretNames, rondoDir }: SourceRole = {},
  ) {
    this.secretNames = secretNames ?? lazy(() => listedSecrets(file, text));
    this.rondoDir = rondoDir;
  }

  place(start: number, end: number = start + 1): Place {
    this.#lineStarts ??= lineStartsOf(this.text);
    let low = 0;
    let high = this.#lineStarts.length;
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.#lineStarts[middle] as number) <= start) low = middle;
      else high = middle;
    }
    const lineStart = this.#lineStarts[low] as number;
    const excerpt = this.text.slice(lineStart, this.#lineStarts[high]).trimEnd();
    const length = Math.max(1, Math.min(end, lineStart + excerpt.length) - start);
    const conceal = (): string => this.#concealer().excerpt(lineStart, lineStart + excerpt.length);
    return {
      file: this.file,
      line: low + 1,
      column: start - lineStart + 1,
      length,
      // Every step has a place, and few are ever shown.
      get excerpt(): string {
        return conceal();
      },
    };
  }

  /** Stars this file's secrets in a message. `at` is the offset of the only piece that the message can quote. */
  conceal(message: string, at?: number): string {
    return this.#concealer().message(message, at);
  }
}

interface ReadOptions extends SourceRole {
  readonly namedAt?: Place;
  readonly mostBytes?: number;
}

function readBytes(file: string, { namedAt, mostBytes = LIMITS.rondoBytes }: ReadOptions): Buffer {
  try {
    const stats = statSync(file);
    if (stats.isCharacterDevice()) throw new Error("it is a device");
    if (stats.size <= mostBytes) return readFileSync(file);
  } catch (error) {
    throw new ProblemError({ message: `cannot read ${file}: ${reasonOf(error)}`, place: namedAt });
  }
  const hint = "keep bulk data in a table";
  throw new ProblemError({
    message: `${file} is larger than a rondo's limit of ${formatBytes(mostBytes)}`,
    place: namedAt,
    hint,
  });
}

/** Set only while `withSourcesNoted` runs. */
let onRead: ((file: string) => void) | undefined;

/** Tells of each file that this synchronous work asks for, even one that is missing or broken. */
export function withSourcesNoted<T>(note: (file: string) => void, work: () => T): T {
  onRead = note;
  try {
    return work();
  } finally {
    onRead = undefined;
  }
}

export function readSource(file: string, options: ReadOptions = {}): Source {
  onRead?.(file);
  const bytes = readBytes(file, options);
  try {
    return new Source(file, new TextDecoder("utf-8", { fatal: true }).decode(bytes), options);
  } catch {
    throw new ProblemError({ message: `${file} is not UTF-8 text`, place: options.namedAt, hint: "save it as UTF-8" });
  }
}
