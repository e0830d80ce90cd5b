// Which columns make a row the row that it is. Baselines and JUnit names outlive any change to the others.

import { problemsIn } from "../../base/problem.ts";
import { type KeyLayers, Keys } from "../../language/template/keys.ts";
import { templatesIn } from "../../language/template/references.ts";
import { type Binding, Scope } from "../../language/template/scope.ts";
import type { Table } from "../../table/table.ts";
import { builtinsOf } from "../builtins.ts";
import type { ActionStep, Plan, Step } from "../plan.ts";
import { AnyRowKeys } from "./any-row-keys.ts";
import { keyProblems } from "./missing-keys.ts";
import { childrenOf, namesReadIn, rootOf } from "./walk.ts";

type PartsOf = (step: ActionStep) => unknown;

export const inputsOf: PartsOf = ({ name: _name, expect: _expect, ...rest }) => rest;
export const checksOf: PartsOf = ({ expect }) => expect;

const expands = (piece: unknown): boolean => templatesIn(piece).some((template) => template.uses("expand"));

/** The pieces that read the caller's keys. Of a motif's `with`, only what reaches those parts of its steps counts. */
function piecesOf(steps: readonly Step[], partsOf: PartsOf, known = new Map<Step, unknown>()): unknown[] {
  const ofStep = (step: Step): unknown => {
    if (step.kind === "action") return partsOf(step);
    const inner = piecesOf(childrenOf(step), partsOf, known);
    if (step.kind === "block") return [step.when, inner];
    const read = new Set(namesReadIn(inner).map(rootOf));
    for (const name of read) for (const other of namesReadIn(step.keys.get(name))) read.add(rootOf(other));
    const readsAny = expands([inner, step.keys]);
    return [step.when, [...step.with].filter(([name]) => readsAny || read.has(name)).map(([, value]) => value)];
  };
  return steps.map((step) => known.getOrInsertComputed(step, ofStep));
}

/**
 * The columns that those parts of the steps read, and all else in the rondo but its labels and `xfail`. Neither tags nor
 * `-e` may change them, so `plan` must have all its steps.
 */
export async function columnsReadBy(partsOf: PartsOf, plan: Plan, given: KeyLayers, table: Table): Promise<number[]> {
  const [layers, builtins] = [{ ...given, overrides: new Map() }, builtinsOf(plan)];
  const { steps, defaults, scenario, servers, services, workspace } = plan;
  const pieces = [piecesOf(steps, partsOf), defaults, scenario, servers, services, workspace];
  const anyRow = new AnyRowKeys(layers, builtins);
  keyProblems(pieces, new Scope(anyRow));
  const read = anyRow.usedColumns;

  // Only the rows can tell which columns their expanded cells and files name.
  const expanding = templatesIn([pieces, [...anyRow.asked].map((name) => plan.keys.get(name))]).filter(expands);
  class NotingKeys extends Keys {
    protected override cell(index: number, name: string): Binding | undefined {
      read.add(index);
      return super.cell(index, name);
    }
  }
  for await (const rows of expanding.length > 0 && read.size < table.columns.length ? table.rows() : []) {
    for (const row of rows) {
      const scope = new Scope(new NotingKeys(layers, builtins, row));
      for (const template of expanding) problemsIn(() => template.bind(scope));
    }
  }
  return [...read].sort((left, right) => left - right);
}
