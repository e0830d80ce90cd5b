import type { Secrets } from "../../model/secrets.ts";
import { TimeSlice } from "../../system/wait.ts";
import { Constraint } from "../../table/covering/constraint.ts";
import { HeldAxes } from "../../table/covering/covering-table.ts";
import { checkCoverable, coveringRows } from "../../table/covering/search.ts";
import type { Table } from "../../table/table.ts";
import type { Formula } from "../../template/formula.ts";
import type { KeyLayers } from "../../template/keys.ts";
import { builtinsOf } from "../builtins.ts";
import type { Plan } from "../plan.ts";
import { learnRows, learnSecrets } from "../secrets.ts";
import { whereProblems } from "./where.ts";
import { constraintOf } from "./where-constraint.ts";

export interface Pairwise {
  /** How many axes' values must meet in some row. */
  readonly strength: number;
  readonly where?: Formula;
}

/** The rows that `--pairwise` plays of these axes. */
export async function pairwiseTable(
  plan: Plan,
  axes: readonly Table[],
  layers: KeyLayers,
  { strength, where }: Pairwise,
  { secrets, signal }: { readonly secrets: Secrets; readonly signal?: AbortSignal },
): Promise<Table> {
  const sizes = axes.map(({ rowCount }) => rowCount);
  checkCoverable(sizes, strength);
  const matrix = await HeldAxes.of(axes);
  // An error of --where shows cells, and a server may show one that --where leaves out.
  if (where) await learnRows(learnSecrets(plan, layers, secrets), matrix.everyValue());
  // Where no row can match, any rows will do: choosing among them says why, as in a crossed run.
  if (where && whereProblems(where, plan, layers).length > 0) return matrix.everyValue();
  const timeSlice = new TimeSlice(signal);
  const constraint = where
    ? await constraintOf(where, { matrix, layers, builtins: builtinsOf(plan), timeSlice })
    : new Constraint(sizes, []);
  const rows = await coveringRows(sizes, strength, constraint, timeSlice);
  if (rows.length === 0) return matrix.everyValue();
  const crossedRows = sizes.reduce((product, size) => product * BigInt(size), 1n);
  return { ...matrix.table(rows), covers: { strength, crossedRows, isConstrained: where !== undefined } };
}
