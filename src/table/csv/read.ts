import { badInput, type FatalError } from "../../base/fatal.ts";
import { lazy } from "../../base/lazy.ts";
import { LIMITS } from "../../base/limits.ts";
import type { Place } from "../../base/problem.ts";
import type { Row } from "../../base/row.ts";
import { ANY_LINE_END } from "../../base/system/streams/lines.ts";
import { counted } from "../../base/words.ts";
import {
  checkNames,
  headerWithoutRows,
  isOversized,
  oversizedRow,
  type TableOptions,
  type TextReader,
} from "../reader.ts";
import { ENCODING_HINT, type Lines, linesFrom, linesOf, type TableText } from "../source.ts";
import { heightOf, isFilled, quoteError, type Separator, splitCells } from "./cells.ts";
import { findHeader, type Header } from "./header.ts";

interface CsvRecord {
  readonly line: number;
  /** The record's first line. */
  readonly excerpt: string;
  readonly cells: string[];
}

/** The same lines without the first `count`. */
function skipLines({ first, texts, raw }: Lines, count: number): Lines {
  if (count <= 0) return { first, texts, raw };
  if (count >= texts.length) return { first: first + texts.length, texts: [], raw: "" };
  let offset = 0;
  for (const text of texts.slice(0, count)) {
    offset += text.length;
    offset += raw.startsWith("\r\n", offset) ? 2 : 1;
  }
  return { first: first + count, texts: texts.slice(count), raw: raw.slice(offset) };
}

/** Gives the line breaks in quoted cells the form that they have in the file. */
function withLineEnds(cells: readonly string[], ends: readonly string[]): string[] {
  let next = 0;
  return cells.map((cell) => cell.replaceAll("\n", () => ends[next++] as string));
}

/** The finished records in `lines`, and the lines of a last one whose quote is still open. */
function recordsIn(lines: Lines, separator: Separator, file: string): { records: CsvRecord[]; open: Lines } {
  const { first, texts, raw } = lines;
  if (texts.length === 0) return { records: [], open: lines };
  const split = splitCells(texts, separator);
  const ends = lazy((): string[] => raw.match(ANY_LINE_END) ?? []);
  const hasCr = raw.includes("\r");
  const records: CsvRecord[] = [];
  let at = 0;
  for (let cells of split.records) {
    const excerpt = texts[at] as string;
    const quoted = excerpt.includes('"');
    const height = quoted ? heightOf(cells) : 1;
    if (height > 1) {
      if (isOversized(texts.slice(at, at + height).join("\n"))) throw oversizedRow({ file, line: first + at, excerpt });
      if (hasCr) cells = withLineEnds(cells, ends().slice(at, at + height));
    }
    // Quotes are how a row says that it is empty on purpose.
    if (quoted || cells.some(isFilled)) records.push({ line: first + at, excerpt, cells });
    at += height;
  }
  const open = skipLines(lines, at);
  if (split.fault === "stray") throw quoteError("stray", startOf(open, file));
  return { records, open };
}

function startOf({ first, texts }: Lines, file: string): Place {
  return { file, line: first, excerpt: texts[0] };
}

/** The records below the header, without the blank ones. */
export async function* recordsUnder(header: Header, text: TableText): AsyncGenerator<CsvRecord[]> {
  const { file } = text;
  const { separator } = header;
  const start = header.place.line + heightOf(header.cells);
  let open = linesFrom(start, "");
  let added = "";
  let mayClose = false;
  const resume = (lines: Lines = linesFrom(open.first, open.raw + added)): CsvRecord[] => {
    const found = recordsIn(lines, separator, file);
    [open, added, mayClose] = [found.open, "", false];
    return found.records;
  };
  const tooLong = (): boolean => open.raw.length + added.length > LIMITS.rowBytes;

  for await (const all of linesOf(text)) {
    const lines = skipLines(all, start - all.first);
    if (open.raw === "") {
      yield resume(lines);
      continue;
    }
    added += lines.raw;
    mayClose ||= lines.raw.replaceAll('""', "").includes('"');
    // An open record is tried again only once its text has doubled, which keeps a long row linear.
    if (mayClose && (added.length >= open.raw.length || tooLong())) yield resume();
    if (tooLong()) throw oversizedRow(startOf(open, file), "is a quote in this row never closed?");
  }
  if (mayClose) yield resume();
  if (open.raw !== "") throw quoteError("unclosed", startOf(open, file));
}

function wrongWidth({ line, excerpt, cells }: CsvRecord, header: Header, width: number): FatalError {
  const delimiter = JSON.stringify(header.separator.delimiter);
  const few = cells.length < width;
  return badInput({
    message: `too ${few ? "few" : "many"} cells: the row has ${cells.length}, and the header on line ${header.place.line} has ${counted(width, "column")}`,
    place: { file: header.place.file, line, excerpt },
    hint: few
      ? `cells are separated by ${delimiter}, also the empty ones`
      : `put quotes around a cell that holds ${delimiter}`,
  });
}

function unnamedColumn({ line, excerpt }: CsvRecord, header: Header, index: number): FatalError {
  return badInput({
    message: `column ${index + 1} holds a value, but has no name in the header on line ${header.place.line}`,
    place: { file: header.place.file, line, excerpt },
    hint: "name the column or remove it",
  });
}

/** Makes a function that takes each record in turn, checks it against the header and gives its named cells. */
function fitter(header: Header): (record: CsvRecord) => string[] {
  const named = header.cells.map(isFilled);
  const width = named.lastIndexOf(true) + 1;
  const allNamed = named.every(Boolean);
  let first: CsvRecord | undefined;
  return (record) => {
    const { cells } = record;
    first ??= record;
    // Empty cells past the header's end are an unnamed column if every row has them, and else a slip.
    if (first.cells.length > named.length ? cells.length !== first.cells.length : cells.length > named.length) {
      throw wrongWidth(cells.length > first.cells.length ? record : first, header, width);
    }
    if (cells.length === width && allNamed) return cells;
    const stray = cells.findIndex((cell, index) => !named[index] && isFilled(cell));
    if (cells.length < width || stray >= width) throw wrongWidth(record, header, width);
    if (stray >= 0) throw unnamedColumn(record, header, stray);
    return cells.filter((_, index) => named[index]);
  };
}

async function* rowsUnder(header: Header, text: TableText): AsyncGenerator<Row[]> {
  const { file } = text;
  const fit = fitter(header);
  let number = 0;
  for await (const records of recordsUnder(header, text)) {
    yield records.map((record) => ({ number: ++number, cells: fit(record), origins: [{ file, line: record.line }] }));
  }
  if (number === 0) throw headerWithoutRows(header.place);
}

export type CsvReader = TextReader & { readonly header: Header };

/** Reads CSV, TSV and their like. A `delimiter` among the options is the sign itself, and not its name. */
export async function csvReader(text: TableText, options: TableOptions): Promise<CsvReader> {
  const header = await findHeader(text, options);
  const { cells, place } = header;
  if (cells.some((name) => name.includes("\0")))
    throw badInput({ message: "the header holds a NUL byte", place, hint: ENCODING_HINT });
  checkNames(cells, place);
  return {
    header,
    dialect: header.delimiter === ";" ? "semicolon" : "text",
    names: (): string[] => header.cells.filter(isFilled),
    rows: (): AsyncIterable<Row[]> => rowsUnder(header, text),
  };
}
