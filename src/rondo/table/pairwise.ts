import { badInput } from "../../base/fatal.ts";
import { LIMITS } from "../../base/limits.ts";
import { ProblemError } from "../../base/problem.ts";
import type { Column, Row } from "../../base/row.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { TimeSlice } from "../../base/system/wait.ts";
import { listed } from "../../base/words.ts";
import type { Formula } from "../../language/template/formula.ts";
import { type KeyLayers, Keys } from "../../language/template/keys.ts";
import { type Binding, type Builtins, Scope } from "../../language/template/scope.ts";
import { type Clause, Constraint } from "../../table/covering/constraint.ts";
import { HeldAxes } from "../../table/covering/covering-table.ts";
import { checkCoverable, coveringRows } from "../../table/covering/search.ts";
import type { Picks } from "../../table/covering/tuple-counts.ts";
import type { Table } from "../../table/table.ts";
import { builtinsOf } from "../builtins.ts";
import type { Plan } from "../plan.ts";
import { learnRows, learnSecrets } from "../secrets.ts";
import { rowMatches, whereProblems } from "./where.ts";

const FALSE = 0;
const TRUE = 1;
/** An error counts for nothing in a row for which another condition is false, as in `n != "" && int(n) > 0`. */
const ERROR = 2;

/** Notes the columns that are read, be it by name or through a key that uses them. */
class WatchedKeys extends Keys {
  constructor(
    layers: KeyLayers,
    builtins: Builtins,
    row: Row,
    private readonly read: Set<Column>,
  ) {
    super(layers, builtins, row);
  }

  protected override cell(index: number, name: string): Binding | undefined {
    this.read.add(this.layers.table.columns[index] as Column);
    return super.cell(index, name);
  }
}

/** What one condition comes to, for every combination of the axes that it reads. */
class TruthTable implements Clause {
  readonly outcomes: Uint8Array;

  constructor(
    readonly axes: readonly number[],
    private readonly sizes: readonly number[],
    length: number,
  ) {
    this.outcomes = new Uint8Array(length);
  }

  allows(row: Picks): boolean {
    let index = 0;
    for (const axis of this.axes) index = index * (this.sizes[axis] as number) + (row[axis] as number);
    return this.outcomes[index] !== FALSE;
  }

  /** The row with that combination, and the first value of every other axis. */
  rowAt(index: number): Picks {
    const row = new Int32Array(this.sizes.length);
    this.axes.reduceRight((rest, axis) => {
      row[axis] = rest % (this.sizes[axis] as number);
      return Math.floor(rest / (this.sizes[axis] as number));
    }, index);
    return row;
  }
}

interface ConstraintInputs {
  readonly matrix: HeldAxes;
  readonly layers: KeyLayers;
  readonly builtins: Builtins;
  readonly timeSlice: TimeSlice;
}

function outcomeOf(condition: Formula, scope: Scope): number {
  try {
    return condition.holds(scope) ? TRUE : FALSE;
  } catch (error) {
    if (error instanceof ProblemError) return ERROR;
    throw error;
  }
}

/** Starts again whenever the condition turns out to read one more column. */
async function truthTableOf(
  condition: Formula,
  inputs: ConstraintInputs,
  read = new Set<Column>(),
): Promise<TruthTable> {
  const { matrix, layers, builtins, timeSlice } = inputs;
  const known = read.size;
  const axes = [...new Set([...read].map(({ axis }) => axis))].sort((a, b) => a - b);
  const length = axes.reduce((product, axis) => product * (matrix.sizes[axis] as number), 1);
  if (length > LIMITS.constrainedRows) {
    const names = listed([...read].map(({ name }) => name));
    throw badInput({
      message: `a condition of --where reads ${names}, which cross to more than the limit of ${LIMITS.constrainedRows / 1e6} million rows`,
      hint: "write it as conditions joined by &&, each of which reads fewer axes",
    });
  }
  const table = new TruthTable(axes, matrix.sizes, length);
  for (let index = 0; index < length; index++) {
    const keys = new WatchedKeys(layers, builtins, matrix.row(table.rowAt(index)), read);
    table.outcomes[index] = outcomeOf(condition, new Scope(keys));
    if (read.size > known) return truthTableOf(condition, inputs, read);
    if (timeSlice.isDue) await timeSlice.yieldTurn();
  }
  return table;
}

/** The rows that `--where` allows. Each of the conditions that it joins with `&&` crosses only its own axes. */
async function constraintOf(where: Formula, inputs: ConstraintInputs): Promise<Constraint> {
  const { matrix, layers, builtins } = inputs;
  const tables: TruthTable[] = [];
  for (const condition of where.conjuncts()) tables.push(await truthTableOf(condition, inputs));
  const constraint = new Constraint(matrix.sizes, tables);
  for (const table of tables) {
    const { outcomes, axes } = table;
    for (let index = outcomes.indexOf(ERROR); index >= 0; index = outcomes.indexOf(ERROR, index + 1)) {
      const picks = table.rowAt(index);
      if (!constraint.repair(picks, axes)) continue;
      // This throws the error that a crossed run would meet.
      const row = matrix.row(picks);
      rowMatches(where, new Scope(new Keys(layers, builtins, row)), row);
    }
  }
  return constraint;
}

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
