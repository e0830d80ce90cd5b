import type { Column, Row } from "../../base/row.ts";
import { crossedColumns, crossedName } from "../cross.ts";
import { inBatches } from "../list.ts";
import type { Table } from "../table.ts";
import type { Picks } from "./tuple-counts.ts";

/** The axes of a matrix, held in memory so that any of its rows can be made. */
export class HeldAxes {
  readonly sizes: readonly number[];
  readonly columns: readonly Column[];

  private constructor(
    private readonly tables: readonly Table[],
    private readonly values: readonly (readonly Row[])[],
  ) {
    this.sizes = values.map(({ length }) => length);
    this.columns = crossedColumns(tables);
  }

  static async of(tables: readonly Table[]): Promise<HeldAxes> {
    const values: Row[][] = [];
    for (const table of tables) values.push((await Array.fromAsync(table.rows())).flat());
    return new HeldAxes(tables, values);
  }

  row(picks: Picks, number = 1): Row {
    const cells: Row["cells"][number][] = [];
    const origins: Row["origins"][number][] = [];
    for (let axis = 0; axis < picks.length; axis++) {
      const part = this.values[axis]?.[picks[axis] as number] as Row;
      for (const cell of part.cells) cells.push(cell);
      for (const origin of part.origins) origins.push(origin);
    }
    return { number, cells, origins };
  }

  table(rows: readonly Picks[]): Table {
    const ofRows = rows.reduce((hash, row) => Bun.hash.wyhash(row, hash), 0n);
    return {
      name: crossedName(this.tables),
      columns: this.columns,
      rowCount: rows.length,
      digest: Bun.hash([...this.tables.map(({ digest }) => digest), ofRows].join()).toString(16),
      rows: () => inBatches(rows.length, (index) => this.row(rows[index] as Picks, index + 1)),
    };
  }

  /** The fewest rows in which every value stands. */
  everyValue(): Table {
    const length = Math.max(...this.sizes);
    return this.table(Array.from({ length }, (_, index) => Int32Array.from(this.sizes, (size) => index % size)));
  }
}
