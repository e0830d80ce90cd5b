import { mapStrings } from "../json.ts";
import { writeAtomically, writeNew } from "../system/files/atomic-file.ts";
import { stderr, stdout } from "../system/streams/stream-sink.ts";
import type { Secrets } from "./secrets.ts";

export type Format<T> = (masked: T) => string;

/**
 * The way out for all text that is not a report. It takes plain data and masks every string in it before `format`
 * quotes or escapes anything, which would hide a secret from the mask.
 */
export class MaskedOutput {
  constructor(private readonly secrets: Secrets) {}

  print<T>(data: T, format: Format<T> = String): void {
    stdout.write(this.#text(data, format));
  }

  printAside<T>(data: T, format: Format<T> = String): void {
    stderr.write(this.#text(data, format));
  }

  writeFile<T>(path: string, data: T, format: Format<T> = String): void {
    writeAtomically(path, this.#text(data, format));
  }

  /** Writes a file only if there is none of that name, and says whether it did. */
  createFile<T>(path: string, data: T, format: Format<T> = String): boolean {
    return writeNew(path, this.#text(data, format));
  }

  /** The data as it would be written. */
  masked<T>(data: T): T {
    return mapStrings(data, (text) => this.secrets.mask(text));
  }

  #text<T>(data: T, format: Format<T>): string {
    return format(this.masked(data));
  }
}
