import type { Notify } from "../../model/event.ts";
import { badInput, type FatalError } from "../../model/fatal.ts";
import type { Place } from "../../model/problem.ts";
import { looseName } from "../../model/words.ts";
import { checkNames, skipTitle, suppliedBy, suppliesMore, TOP_LINES } from "../header.ts";
import { columnLetters } from "./address.ts";
import type { Grid } from "./grid.ts";
import type { SheetRow } from "./merges.ts";
import { hasContent, type SheetCell, type Unusable } from "./values.ts";

export interface SheetHeader {
  /** The place of the header's last row. */
  readonly place: Place & { readonly line: number };
  /** From column A on. A column with no name has empty text. */
  readonly names: readonly string[];
}

const textIn = (cell: SheetCell): string => (typeof cell === "string" ? cell : "");

export function placeOfRow({ file }: Grid, { line, cells }: SheetRow): SheetHeader["place"] {
  return { file, line, excerpt: cells.map(textIn).join(" | ") };
}

export function unusableCell(grid: Grid, line: number, column: number, { cause, hint }: Unusable): FatalError {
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

export async function findSheetHeader(grid: Grid, wanted: readonly string[], notify: Notify): Promise<SheetHeader> {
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
