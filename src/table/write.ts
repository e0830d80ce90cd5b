// Writes cells into a table's file. The rest of the text is copied, since a parser's round trip would respell it.

import { statSync } from "node:fs";
import iconv from "iconv-lite";
import { badInput } from "../base/fatal.ts";
import { type Json, textOf } from "../base/json.ts";
import { afterSpace, endOfString, jsonExtent } from "../base/json-scanner.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { Problem } from "../base/problem.ts";
import { keyInFile } from "../base/row.ts";
import { AtomicFile } from "../base/system/files/atomic-file.ts";
import { withFileLock } from "../base/system/files/file-lock.ts";
import { ANY_LINE_END } from "../base/system/streams/lines.ts";
import { unicodeEscape } from "../base/words.ts";
import { afterQuoted, FORMULA, heightOf, type Separator } from "./csv/cells.ts";
import type { Header } from "./csv/header.ts";
import { recordsUnder } from "./csv/read.ts";
import { arrayItems, lineItems } from "./json.ts";
import { isOversized, oversizedRow } from "./reader.ts";
import { decoderFor, type TableText, tableChanged } from "./source.ts";
import type { TextLayout } from "./table.ts";

/** The new cells of one row, by column. */
export type NewCells = ReadonlyMap<string, Json>;
/** Those of a file, by `keyInFile`. */
export type NewRows = ReadonlyMap<string, NewCells>;

type Span = readonly [start: number, end: number];

/** Where each cell of a record stands, with its quotes. */
function cellSpans(record: string, { delimiter, spaced }: Separator): Span[] {
  const spans: Span[] = [];
  for (let start = 0; delimiter !== undefined; ) {
    const end = record.indexOf(delimiter, record[start] === '"' ? afterQuoted(record, start) : start);
    spans.push([start, end < 0 ? record.length : end]);
    if (end < 0) return spans;
    start = end + delimiter.length + (spaced && record[end + delimiter.length] === " " ? 1 : 0);
  }
  return [[0, record.length]];
}

