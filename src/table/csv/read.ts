import { badInput, type FatalError } from "../../model/fatal.ts";
import type { Row } from "../../model/row.ts";
import { counted } from "../../model/words.ts";
import { ENCODING_HINT } from "../encoding.ts";
import { checkNames, headerWithoutRows } from "../header.ts";
import type { TableOptions, TextReader } from "../reader.ts";
import type { TableText } from "../text.ts";
import { heightOf, isFilled } from "./cells.ts";
import { findHeader, type Header } from "./header.ts";
import { type CsvRecord, recordsOf } from "./records.ts";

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
  for await (const records of recordsOf(text, header.separator, header.place.line + heightOf(header.cells))) {
    yield records.map((record) => ({ number: ++number, cells: fit(record), origins: [{ file, line: record.line }] }));
  }
  if (number === 0) throw headerWithoutRows(header.place);
}

/** Reads CSV, TSV and their like. A `delimiter` among the options is the sign itself, and not its name. */
export async function csvReader(text: TableText, options: TableOptions): Promise<TextReader> {
  const header = await findHeader(text, options);
  const { cells, place } = header;
  if (cells.some((name) => name.includes("\0")))
    throw badInput({ message: "the header holds a NUL byte", place, hint: ENCODING_HINT });
  checkNames(cells, place);
  return {
    dialect: header.delimiter === ";" ? "semicolon" : "text",
    names: (): string[] => header.cells.filter(isFilled),
    rows: (): AsyncIterable<Row[]> => rowsUnder(header, text),
  };
}
