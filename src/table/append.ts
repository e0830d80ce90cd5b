import { dirname } from "node:path";
import { badInput, type FatalError } from "../base/fatal.ts";
import { formatPlace } from "../base/problem.ts";
import type { Column, Origin, Row } from "../base/row.ts";
import { listed, looseName } from "../base/words.ts";
import { ColumnIndex } from "../language/template/keys.ts";
import type { Table } from "./table.ts";

const placeOf = ({ files, name }: Table): string => (files?.[0] ? formatPlace(files[0]) : name);

/** Where each column of `first` stands in `other`. Undefined unless the two have the same columns. */
function orderIn(other: Table, { columns }: Table): number[] | undefined {
  const index = new ColumnIndex(other.name, other.columns);
  const order = [...new Set(columns.flatMap(({ name }) => index.indexOf(name) ?? []))];
  return order.length === columns.length && order.length === other.columns.length ? order : undefined;
}

/** The quoted names of the columns of `table` that `other` has too, or those that it lacks. */
function namesIn(table: Table, other: Table, areShared: boolean): string[] {
  const names = new Set(other.columns.map(({ name }) => looseName(name)));
  return table.columns.filter(({ name }) => names.has(looseName(name)) === areShared).map(({ name }) => `"${name}"`);
}

function unlike(first: Table, other: Table): FatalError {
  const [shared] = namesIn(first, other, true);
  const both = `${placeOf(first)} and ${placeOf(other)}`;
  const own = (table: Table, lacking: Table): [string, string][] => {
    const names = namesIn(table, lacking, false);
    return names.length > 0 ? [["differs", `only ${placeOf(table)} has ${listed(names)}`]] : [];
  };
  return badInput({
    message: shared
      ? `column ${shared} is in both ${both}, but their other columns differ`
      : `${first.name} matches both ${both}, which share no column`,
    facts: [...own(first, other), ...own(other, first)],
    hint: shared
      ? "tables are appended if they have the same columns, and crossed if they share none"
      : "the files of a glob are appended; to cross tables, name each",
  });
}

/** The rows of one table, fitted to the `columns` of the whole. */
async function* fitted(table: Table, first: Table, columns: readonly Column[], before: number): AsyncGenerator<Row[]> {
  const order = orderIn(table, first) as number[];
  const own = new Map(columns.map(({ name }, at) => [name, table.columns[order[at] as number] as Column]));
  const [folder, usualFolder] = [table, first].map(({ files }) => dirname(files?.[0]?.file ?? ""));
  const isUsual =
    folder === usualFolder &&
    columns.every(({ name, dialect }) => own.get(name)?.name === name && own.get(name)?.dialect === dialect);
  for await (const rows of table.rows()) {
    yield rows.map(({ number, cells, origins }) => ({
      number: before + number,
      cells: order.map((at) => cells[at]),
      origins: isUsual ? origins : [{ ...(origins[0] as Origin), columns: own }],
    }));
  }
}

function appended(tables: readonly Table[]): Table {
  const [first] = tables as [Table];
  if (tables.length === 1) return first;
  const aligned = tables.map((table) => (orderIn(table, first) as number[]).map((at) => table.columns[at] as Column));
  const columns = first.columns.map((column, at): Column => {
    const all = aligned.map((each) => each[at] as Column);
    return {
      ...column,
      // What is checked before a run must allow for rows that lack a key, which only JSON has.
      dialect: all.some(({ dialect }) => dialect === "json") ? "json" : column.dialect,
      alwaysBlank: all.every(({ alwaysBlank }) => alwaysBlank),
      namesWorkspace: all.some(({ namesWorkspace }) => namesWorkspace),
    };
  });
  return {
    name: [...new Set(tables.map(({ name }) => name))].join(" + "),
    columns,
    files: tables.flatMap(({ files = [] }) => files),
    rowCount: tables.reduce((sum, { rowCount }) => sum + rowCount, 0),
    digest: Bun.hash(tables.map(({ digest }) => digest).join("+")).toString(16),
    async *rows(): AsyncGenerator<Row[]> {
      let before = 0;
      for (const table of tables) {
        yield* fitted(table, first, columns, before);
        before += table.rowCount;
      }
    },
  };
}

export const isJson = ({ files }: Table): boolean => files?.every(({ dialect }) => dialect === "json") ?? false;

/** Gives a JSON table keys that none of its rows has. */
export function withColumns(table: Table, names: readonly string[]): Table {
  const added = names.map((name): Column => ({ name, axis: 0, dialect: "json", alwaysBlank: true }));
  const blanks = names.map(() => undefined);
  return {
    ...table,
    columns: [...table.columns, ...added],
    async *rows(): AsyncGenerator<Row[]> {
      for await (const rows of table.rows()) yield rows.map((row) => ({ ...row, cells: [...row.cells, ...blanks] }));
    },
  };
}

/** A row of JSON may lack a key, and so may all those of one file. */
function widened(table: Table, all: readonly Table[]): Table {
  if (!isJson(table)) return table;
  const wider = all.filter((other) => namesIn(table, other, false).length === 0);
  const { columns } = wider.reduce((most, other) => (other.columns.length > most.columns.length ? other : most), table);
  const index = new ColumnIndex(table.name, table.columns);
  const lacking = columns.map(({ name }) => name).filter((name) => index.indexOf(name) === undefined);
  return lacking.length > 0 && table.columns.length > 0 ? withColumns(table, lacking) : table;
}

/** Appends each table to the first that has the same columns. What is left shares no column, and can be crossed. */
export function appendAlike(tables: readonly Table[]): Table[] {
  const groups = new Map<Table, Table[]>();
  for (const table of tables.map((each) => widened(each, tables))) {
    // A stray file among those of a glob would otherwise multiply the rows.
    const isOfSameGlob = (first: Table): boolean =>
      first.name === table.name && first.files?.[0]?.file !== table.files?.[0]?.file;
    const first = groups.keys().find((other) => namesIn(other, table, true).length > 0 || isOfSameGlob(other)) ?? table;
    if (first !== table && !orderIn(table, first)) throw unlike(first, table);
    groups.getOrInsert(first, []).push(table);
  }
  return [...groups.values()].map(appended);
}