/** Quotes keep a blank cell's row from being skipped, and a formula behind another separator from starting a cell. */
const NEEDS_QUOTES = /["\r\n]|^\s|\s$|^$|[,;\t|]\s*[=+\-@＝＋－＠]/;

function csvRow(record: string, cells: NewCells, { cells: names, separator }: Header): string {
  const { delimiter = "", spaced } = separator;
  return cellSpans(record, separator).reduceRight((row, [start, end], index) => {
    const value = cells.get(names[index] ?? "");
    if (value === undefined) return row;
    const text = textOf(value);
    const isQuoted =
      row[start] === '"' || NEEDS_QUOTES.test(text) || [...delimiter].some((sign) => text.includes(sign));
    const space = spaced && index > 0 && row[start - 1] !== " " ? " " : "";
    return row.slice(0, start) + space + (isQuoted ? `"${text.replaceAll('"', '""')}"` : text) + row.slice(end);
  }, record);
}

/** A key that the row lacks goes last, spaced as the one before it. */
function jsonRow(row: string, cells: NewCells, spell: (value: Json) => string): string {
  const missing = new Map(cells);
  let [edited, read, end] = ["", 0, 1];
  let [comma, colon] = ["", ": "];
  for (let from = 1, key = afterSpace(row, from); row[key] === '"'; key = afterSpace(row, from)) {
    const keyEnd = endOfString(row, key);
    const start = afterSpace(row, afterSpace(row, keyEnd) + 1);
    const name: string = JSON.parse(row.slice(key, keyEnd));
    end = jsonExtent(row, start).end;
    colon = row.slice(keyEnd, start);
    comma = `,${row.slice(from, key) || (from === 1 && colon.endsWith(" ") ? " " : "")}`;
    from = afterSpace(row, end) + 1;
    if (!missing.delete(name)) continue;
    edited += row.slice(read, start) + spell(cells.get(name) as Json);
    read = end;
  }
  const added = [...missing].map(([name, value]) => spell(name) + colon + spell(value));
  return edited + row.slice(read, end) + (added.length > 0 ? comma : "") + added.join(comma || ", ") + row.slice(end);
}

/** A row as its reader gives it. `spanIn` finds it in a text, from the end of the row before it. */
interface FoundRow {
  readonly line: number;
  readonly behind?: number;
  spanIn(text: string, from: number): Span;
}

async function* jsonRowsOf(text: TableText, format: "array" | "lines"): AsyncGenerator<FoundRow[]> {
  for await (const items of (format === "array" ? arrayItems : lineItems)(text))
    yield items.map((item) => ({
      ...item,
      spanIn(whole, from) {
        const start = whole.indexOf("{", from);
        return [start, start + item.text.trim().length];
      },
    }));
}

async function* csvRowsOf(text: TableText, header: Header): AsyncGenerator<FoundRow[]> {
  const lineEnd = new RegExp(ANY_LINE_END);
  let reached = 1;
  for await (const records of recordsUnder(header, text))
    yield records.map(({ line, cells }) => ({
      line,
      spanIn(whole, from) {
        lineEnd.lastIndex = from;
        for (; reached < line; reached++) lineEnd.test(whole);
        const start = lineEnd.lastIndex;
        const last = line + heightOf(cells.map((cell) => cell.replace(ANY_LINE_END, "\n"))) - 1;
        for (; reached < last; reached++) lineEnd.test(whole);
        return [start, lineEnd.exec(whole)?.index ?? whole.length];
      },
    }));
}

const INTO_ANY_TEXT = "use a JSON table or a golden file, or change the check";

export class TableWriter {
  readonly #decoder: TextDecoder;

  constructor(private readonly table: TextLayout) {
    this.#decoder = decoderFor(table.text.encoding, "--encoding");
    if (!iconv.encodingExists(this.#decoder.encoding)) throw this.#unwritable();
  }

  /** Why no cell of this file can hold the value. */
  objection(value: Json): Problem | undefined {
    const text = textOf(value);
    if (isOversized(text))
      return {
        message: `it is larger than a row's limit of ${formatBytes(LIMITS.rowBytes)}`,
        hint: "use a golden file",
      };
    if (typeof this.table.format === "string") return undefined;
    if (FORMULA.test(text)) return { message: "a spreadsheet would run it as a formula", hint: INTO_ANY_TEXT };
    if (this.#holds(text)) return undefined;
    return { message: `it has a character that ${this.#decoder.encoding} lacks`, hint: INTO_ANY_TEXT };
  }

  /** Streams the file into a new one, which takes its place unless the file has changed since it was first read. */
  async write(rows: NewRows): Promise<void> {
    const { text, format } = this.table;
    const stamp = (): string => {
      const { ino, size, mtimeNs } = statSync(text.file, { bigint: true, throwIfNoEntry: false }) ?? {};
      return [ino, size, mtimeNs].join();
    };
    const before = stamp();
    const draft = new AtomicFile(text.file);
    const mark = this.#encode("\ufeff");
    const hasMark = this.#decoder.encoding.startsWith("utf") && mark.equals(await text.source.read(0, mark.length));
    if (hasMark) draft.writeBytes(mark);
    let size = hasMark ? mark.length : 0;
    for await (const piece of this.#edited(this.#sameBytes(size), rows)) {
      const bytes = this.#encode(piece);
      size += bytes.length;
      draft.writeBytes(bytes);
    }
    if (format === "array" && size > LIMITS.jsonArrayBytes) {
      const message = `the JSON array would grow past the limit of ${formatBytes(LIMITS.jsonArrayBytes)}`;
      throw badInput({ message, place: { file: text.file }, hint: "use JSON Lines, which has no limit" });
    }
    await withFileLock(text.file, () => {
      if (stamp() !== before) throw tableChanged(text.file);
      draft.commit();
    });
  }

  /** The text from this byte on. An old encoding may have two spellings of a character, of which it writes only one. */
  async *#sameBytes(start: number): AsyncGenerator<string> {
    const { text } = this.table;
    let position = start;
    for await (const piece of text.pieces()) {
      const bytes = this.#encode(piece);
      if (!bytes.equals(await text.source.read(position, bytes.length))) throw this.#unwritable();
      position += bytes.length;
      yield piece;
    }
  }

  async *#edited(pieces: AsyncIterable<string>, rows: NewRows): AsyncGenerator<string> {
    const { format } = this.table;
    /** What the reader has taken, and has not been given out yet. */
    let held = "";
    const text = {
      ...this.table.text,
      async *pieces(): AsyncGenerator<string> {
        for await (const piece of pieces) {
          held += piece;
          yield piece;
        }
      },
    };
    for await (const batch of typeof format === "string" ? jsonRowsOf(text, format) : csvRowsOf(text, format)) {
      let [edited, read] = ["", 0];
      for (const found of batch) {
        const [start, end] = found.spanIn(held, read);
        const cells = rows.get(keyInFile(found));
        const row = cells ? this.#row(held.slice(start, end), cells) : held.slice(start, end);
        if (isOversized(row)) throw oversizedRow({ file: text.file, line: found.line }, "use golden files");
        edited += held.slice(read, start) + row;
        read = end;
      }
      held = held.slice(read);
      yield edited;
    }
    yield held;
  }

  #row(row: string, cells: NewCells): string {
    const { format } = this.table;
    if (typeof format !== "string") return csvRow(row, cells, format);
    return jsonRow(row, cells, (value) => {
      const json = JSON.stringify(value);
      return this.#holds(json) ? json : json.replace(/[^ -~]/g, unicodeEscape);
    });
  }

  #encode(text: string): Buffer {
    return iconv.encode(text, this.#decoder.encoding);
  }

  #holds(text: string): boolean {
    try {
      // The space keeps a first U+FEFF from being taken for a byte-order mark.
      return this.#decoder.decode(this.#encode(` ${text}`)) === ` ${text}`;
    } catch {
      return false;
    }
  }

  #unwritable(): Error {
    return badInput({
      message: `the table cannot be written back as ${this.#decoder.encoding} without changing other bytes`,
      place: { file: this.table.text.file },
      hint: "save it as UTF-8",
    });
  }
}
