import type { Notify } from "../model/event.ts";
import { FatalError } from "../model/fatal.ts";
import { crossTables } from "../table/cross.ts";
import { listTable, matrixAxis } from "../table/list.ts";
import { openTable } from "../table/open.ts";
import type { Table } from "../table/table.ts";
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
