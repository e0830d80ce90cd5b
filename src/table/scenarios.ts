import { badInput } from "../model/fatal.ts";
import { LIMITS } from "../model/limits.ts";
import type { Row, Scenario } from "../model/row.ts";
import { grouped } from "../model/words.ts";
import { crossedColumns, crossTables } from "./cross.ts";
import type { Table } from "./table.ts";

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

/** `period` is the number of rows after which the other axes move on, which no scenario outlasts. */
async function* inScenarios(table: Table, nameOf: (row: Row) => string, period: number): AsyncGenerator<Row[]> {
  let scenario: Scenario & { readonly rows: Row[] } = { name: "", number: 0, rows: [] };
  for await (const rows of table.rows()) {
    const finished: Row[] = [];
    for (const row of rows) {
      const name = nameOf(row);
      if (name === "" || name !== scenario.name || (row.number - 1) % period === 0) {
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
  return { ...table, rows: () => inScenarios(table, nameOf, period) };
}

/** The rows of a batch, one list for each scenario. */
export function byScenario<R extends Row | undefined>(rows: readonly R[]): R[][] {
  return [...Map.groupBy(rows, (row) => row?.scenario ?? row).values()];
}
