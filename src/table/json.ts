import { addNew } from "../base/collections.ts";
import { badInput, type FatalError } from "../base/fatal.ts";
import { isObject, type Json, type JsonObject, member, parseJson, typeOf } from "../base/json.ts";
import { LIMITS } from "../base/limits.ts";
import type { Problem } from "../base/problem.ts";
import type { Row } from "../base/row.ts";
import { grouped } from "../base/words.ts";
import { whyNotJson } from "../language/query/json-in-text.ts";
import { emptyTable, isOversized, oversizedRow, type TextReader } from "./reader.ts";
import { linesOf, type TableText } from "./source.ts";

/** The text of one JSON row, not yet parsed. */
interface Item {
  readonly line: number;
  readonly behind?: number;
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
  private last?: Item;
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
    const behind = this.last?.line === this.rowLine ? (this.last.behind ?? 0) + 1 : undefined;
    const item = { line: this.rowLine, behind, text: this.held + end };
    if (isOversized(item.text)) throw oversizedRow({ file: this.file, line: item.line });
    this.held = "";
    this.last = item;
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

function firstLine(text: string): string {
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

function colonsIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf(":"); at >= 0; at = text.indexOf(":", at + 1)) count++;
  return count;
}

/** The keys of a valid JSON object as they are written, repeats included, and how deep it goes. */
function outline(text: string): { keys: string[]; levels: number } {
  const keys: string[] = [];
  let levels = 0;
  for (let at = 0, depth = 0, open = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') {
      open = at;
      for (at++; text[at] !== '"'; at++) if (text[at] === "\\") at++;
    } else if (char === "{" || char === "[") levels = Math.max(levels, ++depth);
    else if (char === "}" || char === "]") depth--;
    else if (char === ":" && depth === 1) keys.push(text.slice(open, at));
  }
  return { keys, levels };
}

/** What `JSON.parse` lets through in the text of an object, in which it found `keyCount` keys. */
function shapeProblem(text: string, keyCount: number): Problem | undefined {
  if (text.length < LIMITS.jsonDepth * 2 && colonsIn(text) === keyCount) return undefined;
  const { keys, levels } = outline(text);
  if (levels > LIMITS.jsonDepth) {
    return { message: `the row is nested deeper than the limit of ${grouped(LIMITS.jsonDepth)} levels` };
  }
  if (keys.length === keyCount) return undefined;
  const seen = new Set<string>();
  const repeated = keys.map((key): string => JSON.parse(key)).find((key) => !addNew(seen, key));
  return { message: `duplicate column "${repeated}"`, hint: "rename or remove one of them" };
}

function badRow(file: string, { line, text }: Item, problem: Problem): FatalError {
  return badInput({ ...problem, place: { file, line, excerpt: firstLine(text) } });
}

function hintFor({ text }: Item): string {
  if (/^\s*\[\s*(?:\{|$)/.test(text)) return "JSON Lines has one object on each line; name an array of objects .json";
  return 'each row is one object, as in {"city": "Oslo"}; in JSON Lines it takes exactly one line';
}

function parseRow(file: string, item: Item, parse: (text: string) => Json): JsonObject {
  let value: Json;
  try {
    value = parse(item.text);
  } catch {
    // The parser's own message would quote the row, which may hold a secret.
    const reason = `within it, ${whyNotJson(item.text)}`;
    throw badRow(file, item, { message: `the row is not valid JSON: ${reason}`, hint: hintFor(item) });
  }
  if (isObject(value)) return value;
  throw badRow(file, item, { message: `the row is a JSON ${typeOf(value)}, not an object`, hint: hintFor(item) });
}

/** A row that lacks more keys is sparse. Rows that each have keys of their own would otherwise cost rows times keys. */
const MOST_GAPS = 100;

/** Reads a JSON array or JSON Lines, given the function that cuts the text into rows. */
export function jsonReader(text: TableText, itemsOf: (text: TableText) => AsyncIterable<Item[]>): TextReader {
  const { file } = text;
  const indexes = new Map<string, number>();
  const names: string[] = [];
  let checked = false;
  const rowOf = (item: Item, number: number): Row => {
    // Keeping digits is slow, and the pass that only checks has no use for them.
    const values = parseRow(file, item, checked ? parseJson : JSON.parse);
    const keys = Object.keys(values);
    if (!checked) {
      const problem = shapeProblem(item.text, keys.length);
      if (problem) throw badRow(file, item, problem);
      for (const key of keys) if (!indexes.has(key)) indexes.set(key, names.push(key) - 1);
    }
    const origins = [{ file, line: item.line, behind: item.behind }];
    if (names.length - keys.length <= MOST_GAPS)
      return { number, cells: names.map((name) => member(values, name)), origins };
    const present = keys.map((key) => [indexes.get(key) as number, values[key] as Json] as const);
    return {
      number,
      origins,
      sparse: new Map(present.sort(([left], [right]) => left - right)),
      get cells(): Row["cells"] {
        return names.map((name) => member(values, name));
      },
    };
  };
  return {
    dialect: "json",
    names: (): string[] => names,
    async *rows(): AsyncGenerator<Row[]> {
      let number = 0;
      for await (const items of itemsOf(text)) yield items.map((item) => rowOf(item, ++number));
      if (number === 0) throw emptyTable(file);
      checked = true;
    },
  };
}
