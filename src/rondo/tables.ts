import type { Notify } from "../model/event.ts";
import { FatalError } from "../model/fatal.ts";
import { looseName } from "../model/words.ts";
import { listTable, matrixAxis, valueTable } from "../table/list.ts";
import { openTable } from "../table/open.ts";
import { rangeTable } from "../table/range.ts";
import type { Table } from "../table/table.ts";
import type { AxisPlan, Plan } from "./plan.ts";

export interface DataOptions {
  readonly data: readonly string[];
  readonly matrix: readonly string[];
  readonly encoding?: string;
  readonly delimiter?: string;
  readonly notify: Notify;
  readonly signal?: AbortSignal;
}

function axisTable(axis: AxisPlan): Table {
  const name = `matrix.${axis.key}`;
  return "range" in axis ? rangeTable(name, axis.key, axis.range, axis.place) : valueTable(name, axis.key, axis.values);
}

/** A `--matrix` takes the place of the rondo's axis of that name, and the others follow. */
function matrixAxes({ matrix }: Plan, flags: readonly string[]): Table[] {
  const given = flags.map(matrixAxis);
  const own = matrix.map((axis) => {
    const index = given.findIndex(({ columns }) => looseName(columns[0]?.name ?? "") === looseName(axis.key));
    return index < 0 ? axisTable(axis) : (given.splice(index, 1)[0] as Table);
  });
  return [...own, ...given];
}

/** The rondo's tables and axes and the command line's, checked. `wanted` are the keys that the rondo reads. */
export async function openAxes(plan: Plan, options: DataOptions, wanted: () => readonly string[]): Promise<Table[]> {
  const own = options.data.length > 0 ? undefined : plan.data;
  const tables = own && "rows" in own ? [listTable(plan.file, own.rows)] : [];
  for (const file of own && "file" in own ? [own.file] : options.data) {
    try {
      tables.push(await openTable(file, { ...options, wanted: wanted() }));
    } catch (error) {
      throw plan.secrets.length > 0 && error instanceof FatalError ? withoutExcerpts(error) : error;
    }
  }
  return [...tables, ...matrixAxes(plan, options.matrix)];
}

/** The secrets in a table that cannot be read cannot be masked either. */
function withoutExcerpts({ exitCode, problems }: FatalError): FatalError {
  return new FatalError(
    exitCode,
    problems.map((problem) => ({ ...problem, place: problem.place && { ...problem.place, excerpt: undefined } })),
  );
}
