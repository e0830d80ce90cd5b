import { badInput, type FatalError } from "../../model/fatal.ts";
import { LIMITS } from "../../model/limits.ts";
import { linesOf } from "../lines.ts";
import { isOversized, oversizedRow } from "../reader.ts";
import type { TableText } from "../text.ts";

/** The text of one JSON row, not yet parsed. */
export interface Item {
  readonly line: number;
  readonly text: string;
}

export async function* lineItems(text: TableText): AsyncGenerator<Item[]> {
  for await (const { first, texts } of linesOf(text)) {
    yield texts.map((text, index) => ({ line: first + index, text })).filter((item) => item.text.trim() !== "");
  }
}

const [TAB, LF, CR, SPACE, QUOTE, COMMA, BACKSLASH] = [9, 10, 13, 32, 34, 44, 92];
const [OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [91, 93, 123, 125];

/** What may come next between the rows of an array. */
const EXPECTED = {
  start: { wanted: '"["', hint: "a .json table is an array of objects; with one object on each line, name it .jsonl" },
  first: { wanted: "an object", hint: 'each row is an object, as in {"city": "Oslo"}' },
  row: { wanted: "an object", hint: "each row is an object, and no comma follows the last one" },
  comma: { wanted: '"," or "]"', hint: "put a comma between rows" },
  nothing: { wanted: "nothing after the array", hint: "put all the rows in one array" },
} as const;

/** Finds where each object of an array starts and ends, so that the array is never held whole. */
class ArrayScanner {
  private expected: keyof typeof EXPECTED = "start";
  private line = 1;
  private previous = 0;
  private depth = 0;
  private inString = false;
  private escaped = false;
  private rowLine = 1;
  /** The part of the current row that earlier pieces held. */
  private held = "";

  constructor(private readonly file: string) {}

  /** Adds the rows that end in this piece to `items`. */
  scan(piece: string, items: Item[]): void {
    let start = 0;
    for (let at = 0; at < piece.length; at++) {
      const code = piece.charCodeAt(at);
      if (code === CR || (code === LF && this.previous !== CR)) this.line++;
      this.previous = code;
      if (this.depth > 0) {
        if (this.endsRow(code)) items.push(this.take(piece.slice(start, at + 1)));
      } else if (code !== SPACE && code !== LF && code !== CR && code !== TAB) {
        if (!this.accepts(code)) throw this.unexpected(piece.slice(at));
        start = at;
      }
    }
    if (this.depth > 0) this.held += piece.slice(start);
    if (this.held.length > LIMITS.rowBytes) throw oversizedRow({ file: this.file, line: this.rowLine });
  }

  /** Checks that the array was closed. */
  end(): void {
    if (this.expected === "nothing" || this.expected === "start") return;
    const inRow = this.depth > 0;
    throw badInput({
      message: `the table ends before ${inRow ? "this row" : "its array"} is closed`,
      place: { file: this.file, line: this.rowLine, excerpt: inRow ? firstLine(this.held) : undefined },
      hint: "is the file cut off, or a bracket missing?",
    });
  }

  private endsRow(code: number): boolean {
    if (this.inString) {
      // No string may hold a line break. Ending the row there has the parser name the open quote's row.
      if (code === LF || code === CR) this.depth = 0;
      this.inString = this.escaped || code !== QUOTE;
      this.escaped = !this.escaped && code === BACKSLASH;
    } else if (code === QUOTE) this.inString = true;
    else if (code === OPEN_OBJECT || code === OPEN_LIST) this.depth++;
    else if (code === CLOSE_OBJECT || code === CLOSE_LIST) this.depth--;
    return this.depth === 0;
  }

  private accepts(code: number): boolean {
    const { expected } = this;
    if (code === OPEN_LIST && expected === "start") this.expected = "first";
    else if (code === COMMA && expected === "comma") this.expected = "row";
    else if (code === CLOSE_LIST && (expected === "first" || expected === "comma")) this.expected = "nothing";
    else if (code === OPEN_OBJECT && (expected === "first" || expected === "row")) {
      this.expected = "comma";
      this.depth = 1;
      this.rowLine = this.line;
    } else return false;
    return true;
  }

  private take(end: string): Item {
    const item = { line: this.rowLine, text: this.held + end };
    if (isOversized(item.text)) throw oversizedRow({ file: this.file, line: item.line });
    this.held = "";
    return item;
  }

  private unexpected(rest: string): FatalError {
    const { wanted, hint } = EXPECTED[this.expected];
    const [found] = rest;
    return badInput({
      message: `the table is not a JSON array of objects: expected ${wanted}, found ${JSON.stringify(found)}`,
      place: { file: this.file, line: this.line, excerpt: firstLine(rest) },
      hint,
    });
  }
}

export function firstLine(text: string): string {
  return text.split(/[\r\n]/, 1)[0] as string;
}

export async function* arrayItems(text: TableText): AsyncGenerator<Item[]> {
  const scanner = new ArrayScanner(text.file);
  for await (const piece of text.pieces()) {
    const items: Item[] = [];
    try {
      scanner.scan(piece, items);
    } finally {
      // A broken row throws the scanner off, so the rows before its error get to fail first.
      yield items;
    }
  }
  scanner.end();
}
