import { badInput, type FatalError } from "../model/fatal.ts";
import { formatBytes, LIMITS } from "../model/limits.ts";
import type { Place } from "../model/problem.ts";
import type { Column, Row } from "../model/row.ts";
import { reasonOf } from "../system/errno.ts";

/** What each format makes of a table's file. */
export interface TableReader {
  readonly dialect: Column["dialect"];
  /** Complete once every row has been read, since a JSON row may bring new keys. */
  names(): readonly string[];
  /** The first pass checks, and throws at the first mistake. Only the rows of later passes are fit to play. */
  rows(): AsyncIterable<readonly Row[]>;
  /** A hash of its content, once every row has been read. */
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
