import { type Json, textOf } from "../base/json.ts";
import type { RowValues, Suite } from "../base/result.ts";
import { type Column, cellAt, presentCells, type Row, sourceOf } from "../base/row.ts";
import type { Scope } from "../language/template/scope.ts";
import type { Template } from "../language/template/template.ts";
import { fillValue } from "../language/template/value.ts";
import { columnName, type Rondo, scopeOf } from "./rondo.ts";

type RowBatches = AsyncIterable<readonly (Row | undefined)[]> | Iterable<readonly (Row | undefined)[]>;

/** A cell that its row lacks shows the default that it takes. A placeholder there stays, since it may read a credential. */
function shownCell({ layers: { defaults, table } }: Rondo, row: Row, index: number): string {
  const cell = cellAt(row, index);
  if (cell !== undefined) return textOf(cell);
  const [, value] = defaults.entries().find(([name]) => table.indexOf(name) === index) ?? [];
  return value ? textOf(fillValue(value, ({ source }) => source) ?? "") : "";
}

/** With more rare columns than these, a report that gave each row all of them would grow by rows times keys. */
const MOST_RARE = 100;
const OTHER_KEYS = "(other keys)";

/** What reports show of a table. Of the columns that are `read`, and those that give a row its name, none is gathered. */
export function shownTable(
  all: readonly Column[],
  read: ReadonlySet<number>,
  named: readonly number[] | undefined,
): Pick<Suite, "columns" | "nameColumns"> & Pick<Rondo, "shownColumns"> {
  const kept = read.union(new Set(named));
  const shown = [...all.keys()].filter((index) => !all[index]?.isRare || kept.has(index));
  if (all.length - shown.length <= MOST_RARE) return { columns: all.map(({ name }) => name), nameColumns: named };
  return {
    columns: [...shown.map((index) => (all[index] as Column).name), OTHER_KEYS],
    nameColumns: named?.map((index) => shown.indexOf(index)),
    shownColumns: new Set(shown),
  };
}

/** One text for each of the suite's columns. */
function valuesOf(rondo: Rondo, row: Row): string[] {
  const { shownColumns } = rondo;
  if (!shownColumns) return row.cells.map((_, index) => shownCell(rondo, row, index));
  const others = presentCells(row).flatMap(([index]) => (shownColumns.has(index) ? [] : index));
  return [...Array.from(shownColumns, (index) => shownCell(rondo, row, index)), ownPairs(rondo, row, others)];
}

/** `column=value` pairs of a row's own cells, which hold no default. */
export function ownPairs(rondo: Rondo, row: Row | undefined, indexes: Iterable<number>): string {
  const pair = (index: number, cell: Json = ""): string => `${columnName(rondo, index)}=${textOf(cell)}`;
  return Array.from(indexes, (index) => pair(index, row && cellAt(row, index))).join(", ");
}

export function rowValues(rondo: Rondo, row: Row, digest?: string, occurrence?: number): RowValues {
  return {
    number: row.number,
    digest,
    occurrence,
    source: sourceOf(row),
    values: valuesOf(rondo, row),
  };
}

export function rowLabel(rondo: Rondo, row: Row, { values }: RowValues): string {
  const { plan, suite } = rondo;
  return (
    plan.label?.renderOrSource(scopeOf(rondo, row)) ??
    suite.columns.map((column, index) => `${column}=${values[index]}`).join(", ")
  );
}

export function rowName(rondo: Rondo, row: Row, values: RowValues): string {
  return `row ${row.number}: ${rowLabel(rondo, row, values)}`;
}

/** The cells that decide this row's servers, as one text; none where all rows have the same servers. */
export function settingLabel(rondo: Rondo, row: Row | undefined): string[] {
  const { serverColumns } = rondo.usage;
  return serverColumns.size > 0 ? [ownPairs(rondo, row, serverColumns)] : [];
}

export async function firstRow(batches: RowBatches): Promise<Row | undefined> {
  for await (const batch of batches) if (batch.length > 0) return batch[0];
  return undefined;
}

/** What `xfail` or `scenario` says of a row. Empty where it is blank, as JSON's null and false are too. */
export function rowMark(template: Template, scope: Scope): string {
  const value = template.bind(scope)?.value ?? false;
  return value === false ? "" : textOf(value).trim();
}

/** Dashes, brackets and the like, which say nothing alone and change nothing around a word. */
const FILLER = /[\s\p{Pd}\p{Ps}\p{Pe}\p{Cf}−_.,/\\<>"'?~]/gu;
/** No and nothing, as people, spreadsheet programs in several languages, and data libraries write them. */
const NOTHING = new Set(
  `n no nope nein non nej nee f false falsch faux falso falskt onwaar off ☐ ∅
  none nothing nil null undefined blank empty na nan nat notapplicable nobug #na #nv #nd #nb`.split(/\s+/),
);
/** A zero in any format, or a formula's error such as #REF! or #DIV/0!. */
const ZERO_OR_ERROR = /^\+?0*%?$|^#[a-z]+0?!$|^#name$/;

/** Whether a mark only says that there is none. In doubt it does, since a mark excuses a failure. */
export function saysNone(mark: string): boolean {
  const word = mark.toLowerCase().replace(FILLER, "");
  return NOTHING.has(word) || ZERO_OR_ERROR.test(word);
}
