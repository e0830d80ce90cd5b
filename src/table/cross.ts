import { badInput } from "../base/fatal.ts";
import { textOf } from "../base/json.ts";
import { LIMITS } from "../base/limits.ts";
import type { Column, Row, Scenario } from "../base/row.ts";
import { grouped, looseName } from "../base/words.ts";
import { BATCH_ROWS } from "./list.ts";
import type { Table } from "./table.ts";

type Batches = AsyncIterable<readonly Row[]>;

/** Roughly how many bytes of an inner table may stay in memory. */
const HELD_BYTES = 16 * 2 ** 20;
const ROW_OVERHEAD = 128;
const CELL_OVERHEAD = 32;

function weightOf({ cells }: Row): number {
  return cells.reduce((sum: number, cell) => sum + CELL_OVERHEAD + textOf(cell ?? "").length, ROW_OVERHEAD);
}

/** All the rows, unless they are too much to hold. */
async function heldRows(table: Table): Promise<Row[] | undefined> {
  const held: Row[] = [];
  let weight = 0;
  for await (const rows of table.rows()) {
    for (const row of rows) {
      weight += weightOf(row);
      if (weight > HELD_BYTES) return undefined;
      held.push(row);
    }
  }
  return held;
}

async function* crossRows(outer: Batches, inner: Table): AsyncGenerator<readonly Row[]> {
  const held = await heldRows(inner);
  let number = 0;
  let batch: Row[] = [];
  for await (const lefts of outer) {
    for (const left of lefts) {
      for await (const rights of held ? [held] : inner.rows()) {
        for (const right of rights) {
          const cells = [...left.cells, ...right.cells];
          if (batch.push({ number: ++number, cells, origins: [...left.origins, ...right.origins] }) < BATCH_ROWS)
            continue;
          yield batch;
          batch = [];
        }
        // A batch must not keep several batches of a table alive, for their rows may be huge.
        if (!held && batch.length > 0) yield batch.splice(0);
      }
    }
    if (batch.length > 0) yield batch.splice(0);
  }
}

export function crossedName(tables: readonly Table[]): string {
  return tables.map((table) => table.name).join(" × ");
}

export function crossedColumns(tables: readonly Table[]): Column[] {
  const owners = new Map<string, number>();
  return tables.flatMap((table, axis) =>
    table.columns.map((column) => {
      const owner = owners.get(looseName(column.name)) ?? axis;
      if (owner !== axis) {
        throw badInput({
          message: `column "${column.name}" is in both ${tables[owner]?.name} and ${table.name}`,
          hint: "crossed tables cannot share a column, so rename or remove one",
        });
      }
      owners.set(looseName(column.name), axis);
      return { ...column, axis };
    }),
  );
}

function crossedCount(tables: readonly Table[]): number {
  const count = tables.reduce((product, table) => product * table.rowCount, 1);
  if (count <= LIMITS.matrixRows) return count;
  const sizes = tables.map((table) => grouped(table.rowCount)).join(" × ");
  throw badInput({
    message: `the matrix of ${sizes} rows is larger than the limit of ${LIMITS.matrixRows / 1e6} million rows`,
    hint: "cross fewer or smaller tables, or add --pairwise",
  });
}

/** Every combination of the tables' rows, the last table varying fastest. */
export function crossTables(tables: readonly Table[]): Table {
  const [first, ...rest] = tables;
  if (!first) throw new RangeError("there are no tables to cross");
  if (rest.length === 0) return first;
  return {
    name: crossedName(tables),
    columns: crossedColumns(tables),
    rowCount: crossedCount(tables),
    digest: Bun.hash(tables.map((table) => table.digest).join()).toString(16),
    rows: (): Batches => rest.reduce<Batches>(crossRows, first.rows()),
  };
}

/** Crosses the tables with the one at `axis` varying fastest, so that its rows stay neighbours. */
function crossedAround(tables: readonly Table[], axis: number): Table {
  const usual = crossTables(tables);
  if (axis === tables.length - 1) return usual;
  const moved = crossTables([...tables.toSpliced(axis, 1), tables[axis] as Table]);
  const start = crossedColumns(tables.slice(0, axis)).length;
  const movedBack = <T>(items: readonly T[], count: number, to: number): T[] =>
    items.slice(0, items.length - count).toSpliced(to, 0, ...items.slice(items.length - count));
  const width = tables[axis]?.columns.length ?? 0;
  return {
    ...usual,
    async *rows(): AsyncGenerator<Row[]> {
      for await (const rows of moved.rows()) {
        yield rows.map(({ number, cells, origins }) => ({
          number,
          cells: movedBack(cells, width, start),
          origins: movedBack(origins, 1, axis),
        }));
      }
    },
  };
}

/** No scenario outlasts its file or sheet, or `period`, the number of rows after which the other axes move on. */
async function* inScenarios(
  table: Table,
  nameOf: (row: Row) => string,
  period: number,
  axis = 0,
): AsyncGenerator<Row[]> {
  let scenario: Scenario & { readonly rows: Row[] } = { name: "", number: 0, rows: [] };
  for await (const rows of table.rows()) {
    const finished: Row[] = [];
    for (const row of rows) {
      const name = nameOf(row);
      const [own, first] = [row.origins[axis], scenario.rows[0]?.origins[axis]];
      const isSeam = own?.file !== first?.file || own?.sheet !== first?.sheet;
      if (name === "" || name !== scenario.name || isSeam || (row.number - 1) % period === 0) {
        for (const member of scenario.rows) finished.push(member);
        scenario = { name, number: scenario.number + 1, rows: [] };
      }
      if (scenario.rows.push({ ...row, scenario }) <= LIMITS.scenarioRows) continue;
      throw badInput({
        message: `the scenario "${name}" is longer than the limit of ${grouped(LIMITS.scenarioRows)} rows`,
        place: row.origins[0],
        hint: "without --jobs, rows play in order anyway",
      });
    }
    if (finished.length > 0) yield finished;
  }
  yield scenario.rows;
}

/**
 * The crossed tables, with each row in a scenario. No batch ends inside one. Where the table at `axis` holds the
 * scenarios, each is played once for every combination of the others.
 */
export function scenarioTable(tables: readonly Table[], axis: number | undefined, nameOf: (row: Row) => string): Table {
  const table = crossedAround(tables, axis ?? tables.length - 1);
  const period = (axis === undefined ? table : (tables[axis] as Table)).rowCount;
  return { ...table, rows: () => inScenarios(table, nameOf, period, axis) };
}

/** The rows of a batch, one list for each scenario. */
export function byScenario<R extends Row | undefined>(rows: readonly R[]): R[][] {
  return [...Map.groupBy(rows, (row) => row?.scenario ?? row).values()];
}
