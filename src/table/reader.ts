import { addNew } from "../base/collections.ts";
import type { Notify } from "../base/event.ts";
import { badInput, type FatalError } from "../base/fatal.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { Place } from "../base/problem.ts";
import type { Column, Row } from "../base/row.ts";
import { reasonOf } from "../base/system/errno.ts";
import { counted, looseName } from "../base/words.ts";

/** How to read a table's file. Each format takes the settings that apply to it. */
export interface TableSettings {
  readonly encoding?: string;
  readonly delimiter?: string;
}

export interface TableOptions extends TableSettings {
  readonly sheet?: string;
  /** Whether places name the sheet, as they must where others of its workbook are read too. */
  readonly showsSheet?: boolean;
  /** The keys that the rondo reads, by which a header is found under a title. */
  readonly wanted: readonly string[];
  /** The keys that have a default, and so need no column. */
  readonly optional?: readonly string[];
  /** Whether any column may hold a secret, whatever its name. */
  readonly hasSecrets?: boolean;
  readonly notify: Notify;
  readonly signal?: AbortSignal;
}

/** What each format makes of a table's file. */
export interface TableReader {
  readonly dialect: Column["dialect"];
  /** The sheet's name, as its workbook spells it. */
  readonly sheet?: string;
  /** The names of the columns are complete once every row has been read, since a JSON row may bring new keys. */
  names(): readonly string[];
  /** The first pass checks, and throws at the first mistake. Only the rows of later passes are fit to play. */
  rows(): AsyncIterable<readonly Row[]>;
  /** A hash of the table's content, once every row has been read. */
  digest(): string;
}

/** The formats that are text share one digest, that of their bytes. */
export type TextReader = Omit<TableReader, "digest">;

export function isOversized(row: string): boolean {
  // A UTF-16 unit takes at most three bytes, so ordinary rows need no counting.
  return row.length * 3 > LIMITS.rowBytes && Buffer.byteLength(row) > LIMITS.rowBytes;
}

export function oversizedRow(place: Place, hint?: string): FatalError {
  return badInput({ message: `the row is larger than the limit of ${formatBytes(LIMITS.rowBytes)}`, place, hint });
}

export function emptyTable(file: string): FatalError {
  return badInput({ message: "the table is empty: it has no rows", place: { file }, hint: "add at least one row" });
}

export function unreadable(name: string, error: unknown): FatalError {
  return badInput({ message: `cannot read the table: ${reasonOf(error)}`, place: { file: name } });
}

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
