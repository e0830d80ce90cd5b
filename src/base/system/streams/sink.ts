import { closeSync, openSync, readSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { unavailable } from "../../fatal.ts";
import { reasonOf } from "../errno.ts";
import { type TempFolder, tempFolder } from "../files/temp.ts";

/** Where a report's text goes. */
export interface Sink {
  /** May hold the text back briefly. A failure to write is thrown, now or from a later call, as a FatalError. */
  write(text: string): void;
  /** Resolves once the reader has caught up. Undefined while it keeps up, so that the hot path need not wait. */
  backlog(): Promise<void> | undefined;
}

export interface ClosableSink extends Sink {
  /** Resolves when everything is written. */
  close(): Promise<void>;
}

/** Text is gathered up to this many characters, since each write is a system call. */
export const SINK_BUFFER: number = 32 * 1024;

/** Up to this many characters stay in memory, so that a small run needs no temporary file. */
const HELD_IN_MEMORY = 8 * SINK_BUFFER;

/** Text, the length in bytes of the next piece of the file, or text that is not known yet. */
type Piece = string | number | (() => string);

interface SpoolOptions {
  readonly heldInMemory?: number;
  /** What the text is called in messages. */
  readonly content?: string;
}

/** Holds text for later, such as the body of a report until what must precede it is known. */
export class Spool {
  readonly #pieces: Piece[] = [];
  #pending = "";
  #length = 0;
  /** Null where no folder can be written to. All text then stays in memory. */
  #folder?: TempFolder | null;
  #descriptor?: number;

  constructor(private readonly options: SpoolOptions = {}) {}

  write(text: string): void {
    this.#pending += text;
    if (this.#pending.length >= SINK_BUFFER) this.#flush();
  }

  /** Keeps a place for text that is asked for only when the spool is copied. */
  writeLater(text: () => string): void {
    this.#flush();
    this.#pieces.push(text);
  }

  /** Empties the spool into the sink. `convert` is given whole writes, several at a time. */
  async copyTo(sink: Sink, convert: (text: string) => string = (text) => text): Promise<void> {
    try {
      for (const text of this.texts()) {
        sink.write(convert(text));
        await sink.backlog();
      }
    } finally {
      this.discard();
    }
  }

  discard(): void {
    if (this.#descriptor !== undefined) closeSync(this.#descriptor);
    this.#folder?.remove();
  }

  /** All that was written, whole writes at a time. It can be read any number of times. */
  *texts(): Generator<string> {
    this.#flush();
    let buffer = Buffer.alloc(0);
    let position = 0;
    for (const piece of this.#pieces) {
      if (typeof piece !== "number") {
        yield typeof piece === "string" ? piece : piece();
        continue;
      }
      if (buffer.length < piece) buffer = Buffer.alloc(2 * piece);
      position += this.#onFile((descriptor) => readSync(descriptor, buffer, 0, piece, position));
      yield buffer.toString("utf8", 0, piece);
    }
  }

  #flush(): void {
    const text = this.#pending;
    if (text === "") return;
    this.#pending = "";
    this.#length += text.length;
    if (this.#length <= (this.options.heldInMemory ?? HELD_IN_MEMORY) || !this.#hasFolder()) {
      this.#pieces.push(text);
      return;
    }
    this.#onFile((descriptor) => writeFileSync(descriptor, text));
    this.#pieces.push(Buffer.byteLength(text));
  }

  #hasFolder(): boolean {
    try {
      if (this.#folder === undefined) this.#folder = tempFolder();
    } catch {
      this.#folder = null;
    }
    return this.#folder !== null;
  }

  #onFile<T>(use: (descriptor: number) => T): T {
    const folder = this.#folder as TempFolder;
    try {
      this.#descriptor ??= openSync(join(folder.path, "spool"), "w+");
      return use(this.#descriptor);
    } catch (error) {
      throw unavailable({
        message: `cannot keep ${this.options.content ?? "a report"} in ${folder.path}: ${reasonOf(error)}`,
        hint: "set TMPDIR to a folder with more room",
      });
    }
  }
}
