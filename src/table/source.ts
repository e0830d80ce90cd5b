import { closeSync, openSync, readSync, statSync } from "node:fs";
import { unreadable } from "./reader.ts";

/** The bytes of a table, which can be read any number of times. */
export interface TableSource {
  readonly name: string;
  /** Gives fewer than `length` bytes only at the end. */
  read(position: number, length: number): Promise<Uint8Array>;
}

// The file is opened for each read, so a reader that is dropped halfway holds nothing.
function readAt(path: string, position: number, length: number): Uint8Array {
  const bytes = new Uint8Array(length);
  const file = openSync(path, "r");
  try {
    let filled = 0;
    while (filled < length) {
      const count = readSync(file, bytes, filled, length - filled, position + filled);
      if (count === 0) break;
      filled += count;
    }
    return bytes.subarray(0, filled);
  } finally {
    closeSync(file);
  }
}

function isPipe(path: string): boolean {
  try {
    const stats = statSync(path);
    return !stats.isFile() && !stats.isDirectory();
  } catch (error) {
    throw unreadable(path, error);
  }
}

export async function openSource(path: string, signal?: AbortSignal): Promise<TableSource> {
  const name = path === "-" ? "standard input" : path;
  const copy = path === "-" || isPipe(path) ? (await import("./pipe-copy.ts")).pipeCopyOf(path, name) : undefined;
  return {
    name,
    async read(position: number, length: number): Promise<Uint8Array> {
      // Reads are synchronous, so a long pass must give signal handlers a turn.
      if (position > 0) await new Promise(setImmediate);
      signal?.throwIfAborted();
      await copy?.fill(position + length, signal);
      try {
        return readAt(copy?.path ?? path, position, length);
      } catch (error) {
        throw unreadable(name, error);
      }
    },
  };
}
