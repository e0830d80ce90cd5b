import type { Notify } from "../../base/event.ts";
import { badInput, type FatalError } from "../../base/fatal.ts";
import type { Place } from "../../base/problem.ts";
import type { Row } from "../../base/row.ts";
import { quoteCommand } from "../../base/system/process/shell.ts";
import { counted, listed, looseName } from "../../base/words.ts";
import {
  checkNames,
  headerWithoutRows,
  skipTitle,
  suppliedBy,
  suppliesMore,
  type TableOptions,
  type TableReader,
  TOP_LINES,
} from "../reader.ts";
import type { TableSource } from "../source.ts";
import { Archive } from "./archive.ts";
import { columnLetters, type Grid, readGrid, type SheetRow } from "./grid.ts";
import { hasContent, type SheetCell, type Unusable } from "./values.ts";
import { chooseSheet, readWorkbook, type Sheet } from "./workbook.ts";

interface SheetHeader {
  /** The place of the header's last row. */
  readonly place: Place & { readonly line: number };
  /** From column A on. A column with no name has empty text. */
  readonly names: readonly string[];
}

const textIn = (cell: SheetCell): string => (typeof cell === "string" ? cell : "");

function placeOfRow({ file }: Grid, { line, cells }: SheetRow): SheetHeader["place"] {
  return { file, line, excerpt: cells.map(textIn).join(" | ") };
}

function unusableCell(grid: Grid, line: number, column: number, { cause, hint }: Unusable): FatalError {
  return badInput({
    message: `cell ${columnLetters(column)}${line} of the sheet "${grid.sheet}" ${cause}`,
    place: { file: grid.file, line },
    hint,
  });
}

async function topRows(grid: Grid): Promise<SheetRow[]> {
  const top: SheetRow[] = [];
  for await (const rows of grid.rows()) {
    for (const row of rows) {
      if (top[0] && row.line >= top[0].line + TOP_LINES) return top;
      top.push(row);
    }
  }
  return top;
}

/** A column is named by the lowest of the header's rows that has text there. Higher rows head groups. */
function namesIn(rows: readonly SheetRow[]): string[] {
  const width = Math.max(...rows.map(({ cells }) => cells.length));
  const nameAt = (column: number): SheetCell => rows.map(({ cells }) => cells[column]).findLast(hasContent) ?? "";
  return Array.from({ length: width }, (_, column) => textIn(nameAt(column)));
}

/** The row that names the most wanted keys, together with the rows that a heading in it is merged with. */
function headerRows(top: readonly SheetRow[], wanted: readonly string[]): SheetRow[] {
  const supplies = (...rows: SheetRow[]): string[] => suppliedBy(namesIn(rows), wanted);
  const best = top.reduce((found, row) => (suppliesMore(supplies(row), supplies(found)) ? row : found));
  const joined = top.filter(
    (row) => row === best || best.merges.some((merge) => merge.top <= row.line && row.line <= merge.bottom),
  );
  return supplies(...joined).length >= supplies(best).length ? joined : [best];
}

async function findSheetHeader(grid: Grid, wanted: readonly string[], notify: Notify): Promise<SheetHeader> {
  const top = await topRows(grid);
  if (top.length === 0) {
    throw badInput({
      message: `the sheet "${grid.sheet}" is empty`,
      place: { file: grid.file },
      hint: "add a header and at least one row, or name another sheet with --sheet",
    });
  }
  const rows = headerRows(top, [...new Set(wanted.map(looseName))]);
  for (const { line, cells } of rows) {
    for (const [column, cell] of cells.entries())
      if (typeof cell !== "string") throw unusableCell(grid, line, column, cell);
  }
  const names = namesIn(rows);
  const place = placeOfRow(grid, rows.at(-1) as SheetRow);
  const above = top.slice(0, top.indexOf(rows[0] as SheetRow));
  const title = above.map((row) => ({ place: placeOfRow(grid, row), width: row.cells.filter(hasContent).length }));
  skipTitle(title, { place, width: names.filter(hasContent).length }, "row", notify);
  checkNames(names, place);
  return { place, names };
}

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

async function* rowsUnder(
  header: SheetHeader,
  grid: Grid,
  sheet: string | undefined,
  notify: Notify,
): AsyncGenerator<Row[]> {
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
      rows.push({ number: ++number, cells: named, origins: [{ file, sheet, line }] });
    }
    yield rows;
  }
  noteMerges(file, headings, filled, notify);
  if (number === 0) throw headerWithoutRows(header.place);
}

/** The wanted keys that a sheet has columns for. */
async function suppliedIn(grid: Grid, wanted: readonly string[]): Promise<string[]> {
  const top = await topRows(grid);
  return top.length > 0 ? suppliedBy(namesIn(headerRows(top, wanted)), wanted) : [];
}

/** A sheet that could stand in for the one that is read has cases too, and those must not go unplayed. */
async function checkOtherSheets(
  grid: Grid,
  others: readonly Sheet[],
  gridOf: (sheet: Sheet) => Promise<Grid>,
  { wanted, optional = [], notify }: TableOptions,
): Promise<void> {
  const keys = [...new Set(wanted.map(looseName))];
  const own = await suppliedIn(grid, keys);
  const needed = new Set(own).difference(new Set(optional.map(looseName)));
  const alike: string[] = [];
  for (const sheet of others) {
    const supplied = new Set(await suppliedIn(await gridOf(sheet), keys));
    if (supplied.size > 0 && needed.isSubsetOf(supplied)) alike.push(sheet.name);
  }
  const quoted = (name: string): string => `"${name}"`;
  const place = { file: grid.file };
  if (alike.length === 0) {
    const unread = listed(
      others.map(({ name }) => quoted(name)),
      "or",
    );
    const hint = "name sheets with --sheet, or with sheet under data";
    return notify("note", { message: `only the sheet "${grid.sheet}" is read, and not ${unread}`, place, hint });
  }
  const names = own.length > 0 ? [grid.sheet, ...alike] : alike;
  const flags = quoteCommand(names.flatMap((name) => ["--sheet", name]));
  throw badInput({
    message: `the rondo's columns are in ${listed(names.map(quoted))}, but only the sheet "${grid.sheet}" would be read`,
    place,
    hint: `name the sheets to play: ${flags}, or sheet: [${names.map(quoted).join(", ")}] under data`,
  });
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
  const gridOf = (each: Sheet): Promise<Grid> => readGrid(archive, book, each, signal);
  const grid = await gridOf(sheet);
  const others = book.sheets.filter((other) => other.isVisible && other !== sheet);
  if (options.sheet === undefined && others.length > 0) await checkOtherSheets(grid, others, gridOf, options);
  return gridReader(grid, await findSheetHeader(grid, wanted, notify), options);
}

/** The reader is made apart from `sheetReader`, so that it does not keep the archive in memory. */
function gridReader(grid: Grid, header: SheetHeader, { notify, showsSheet }: TableOptions): TableReader {
  let passes = 0;
  return {
    dialect: "sheet",
    sheet: grid.sheet,
    names: (): string[] => header.names.filter(hasContent),
    rows: (): AsyncIterable<Row[]> =>
      rowsUnder(header, grid, showsSheet ? grid.sheet : undefined, passes++ === 0 ? notify : (): void => {}),
    digest: (): string => grid.digest,
  };
}
