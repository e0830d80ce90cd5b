import { type Json, textOf } from "../base/json.ts";
import type { Place } from "../base/problem.ts";
import type { Column, Row } from "../base/row.ts";
import type { Header } from "./csv/header.ts";
import type { TableText } from "./source.ts";

/** How a text table was read, which is how it is written. */
export interface TextLayout {
  readonly text: TableText;
  /** The header of CSV, or else the kind of JSON. */
  readonly format: Header | "array" | "lines";
}

export interface TableFile extends Place {
  readonly dialect: Column["dialect"];
  /** Absent for a workbook, and for rows in a rondo. */
  readonly layout?: TextLayout;
}

/** A table that has been checked whole, and has at least one row. */
export interface Table {
  /** The name for messages: the table's path, `standard input` or `--matrix key`; `+` joins appended tables, and `×` crossed ones. */
  readonly name: string;
  readonly columns: readonly Column[];
  /** The files and sheets that it was read from. Unset for a matrix's list and for crossed tables. */
  readonly files?: readonly TableFile[];
  readonly rowCount: number;
  /** A hash of the table's content. */
  readonly digest: string;
  /** Set where `--pairwise` has chosen the rows, out of those that the axes cross to. */
  readonly covers?: { readonly strength: number; readonly crossedRows: bigint; readonly isConstrained: boolean };
  /** Streams the rows from the start, in batches of bounded size. Several streams may be read, also at once. */
  rows(): AsyncIterable<readonly Row[]>;
}

interface Padded {
  readonly column: number;
  readonly value: string;
  readonly place?: Place;
}

/** A line break at either end is not a slip that hides from the eye in the file. */
export function hasOuterSpaces(cell: string): boolean {
  return cell !== "" && /[^\S\r\n]/.test(`${cell[0]}${cell.at(-1)}`);
}

/** What one pass over a table's rows shows. */
export class TableProfile {
  rowCount = 0;
  /** How many cells have outer spaces. */
  paddedCount = 0;
  firstPadded?: Padded;
  /** For each column, how many rows fill it. */
  private readonly filled: number[] = [];
  private readonly namesWorkspace: true[] = [];

  add(rows: readonly Row[]): this {
    for (const row of rows) {
      if (row.sparse) for (const [column, cell] of row.sparse) this.addCell(cell, column, row);
      else for (let column = 0; column < row.cells.length; column++) this.addCell(row.cells[column], column, row);
    }
    this.rowCount += rows.length;
    return this;
  }

  columns(names: readonly string[], dialect: Column["dialect"]): Column[] {
    return names.map((name, index) => ({
      name,
      axis: 0,
      dialect,
      alwaysBlank: !this.filled[index],
      isRare: (dialect === "json" && (this.filled[index] ?? 0) * 100 <= this.rowCount) || undefined,
      namesWorkspace: this.namesWorkspace[index],
    }));
  }

  private addCell(value: Json | undefined, column: number, row: Row): void {
    if (value && (typeof value === "string" || typeof value === "object") && textOf(value).includes("<<workspace>>"))
      this.namesWorkspace[column] = true;
    const length = typeof value === "string" ? value.trim().length : Number(value !== undefined);
    this.filled[column] = (this.filled[column] ?? 0) + Math.sign(length);
    if (typeof value !== "string" || length === value.length || !hasOuterSpaces(value)) return;
    this.paddedCount++;
    this.firstPadded ??= { column, value, place: row.origins[0] };
  }
}
