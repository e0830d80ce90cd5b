import type { Json } from "./json.ts";
import { formatPlace, type Place, type Problem } from "./problem.ts";

export interface Column {
  readonly name: string;
  /** Which of a row's `origins` its cells come from. */
  readonly axis: number;
  /** `json` cells keep their types, and all others are text. In `semicolon` cells, `12,5` is a number. */
  readonly dialect: "text" | "semicolon" | "sheet" | "json";
  /** Whether its cell is empty, only spaces or absent in every row. */
  readonly alwaysBlank: boolean;
  /** Whether at most one in a hundred JSON rows fills it. */
  readonly isRare?: boolean;
  /** Whether a cell of it holds `<<workspace>>`. */
  readonly namesWorkspace?: boolean;
  /** The run is going to write its cells, so a file that one of them names need not exist yet. */
  readonly isUnfinished?: boolean;
}

export interface Origin extends Place {
  /**
   * Set where the row's table is appended to one in another folder, of another dialect or with other spellings. It has
   * the table's own columns, by their names in the whole.
   */
  readonly columns?: ReadonlyMap<string, Column>;
  /** How many rows of a JSON array start before it on the same line. Absent for none. */
  readonly behind?: number;
}

export interface Row {
  /** Counts from 1, after crossing. */
  readonly number: number;
  /** One for each column. Undefined where a JSON row lacks the key. */
  readonly cells: readonly (Json | undefined)[];
  /** Where a JSON row lacks many keys: the cells that it has, in order. Its `cells` are then made at each use. */
  readonly sparse?: ReadonlyMap<number, Json>;
  /** The file and line, for each crossed axis. A `--matrix` axis has no line. */
  readonly origins: readonly Origin[];
  /** Set on every row of a rondo that has the key `scenario`. */
  readonly scenario?: Scenario;
}

/** Neighbouring rows that tell one story. A row that names none is a scenario by itself. */
export interface Scenario {
  readonly name: string;
  /** Counts from 1 in its table. */
  readonly number: number;
  readonly rows: readonly Row[];
}

export function cellAt(row: Row, index: number): Json | undefined {
  return row.sparse ? row.sparse.get(index) : row.cells[index];
}

/** Each cell that a row has, with its index. */
export function presentCells(row: Row): [index: number, cell: Json][] {
  if (row.sparse) return [...row.sparse];
  return [...row.cells.entries()].filter((entry): entry is [number, Json] => entry[1] !== undefined);
}

/** Tells a row from the others in its file. */
export function keyInFile({ line, column, behind }: Omit<Origin, "file">): string {
  return `${line}:${column ?? behind ?? ""}`;
}

/** `zones.csv:3`, and for crossed tables a place in each. */
export function sourceOf({ origins }: Row): string {
  return origins.length === 1 ? formatPlace(origins[0] as Place) : origins.map(formatPlace).join(", ");
}

/** The same problem, naming the row in which it arose. */
export function withRow(problem: Problem, row: Row): Problem {
  return { ...problem, facts: [...(problem.facts ?? []), ["row", sourceOf(row)]] };
}
