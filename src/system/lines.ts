import { LIMITS } from "../model/limits.ts";

const NEWLINE = 10;
const utf8 = new TextDecoder("utf-8", { ignoreBOM: true });

/** Cuts a stream of bytes into lines. A long line is joined once, at its end, so that its cost stays linear. */
export class LineSplitter {
  readonly #onLine: (line: string) => void;
  readonly #onOverflow: () => void;
  #held: Buffer[] = [];
  #heldBytes = 0;

  /** A line past the limit is reported as soon as it gets there, and the rest of it is dropped. */
  constructor(onLine: (line: string) => void, onOverflow: () => void) {
    this.#onLine = onLine;
    this.#onOverflow = onOverflow;
  }

  /** The line that has not ended yet. */
  get unfinished(): string {
    return Buffer.concat(this.#held).toString();
  }

  push(bytes: Uint8Array): void {
    if (this.#heldBytes === 0 && bytes.at(-1) === NEWLINE) {
      const lines = utf8.decode(bytes).split("\n");
      for (let index = 0; index < lines.length - 1; index++) this.#onLine(lines[index] as string);
      return;
    }
    const chunk = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      if (this.#heldBytes === 0) {
        this.#onLine(chunk.toString("utf8", start, end));
      } else {
        this.#hold(chunk.subarray(start, end));
        const line = this.unfinished;
        this.drop();
        this.#onLine(line);
      }
      start = end + 1;
    }
    if (start < chunk.length) this.#hold(chunk.subarray(start));
  }

  /** Forgets the line that has not ended yet. */
  drop(): void {
    this.#held = [];
    this.#heldBytes = 0;
  }

  #hold(part: Buffer): void {
    if (this.#heldBytes > LIMITS.messageBytes) return;
    this.#heldBytes += part.length;
    this.#held.push(part);
    if (this.#heldBytes > LIMITS.messageBytes) {
      this.#held = [];
      this.#onOverflow();
    }
  }
}
