import { badInput } from "../../base/fatal.ts";
import { textOf } from "../../base/json.ts";
import { problemOf } from "../../base/problem.ts";
import { type Row, withRow } from "../../base/row.ts";
import { type KeyLayers, Keys } from "../../language/template/keys.ts";
import { Scope } from "../../language/template/scope.ts";
import type { Template } from "../../language/template/template.ts";
import { scenarioTable } from "../../table/cross.ts";
import type { Table } from "../../table/table.ts";
import { AnyRowKeys } from "../analysis/any-row-keys.ts";
import type { KeyUsage } from "../analysis/key-usage.ts";
import { keyProblems } from "../analysis/missing-keys.ts";
import { builtinsOf } from "../builtins.ts";
import type { Plan } from "../plan.ts";
import { rowMark } from "../rows.ts";
import type { Scanner } from "../scan.ts";
import type { Pairwise } from "./pairwise.ts";

/** The first table that `scenario` reads, or else the first table. */
function axisOfScenarios(plan: Plan, layers: KeyLayers, tableCount: number): number | undefined {
  const keys = new AnyRowKeys(layers, builtinsOf(plan));
  keyProblems(plan.scenario, new Scope(keys));
  const read = layers.table.columns.find(({ axis }, index) => axis < tableCount && keys.usedColumns.has(index));
  return read?.axis ?? (tableCount > 0 ? 0 : undefined);
}

/** A scenario is played on one set of servers, so its rows must agree on all that those are made from. */
export function scenarioScanner({ columns }: Table, { serverColumns, workspaceColumns }: KeyUsage): Scanner {
  const shared = [...serverColumns.union(workspaceColumns)];
  const textIn = (row: Row, index: number): string => textOf(row.cells[index] ?? "");
  return {
    visit(row) {
      const first = row?.scenario?.rows[0];
      const column = first && columns[shared.find((index) => textIn(row, index) !== textIn(first, index)) ?? -1];
      if (!first || !column) return;
      throw badInput({
        message: `column "${column.name}" changes in the scenario "${row.scenario?.name}", whose rows share one server and workspace`,
        place: row.origins[column.axis],
        hint: `give row ${row.number} the same value as row ${first.number}, or a scenario of its own`,
      });
    },
  };
}

function nameIn(row: Row, template: Template, scope: Scope): string {
  try {
    return rowMark(template, scope);
  } catch (error) {
    throw badInput(withRow(problemOf(error), row));
  }
}

/** The rows of a rondo that has the key `scenario`. Its `axes` are the tables, and then the matrix's lists. */
export function tableInScenarios(
  plan: Plan,
  axes: readonly Table[],
  layers: KeyLayers,
  { pairwise }: { readonly pairwise?: Pairwise },
): Table {
  const template = plan.scenario as Template;
  if (pairwise && axes.length > 1) {
    throw badInput({
      message: "--pairwise cannot be used with scenario: it picks single rows, and would tear the scenarios apart",
      place: template.place,
      hint: "without it, each scenario is played for every combination of the other axes",
    });
  }
  const builtins = builtinsOf(plan);
  const axis = axisOfScenarios(plan, layers, axes.filter(({ files }) => files).length);
  return scenarioTable(axes, axis, (row) => nameIn(row, template, new Scope(new Keys(layers, builtins, row))));
}
