import { LIMITS } from "../../limits.ts";

export const ANY_LINE_END: RegExp = /\r\n?|\n/g;

/** What ends a line: only LF, or any of CR, LF and CRLF. */
type LineEnds = "lf" | "any";

/** The lines of a text, without their ends. */
export function splitLines(text: string, ends: LineEnds): string[] {
  // Nearly every piece of a server's output is one line, and splitting is slow.
  if (ends === "lf" && text !== "" && text.indexOf("\n") === text.length - 1) return [text.slice(0, -1)];
  const lines = text.split(ends === "any" && text.includes("\r") ? ANY_LINE_END : "\n");
  if (lines[lines.length - 1] === "") lines.pop();
  return lines;
}

interface LineBufferOptions {
  readonly ends: LineEnds;
  /** Takes one or more whole lines, with their ends. */
  readonly onLines: (text: string) => void;
  /**
   * Bounds, in UTF-8 bytes, a line that spans several pieces. One that grows past it is reported at once, and is
   * passed on empty when it ends.
   */
  readonly limit?: { readonly bytes: number; readonly onOverflow: () => void };
}

/** Gathers pieces of text, which may end anywhere, into whole lines. Each piece is searched once, however long its line. */
export class LineBuffer {
  #held = "";
  #heldBytes = 0;
  /** A CR at the end of a piece waits here, because the next piece may start with its LF. */
  #lastCr = "";

  constructor(private readonly options: LineBufferOptions) {}

  /** The text after the last line that was passed on. */
  get unfinished(): string {
    return this.#held + this.#lastCr;
  }

  push(piece: string): void {
    const takesCr = this.options.ends === "any";
    const text = takesCr ? this.#withoutLastCr(this.#lastCr + piece) : piece;
    const end = Math.max(text.lastIndexOf("\n"), takesCr ? text.lastIndexOf("\r") : -1) + 1;
    if (end > 0) this.#passOn(text.slice(0, end));
    if (end < text.length) this.#hold(text.slice(end));
  }

  /** Forgets what is held of the unfinished line. */
  drop(): void {
    this.#held = "";
    this.#heldBytes = 0;
  }

  #withoutLastCr(text: string): string {
    this.#lastCr = text.endsWith("\r") ? "\r" : "";
    return text.slice(0, text.length - this.#lastCr.length);
  }

  #passOn(lines: string): void {
    let whole = lines;
    if (this.#heldBytes > 0) {
      const firstEnd = this.options.ends === "any" ? lines.search(ANY_LINE_END) : lines.indexOf("\n");
      this.#hold(lines.slice(0, firstEnd));
      whole = this.#held + lines.slice(firstEnd);
      this.drop();
    }
    this.options.onLines(whole);
  }

  #hold(part: string): void {
    const { limit } = this.options;
    if (limit && this.#heldBytes > limit.bytes) return;
    this.#held += part;
    this.#heldBytes += Buffer.byteLength(part);
    if (!limit || this.#heldBytes <= limit.bytes) return;
    this.#held = "";
    limit.onOverflow();
  }
}

/** Feeds a LineBuffer the UTF-8 bytes of a stdio stream, and gives each message's line on its own. */
export class LineSplitter {
  readonly #decoder = new Utf8Decoder({ keepsByteOrderMark: true });
  readonly #buffer: LineBuffer;

  constructor(onLine: (line: string) => void, onOverflow: () => void) {
    this.#buffer = new LineBuffer({
      ends: "lf",
      onLines(text: string): void {
        for (const line of splitLines(text, "lf")) onLine(line);
      },
      limit: { bytes: LIMITS.messageBytes, onOverflow },
    });
  }

  get unfinished(): string {
    return this.#buffer.unfinished;
  }

  push(bytes: Uint8Array): void {
    this.#buffer.push(this.#decoder.decode(bytes));
  }

  drop(): void {
    this.#buffer.drop();
  }
}

const LF = 10;

/** Stands for bytes that are not UTF-8. No valid UTF-8 decodes to half a surrogate pair, as it can to U+FFFD. */
const BAD_BYTE = "\udc80";

/** Decodes a stream of UTF-8. A line with other bytes in it comes out as a string that is not `isWellFormed`. */
export class Utf8Decoder {
  readonly #options: { fatal: true; ignoreBOM: boolean };
  #strict: TextDecoder;

  constructor({ keepsByteOrderMark = false } = {}) {
    this.#options = { fatal: true, ignoreBOM: keepsByteOrderMark };
    this.#strict = new TextDecoder("utf-8", this.#options);
  }

  decode(bytes: Uint8Array): string {
    let text = "";
    // Line by line, so that a log line in another encoding spoils no message beside it.
    for (let start = 0; start < bytes.length; ) {
      const end = bytes.indexOf(LF, start) + 1 || bytes.length;
      text += this.#decodeLine(end - start === bytes.length ? bytes : bytes.subarray(start, end));
      start = end;
    }
    return text;
  }

  #decodeLine(bytes: Uint8Array): string {
    try {
      return bytes[bytes.length - 1] === LF ? this.#strict.decode(bytes) : this.#strict.decode(bytes, { stream: true });
    } catch {
      this.#strict = new TextDecoder("utf-8", this.#options);
      const text = new TextDecoder().decode(bytes).replaceAll("\ufffd", BAD_BYTE);
      // The bad bytes may have been the last ones of the piece before.
      return text.isWellFormed() ? BAD_BYTE + text : text;
    }
  }
}
