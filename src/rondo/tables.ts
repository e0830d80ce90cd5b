import type { Notify } from "../model/event.ts";
import { badInput, FatalError } from "../model/fatal.ts";
import { listed, nearest } from "../model/words.ts";
import { crossTables } from "../table/cross.ts";
import { listTable, matrixAxis } from "../table/list.ts";
import { openTable } from "../table/open.ts";
import type { Table } from "../table/table.ts";
import type { KeyLayers } from "../template/keys.ts";
import type { KeyUsage } from "./analysis/key-usage.ts";
import type { Plan } from "./plan.ts";

export interface DataOptions {
  readonly data: readonly string[];
  readonly matrix: readonly string[];
  readonly encoding?: string;
  readonly delimiter?: string;
  readonly notify: Notify;
  readonly signal?: AbortSignal;
}

/** The rondo's tables and the command line's, checked and crossed. `wanted` are the keys that the rondo reads. */
export async function openTables(
  plan: Plan,
  options: DataOptions,
  wanted: () => readonly string[],
): Promise<Table | undefined> {
  const own = options.data.length > 0 ? undefined : plan.data;
  const tables = own && "rows" in own ? [listTable(plan.file, own.rows)] : [];
  for (const file of own && "file" in own ? [own.file] : options.data) {
    try {
      tables.push(await openTable(file, { ...options, wanted: wanted() }));
    } catch (error) {
      throw plan.secrets.length > 0 && error instanceof FatalError ? withoutExcerpts(error) : error;
    }
  }
  tables.push(...options.matrix.map(matrixAxis));
  return tables.length > 0 ? crossTables(tables) : undefined;
}

/** The secrets in a table that cannot be read cannot be masked either. */
function withoutExcerpts({ exitCode, problems }: FatalError): FatalError {
  return new FatalError(
    exitCode,
    problems.map((problem) => ({ ...problem, place: problem.place && { ...problem.place, excerpt: undefined } })),
  );
}

/** Refuses a table that makes no difference, and warns of names that look like misspelled keys. */
export function checkUse(plan: Plan, { table, overrides, defaults }: KeyLayers, usage: KeyUsage, notify: Notify): void {
  const atDefault = [...usage.asked].filter(
    (name) => defaults.has(name) && !overrides.has(name) && table.indexOf(name) === undefined,
  );
  const unused = table.columns.filter(({ name }, index) => !usage.usedColumns.has(index) && !overrides.has(name));
  const strays = [
    ...unused.map(({ name }) => ({ name, what: `the column "${name}" of ${table.tableName}` })),
    ...[...overrides.keys()].filter((name) => !usage.asked.has(name)).map((name) => ({ name, what: `-e ${name}` })),
  ];
  // A JSON row that misspells a key leaves that cell blank, which switches its check off.
  const keysOfRows = table.columns
    .filter(({ dialect }, index) => dialect === "json" && usage.usedColumns.has(index))
    .map(({ name }) => name);
  for (const { name, what } of strays) {
    const near = nearest(name, [...atDefault, ...keysOfRows]);
    const left = near && atDefault.includes(near) ? "is left at its default" : "is blank where a row lacks it";
    if (near)
      notify("warning", {
        message: `${what} is not used, and the key "${near}" ${left}`,
        hint: `did you mean "${near}"?`,
      });
  }
  if (table.columns.length === 0 || usage.usedColumns.size > 0) return;
  const names = table.columns.map(({ name }) => name);
  throw badInput({
    message: `${plan.file} uses no column of ${table.tableName}, so every row would test the same thing`,
    hint: `the columns are ${listed(names)}; use one as <<${names[0]}>>, in a step that plays and with no -e over it`,
  });
}
