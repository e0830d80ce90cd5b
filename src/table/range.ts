import type { Place } from "../model/problem.ts";
import { inBatches } from "./list.ts";
import type { Table } from "./table.ts";

/** Numbers as whole multiples of their last decimal place, so that no step is rounded. */
export interface NumberRange {
  readonly from: bigint;
  readonly step: bigint;
  readonly count: number;
  readonly decimals: number;
}

function spelled(units: bigint, decimals: number): string {
  const digits = String(units < 0n ? -units : units).padStart(decimals + 1, "0");
  const point = digits.length - decimals;
  return `${units < 0n ? "-" : ""}${digits.slice(0, point)}${decimals > 0 ? "." : ""}${digits.slice(point)}`;
}

/** A one-column table of numbers, which are made as they are needed. */
export function rangeTable(name: string, key: string, range: NumberRange, place: Place): Table {
  const { from, step, count, decimals } = range;
  const origins = [place];
  return {
    name,
    columns: [{ name: key, axis: 0, dialect: "text", alwaysBlank: false }],
    rowCount: count,
    digest: Bun.hash([key, from, step, count, decimals].join()).toString(16),
    rows: () =>
      inBatches(count, (index) => ({
        number: index + 1,
        cells: [spelled(from + step * BigInt(index), decimals)],
        origins,
      })),
  };
}
