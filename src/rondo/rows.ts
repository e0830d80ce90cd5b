import { textOf } from "../model/json.ts";
import type { RowValues } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import { sourceOf } from "../model/row.ts";
import type { Rondo } from "./rondo.ts";
import { scopeOf } from "./rondo.ts";

export type RowBatches = AsyncIterable<readonly (Row | undefined)[]> | Iterable<readonly (Row | undefined)[]>;

export function rowValues(row: Row, digest?: string): RowValues {
  return {
    number: row.number,
    digest,
    source: sourceOf(row),
    values: row.cells.map((cell) => (cell === undefined ? "" : textOf(cell))),
  };
}

export function rowLabel(rondo: Rondo, row: Row, { values }: RowValues = rowValues(row)): string {
  const { plan, suite } = rondo;
  return (
    plan.label?.renderOrSource(scopeOf(rondo, row)) ??
    suite.columns.map((column, index) => `${column}=${values[index]}`).join(", ")
  );
}

/** The cells that decide this row's servers, as one text; none where all rows have the same servers. */
export function settingLabel({ usage, suite }: Rondo, row: Row | undefined): string[] {
  const cells = [...usage.serverColumns].map((index) => `${suite.columns[index]}=${textOf(row?.cells[index] ?? "")}`);
  return cells.length > 0 ? [cells.join(", ")] : [];
}

export async function firstRow(batches: RowBatches): Promise<Row | undefined> {
  for await (const batch of batches) if (batch.length > 0) return batch[0];
  return undefined;
}
