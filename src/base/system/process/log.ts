import { formatBytes } from "../../limits.ts";
import { LineBuffer } from "../streams/lines.ts";

/** In characters: how much is remembered, and how much of each end `text` gives. */
const LENGTHS = { kept: 256 * 1024, head: 4 * 1024, tail: 16 * 1024 } as const;
const LONGEST_LINE_BYTES = 2 ** 20;
const GAP = "…\n";

interface Piece {
  /** One or more whole lines. Half a line may hold half a secret, which masking would not know. */
  readonly lines: string;
  /** When it was read, by `performance.now`. */
  readonly at: number;
}

/** Gets all that a process logs, in whole lines. Only the last may lack its end. */
export type CopyLog = (lines: string) => void;

/** What a process has logged: its beginning, and its end with the time at which each line came. */
export class ProcessLog {
  /** When anything last came. */
  lastAt: number = Number.NEGATIVE_INFINITY;
  #head = "";
  #pieces: Piece[] = [];
  #keptLength = 0;
  #wholeLength = 0;
  /** When the newest of the forgotten pieces came. */
  #forgottenAt = Number.NEGATIVE_INFINITY;
  /** The buffer of the stream which wrote last. */
  #buffer?: LineBuffer;

  constructor(private readonly copy?: CopyLog) {}

  /** Gives the function that takes one stream's bytes. Each has its own, so that two cannot cut each other's lines. */
  open(): (chunk: Uint8Array) => void {
    const decoder = new TextDecoder();
    const onOverflow = (): void => this.#add(`(a line of more than ${formatBytes(LONGEST_LINE_BYTES)})`);
    const buffer = new LineBuffer({
      ends: "any",
      onLines: (lines) => this.#add(withoutColours(lines)),
      limit: { bytes: LONGEST_LINE_BYTES, onOverflow },
    });
    return (chunk) => {
      this.lastAt = performance.now();
      this.#buffer = buffer;
      buffer.push(decoder.decode(chunk, { stream: true }));
    };
  }

  get isInMidLine(): boolean {
    return this.#unfinished !== "";
  }

  /** The log's beginning and its end. Undefined where it is blank. */
  get text(): string | undefined {
    const tail = this.#lastWhile((_, length) => length < LENGTHS.tail);
    const before = this.#wholeLength - tail.length;
    const head = before <= this.#head.length ? this.#head.slice(0, before) : this.#head + GAP;
    return unlessBlank(head + tail + this.#unfinished);
  }

  /** The lines that were written, or finished, from that time on. Undefined where they are blank. */
  since(time: number): string | undefined {
    if (this.lastAt < time) return undefined;
    const lines = this.#lastWhile(({ at }) => at >= time);
    return unlessBlank((this.#forgottenAt >= time ? GAP : "") + lines + this.#unfinished);
  }

  /** Copies the unfinished line, once the process has ended. */
  end(): void {
    if (this.isInMidLine) this.copy?.(this.#unfinished);
  }

  get #unfinished(): string {
    return withoutColours(this.#buffer?.unfinished ?? "");
  }

  #lastWhile(isWanted: (piece: Piece, lengthSoFar: number) => boolean): string {
    let text = "";
    for (let index = this.#pieces.length - 1; index >= 0; index--) {
      const piece = this.#pieces[index] as Piece;
      if (!isWanted(piece, text.length)) break;
      text = piece.lines + text;
    }
    return text;
  }

  #add(lines: string): void {
    this.copy?.(lines);
    if (this.#head.length < LENGTHS.head) this.#head += lines;
    this.#pieces.push({ lines, at: this.lastAt });
    this.#wholeLength += lines.length;
    this.#keptLength += lines.length;
    if (this.#keptLength > 2 * LENGTHS.kept) this.#forgetOldest();
  }

  #forgetOldest(): void {
    let count = 0;
    for (const { lines, at } of this.#pieces) {
      if (this.#keptLength - lines.length < LENGTHS.kept) break;
      this.#keptLength -= lines.length;
      this.#forgottenAt = at;
      count++;
    }
    this.#pieces = this.#pieces.slice(count);
  }
}

/** `Bun.stripANSI` would also drop all the text behind a title or link code that never ends. */
export function withoutColours(text: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: These codes start with the escape character.
  return text.replace(/\x1b(?:\[[\d;:?]*[A-Za-z]|\(B)/g, "");
}

function unlessBlank(text: string): string | undefined {
  return /\S/.test(text) ? text : undefined;
}
