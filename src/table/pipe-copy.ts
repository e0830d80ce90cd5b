import { appendFileSync, fstatSync } from "node:fs";
import { join } from "node:path";
import { badInput, unavailable } from "../base/fatal.ts";
import { lazy } from "../base/lazy.ts";
import { reasonOf } from "../base/system/errno.ts";
import { tempFolder } from "../base/system/files/temp.ts";
import { unreadable } from "./reader.ts";

/** A copy of a pipe, which grows only as far as it is read, so an endless pipe still meets the limits. */
interface PipeCopy {
  readonly path: string;
  /** Waits until the copy holds `size` bytes, or all that the pipe gave. */
  fill(size: number, signal?: AbortSignal): Promise<void>;
}

interface PipeReader {
  read(): Promise<{ value?: Uint8Array }>;
  cancel(): Promise<void>;
}

const copies = new Map<string, PipeCopy>();

function append(path: string, bytes: Uint8Array, name: string): void {
  try {
    appendFileSync(path, bytes);
  } catch (error) {
    throw unavailable({ message: `cannot copy ${name} to a temporary file: ${reasonOf(error)}`, hint: "set TMPDIR" });
  }
}

async function nextPiece(
  reader: () => PipeReader,
  name: string,
  signal?: AbortSignal,
): Promise<Uint8Array | undefined> {
  // A read that is left waiting would keep the process alive.
  const cancel = (): void => void reader().cancel();
  signal?.throwIfAborted();
  signal?.addEventListener("abort", cancel);
  try {
    return (await reader().read()).value;
  } catch (error) {
    throw unreadable(name, error);
  } finally {
    signal?.removeEventListener("abort", cancel);
  }
}

function newPipeCopy(pipe: Blob, name: string): PipeCopy {
  const path = join(tempFolder().path, "table");
  const reader = lazy((): PipeReader => pipe.stream().getReader());
  let copied = 0;
  let filling = Promise.resolve();
  const copyUpTo = async (size: number, signal?: AbortSignal): Promise<void> => {
    while (copied < size) {
      const piece = await nextPiece(reader, name, signal);
      // A cancelled pipe looks as if it had ended.
      signal?.throwIfAborted();
      if (!piece) return;
      append(path, piece, name);
      copied += piece.length;
    }
  };
  append(path, new Uint8Array(), name);
  return {
    path,
    // Once one fill has failed, so do all later ones: nobody reads a copy that was cut short.
    fill(size: number, signal?: AbortSignal): Promise<void> {
      filling = filling.then(() => copyUpTo(size, signal));
      return filling;
    },
  };
}

function stdinIsTerminal(): boolean {
  // The first test spares an ordinary pipe the time that `process.stdin` takes to load.
  return fstatSync(0).isCharacterDevice() && process.stdin.isTTY === true;
}

/** A pipe can be read only once, so everyone who names it shares one copy. */
export function pipeCopyOf(path: string, name: string): PipeCopy {
  const isStdin = path === "-" || path === "/dev/stdin";
  if (isStdin && stdinIsTerminal()) {
    throw badInput({
      message: "the table is to come from standard input, which is a terminal",
      hint: "pipe a table in, or give --data a file",
    });
  }
  return copies.getOrInsertComputed(isStdin ? "-" : path, () =>
    newPipeCopy(isStdin ? Bun.stdin : Bun.file(path), name),
  );
}
