import type { Notify } from "../../model/event.ts";
import { badInput } from "../../model/fatal.ts";
import type { Row } from "../../model/row.ts";
import { counted, listed } from "../../model/words.ts";
import { headerWithoutRows } from "../header.ts";
import type { TableOptions, TableReader } from "../reader.ts";
import type { TableSource } from "../source.ts";
import { columnLetters } from "./address.ts";
import { Archive } from "./archive.ts";
import { type Grid, readGrid } from "./grid.ts";
import { findSheetHeader, placeOfRow, type SheetHeader, unusableCell } from "./header.ts";
import type { SheetRow } from "./merges.ts";
import { hasContent } from "./values.ts";
import { chooseSheet, readWorkbook } from "./workbook.ts";

function checkCells(row: SheetRow, header: SheetHeader, grid: Grid): void {
  for (let column = 0; column < row.cells.length; column++) {
    const cell = row.cells[column] ?? "";
    if (typeof cell !== "string") throw unusableCell(grid, row.line, column, cell);
    if (header.names[column] || !hasContent(cell)) continue;
    const letters = columnLetters(column);
    throw badInput({
      message: `cell ${letters}${row.line} holds a value, but column ${letters} has no name in the header on row ${header.place.line}`,
      place: placeOfRow(grid, row),
      hint: "name the column or remove it",
    });
  }
}

/** Whether the row is one cell, merged across all of several columns, as the heading of a section is. */
function isSectionHeading({ merges }: SheetRow, columns: readonly number[]): boolean {
  const [first = 0, last = 0] = [columns[0], columns.at(-1)];
  return first < last && merges.some(({ left, right }) => left <= first && last <= right);
}

/** Says where merged cells make the rows differ from those of the sheet's CSV. */
function noteMerges(file: string, headings: readonly number[], filled: readonly number[], notify: Notify): void {
  const note = ([line]: readonly number[], message: string): void => {
    if (line !== undefined) notify("note", { message, place: { file, line } });
  };
  note(headings, `skipped ${counted(headings.length, "row")} merged across the whole table, as a heading is`);
  note(filled, `${counted(filled.length, "row takes", "rows take")} a value from a merged cell that starts above`);
}

async function* rowsUnder(header: SheetHeader, grid: Grid, notify: Notify): AsyncGenerator<Row[]> {
  const { file } = grid;
  const columns = header.names.flatMap((name, column) => (name === "" ? [] : [column]));
  const headings: number[] = [];
  const filled: number[] = [];
  let number = 0;
  for await (const batch of grid.rows()) {
    const rows: Row[] = [];
    for (const row of batch) {
      const { line, cells, merges } = row;
      if (line <= header.place.line) continue;
      if (isSectionHeading(row, columns)) {
        headings.push(line);
        continue;
      }
      checkCells(row, header, grid);
      if (merges.some(({ top }) => top < line)) filled.push(line);
      const named = columns.map((column) => (cells[column] ?? "") as string);
      rows.push({ number: ++number, cells: named, origins: [{ file, line }] });
    }
    yield rows;
  }
  noteMerges(file, headings, filled, notify);
  if (number === 0) throw headerWithoutRows(header.place);
}

/**
 * Reads one sheet of an .xlsx workbook, with yauzl, saxen and numfmt. Libraries for whole workbooks give a cell's looks
 * in place of its value, or hide its format and its errors.
 */
export async function sheetReader(source: TableSource, options: TableOptions): Promise<TableReader> {
  const { wanted, notify, signal } = options;
  const archive = await Archive.open(source, signal);
  const book = await readWorkbook(archive);
  const sheet = chooseSheet(book, source.name, options.sheet);
  const others = book.sheets.filter((other) => other.isVisible && other !== sheet).map(({ name }) => `"${name}"`);
  if (options.sheet === undefined && others.length > 0) {
    notify("note", {
      message: `only the sheet "${sheet.name}" is read, and not ${listed(others, "or")}`,
      place: { file: source.name },
      hint: "choose one with --sheet, or with sheet under data",
    });
  }
  const grid = await readGrid(archive, book, sheet, signal);
  return gridReader(grid, await findSheetHeader(grid, wanted, notify), notify);
}

/** The reader is made apart from `sheetReader`, so that it does not keep the archive in memory. */
function gridReader(grid: Grid, header: SheetHeader, notify: Notify): TableReader {
  let passes = 0;
  return {
    dialect: "sheet",
    names: (): string[] => header.names.filter(hasContent),
    rows: (): AsyncIterable<Row[]> => rowsUnder(header, grid, passes++ === 0 ? notify : (): void => {}),
    digest: (): string => grid.digest,
  };
}
