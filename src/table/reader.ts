import type { Notify } from "../model/event.ts";
import { badInput, type FatalError } from "../model/fatal.ts";
import { formatBytes, LIMITS } from "../model/limits.ts";
import type { Place } from "../model/problem.ts";
import type { Column, Row } from "../model/row.ts";
import { reasonOf } from "../system/errno.ts";

/** How to read a table's file. Each format takes the settings that apply to it. */
export interface TableSettings {
  readonly sheet?: string;
  readonly encoding?: string;
  readonly delimiter?: string;
}

export interface TableOptions extends TableSettings {
  /** The keys that the rondo reads, by which a header is found under a title. */
  readonly wanted: readonly string[];
  /** Whether any column may hold a secret, whatever its name. */
  readonly hasSecrets?: boolean;
  readonly notify: Notify;
  readonly signal?: AbortSignal;
}

/** What each format makes of a table's file. */
export interface TableReader {
  readonly dialect: Column["dialect"];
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
