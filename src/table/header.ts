import { addNew } from "../model/collections.ts";
import type { Notify } from "../model/event.ts";
import { badInput, type FatalError } from "../model/fatal.ts";
import type { Place } from "../model/problem.ts";
import { counted, looseName } from "../model/words.ts";

/** How far down a header is looked for, from the first line that is not blank. */
export const TOP_LINES = 30;

/** A line of a text table or a row of a sheet, with how many cells it fills. */
export interface TopLine {
  readonly place: Place & { readonly line: number };
  readonly width: number;
}

/** The wanted keys that these cells would be columns for. `wanted` holds loose names. */
export function suppliedBy(cells: readonly string[], wanted: readonly string[]): string[] {
  const names = new Set(cells.map(looseName));
  // A dotted key may reach into the JSON of a column.
  const isSupplied = (key: string): boolean =>
    names.has(key) || (key.includes(".") && isSupplied(key.slice(0, key.lastIndexOf("."))));
  return wanted.filter(isSupplied);
}

/** A lower line is the header only if it has all the wanted columns of the upper one, and more. */
export function suppliesMore(lower: readonly string[], upper: readonly string[]): boolean {
  return lower.length > upper.length && new Set(upper).isSubsetOf(new Set(lower));
}

/** Lines above the header are a title only if each fills fewer cells than it does. */
export function skipTitle(above: readonly TopLine[], header: TopLine, unit: "line" | "row", notify: Notify): void {
  const where = `${unit} ${header.place.line}`;
  const wide = above.find(({ width }) => width >= header.width);
  if (wide) {
    throw badInput({
      message: `${where} names the columns, but ${unit} ${wide.place.line} above it is too wide to be a title`,
      place: wide.place,
      hint: `make the header the first ${unit}`,
      facts: [[where, header.place.excerpt ?? ""]],
    });
  }
  if (!above[0]) return;
  const { file, line } = above[0].place;
  notify("note", {
    message: `skipped ${counted(above.length, unit)} of title above the header on ${where}`,
    place: { file, line },
  });
}

export function checkNames(cells: readonly string[], place: Place): void {
  const seen = new Set<string>();
  for (const name of cells.map((cell) => cell.trim()).filter(Boolean)) {
    if (!addNew(seen, name))
      throw badInput({ message: `duplicate column "${name}"`, place, hint: "rename or remove one of them" });
  }
}

export function headerWithoutRows(place: Place): FatalError {
  return badInput({ message: "the table has a header but no rows", place, hint: "add a row below it" });
}
