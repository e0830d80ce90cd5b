import { badInput } from "../base/fatal.ts";
import { type JsonObject, member } from "../base/json.ts";
import type { Place } from "../base/problem.ts";
import type { Column, Row } from "../base/row.ts";
import { splitCells } from "./csv/cells.ts";
import { emptyTable } from "./reader.ts";
import { type Table, TableProfile } from "./table.ts";

export const BATCH_ROWS = 1024;

export async function* inBatches(count: number, rowAt: (index: number) => Row): AsyncGenerator<readonly Row[]> {
  for (let at = 0; at < count; at += BATCH_ROWS)
    yield Array.from({ length: Math.min(BATCH_ROWS, count - at) }, (_, offset) => rowAt(at + offset));
}

function heldTable(name: string, names: readonly string[], dialect: Column["dialect"], rows: readonly Row[]): Table {
  if (rows.length === 0) throw emptyTable(name);
  return {
    name,
    columns: new TableProfile().add(rows).columns(names, dialect),
    rowCount: rows.length,
    // Cells are wrapped because JSON would write an absent one as null.
    digest: Bun.hash(JSON.stringify([names, rows.map((row) => row.cells.map((cell) => ({ cell })))])).toString(16),
    rows: () => inBatches(rows.length, (index) => rows[index] as Row),
  };
}

/** A table of rows that are written in the rondo. */
export function listTable(name: string, rows: readonly { place: Place; values: JsonObject }[]): Table {
  const names = [...new Set(rows.flatMap(({ values }) => Object.keys(values)))];
  const numbered = rows.map(
    ({ place, values }, index): Row => ({
      number: index + 1,
      cells: names.map((column) => member(values, column)),
      origins: [place],
    }),
  );
  return { ...heldTable(name, names, "json", numbered), files: [{ file: name, dialect: "json" }] };
}

/** A one-column table of texts. */
export function valueTable(name: string, key: string, values: readonly { value: string; place: Place }[]): Table {
  const rows = values.map(({ value, place }, index): Row => ({ number: index + 1, cells: [value], origins: [place] }));
  return heldTable(name, [key], "text", rows);
}

/** The one-column table that `--matrix key=a,b` stands for. */
export function matrixAxis(argument: string): Table {
  const invalid = (cause: string, hint: string): never => {
    throw badInput({ message: `--matrix ${argument} ${cause}`, hint });
  };
  const equals = argument.indexOf("=");
  const key = argument.slice(0, Math.max(equals, 0)).trim();
  if (key === "") invalid("does not start with a key and =", "write it as in --matrix locale=en,tr");
  const list = argument.slice(equals + 1);
  if (list.trim() === "") invalid("has no values", `list them, as in --matrix ${key}=a,b`);
  const { records, fault } = splitCells([list], { delimiter: ",", spaced: true });
  if (fault) invalid("has a quote that is not closed at the end of its value", "write a quote inside quotes twice");
  if (records.length > 1) invalid("has a line break outside quotes", "separate the values with commas");

  const name = `--matrix ${key}`;
  const values = records.flat().map((value) => ({ value, place: { file: name } }));
  return valueTable(name, key, values);
}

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
