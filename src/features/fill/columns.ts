// Which columns can be filled. All of it is known before the first call.

import { badInput } from "../../base/fatal.ts";
import type { JsonPath } from "../../base/json.ts";
import type { Place } from "../../base/problem.ts";
import type { Column } from "../../base/row.ts";
import { looseName } from "../../base/words.ts";
import { ColumnIndex } from "../../language/template/keys.ts";
import { referencesIn, templatesIn } from "../../language/template/references.ts";
import { Scope } from "../../language/template/scope.ts";
import { Template } from "../../language/template/template.ts";
import { fillValue, leavesOf, type ValueTemplate } from "../../language/template/value.ts";
import { AnyRowKeys } from "../../rondo/analysis/any-row-keys.ts";
import { capturedBy, motifScope, stepsOf, walk } from "../../rondo/analysis/walk.ts";
import { builtinsOf } from "../../rondo/builtins.ts";
import type { ActionStep, Plan, Step } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { isSecretName } from "../../rondo/secrets.ts";
import type { Expectation } from "../../steps/checks/expectations.ts";
import { isJson, withColumns } from "../../table/append.ts";
import type { Table } from "../../table/table.ts";

/** A placeholder that an answer can give the value of. */
export interface CheckSlot {
  readonly expectation: Expectation;
  readonly template: Template;
  /** The key that it reads. */
  readonly name: string;
  /** Where it stands in `json`. */
  readonly path: JsonPath;
}

const FILLABLE = ["equals", "contains", "json", "is_error", "error_code"];
export const ONLY_FILLABLE =
  "a column is filled where it is the whole value of equals, contains, json or a field of it, is_error or error_code";
/** What these make of a cell cannot be worked back from an answer. */
const ONE_WAY_FILTERS = ["url", "json", "regex", "base64"];

const slots = new WeakMap<ActionStep, readonly CheckSlot[]>();

function slotsIn(expectation: Expectation): CheckSlot[] {
  const { key } = expectation;
  const value = expectation.value as ValueTemplate;
  if (!FILLABLE.includes(key) || (key === "contains" && leavesOf(value).length > 1)) return [];
  const found: CheckSlot[] = [];
  fillValue(value, (template, path) => {
    const name = template.placeholders[0]?.name as string;
    const barred = expectation.check.kind === "error" ? [...ONE_WAY_FILTERS, "file"] : ONE_WAY_FILTERS;
    if (template.isWhole && !barred.some((filter) => template.uses(filter)))
      found.push({ expectation, template, name, path: key === "json" ? path : [] });
    return undefined;
  });
  return found;
}

export function slotsOf(step: ActionStep): readonly CheckSlot[] {
  return slots.getOrInsertComputed(step, () => step.expect.flatMap(slotsIn));
}

/** A key or a motif's `with` that is one bare placeholder hands the cell on. The others read it. */
function notHandingOn(values: ReadonlyMap<string, ValueTemplate>): ValueTemplate[] {
  const handsOn = ({ isWhole, placeholders }: Template): boolean => isWhole && placeholders[0]?.filters.length === 0;
  return [...values.values()].filter((value) => value.kind !== "text" || !handsOn(value.template));
}

/** All of a step that bears on its result, without the steps in it. */
function piecesOf(step: Step): unknown {
  if (step.kind === "action") return { ...step, name: undefined };
  return [step.when, step.kind === "motif" && notHandingOn(step.with)];
}

/** In JSON, a column is wholly blank where no row has its key. Gives those of the names that the rondo takes for such. */
function absentAmong(names: readonly string[], axes: readonly Table[], plan: Plan): string[] {
  const steps = stepsOf(plan);
  const pieces = steps.map((step) => (step.kind === "motif" ? step.with : step.kind === "action" && step.expect));
  const asked = templatesIn([plan.keys, pieces]).flatMap(({ placeholders }) => placeholders.map(({ name }) => name));
  const columns = axes.flatMap((axis) => axis.columns.map(({ name }) => name));
  const taken = new Set([...columns, ...plan.keys.keys(), ...steps.flatMap(capturedBy)].map(looseName));
  return [...new Set(names)].filter((name) => asked.includes(name) && !taken.has(looseName(name)));
}

export interface OpenedAxes {
  /** With the named columns marked as unfinished. */
  readonly axes: readonly Table[];
  /** The names of those that are blank in every row, and among them of those that no row of JSON has. */
  readonly blank: readonly string[];
  readonly absent: readonly string[];
}

export function openColumns(names: readonly string[], given: readonly Table[], plan: Plan): OpenedAxes {
  const json = given.find(isJson);
  const absent = json ? absentAmong(names, given, plan) : [];
  const blank: string[] = [];
  const axes = given.map((own) => {
    const table = own === json && absent.length > 0 ? withColumns(own, absent) : own;
    const index = new ColumnIndex(table.name, table.columns);
    const columns = table.columns.map((column, at) => {
      if (!names.some((name) => index.indexOf(name) === at)) return column;
      if (column.alwaysBlank) blank.push(column.name);
      return { ...column, alwaysBlank: false, isUnfinished: true };
    });
    return { ...table, columns };
  });
  return { axes, blank, absent };
}

export function refusal({ name }: Column, why: string, place?: Place, hint?: string): Error {
  return badInput({ message: `column "${name}" cannot be filled, since ${why}`, place, hint });
}

/** The slots of each unfinished column that has any. Throws for one that the rondo also reads in another way. */
export function slotsByColumn({ plan, layers, servers }: Rondo): Map<Column, CheckSlot[]> {
  const found = new Map<Column, CheckSlot[]>();
  const follow = (piece: unknown, scope: Scope, own: readonly CheckSlot[] = []): void => {
    for (const reference of referencesIn(piece)) {
      const slot = own.find(({ template }) => template === reference);
      const names =
        reference instanceof Template
          ? reference.placeholders.map(({ name }) => name)
          : [...reference.expression.variables, ...reference.expression.columns];
      for (const name of names) {
        const column = (scope.find(name)?.cell ?? scope.find(name.split(".")[0] as string)?.cell)?.column;
        if (!column?.isUnfinished) continue;
        if (!slot || !scope.find(name)?.cell)
          throw refusal(column, "the rondo reads it here", reference.place, ONLY_FILLABLE);
        if (isSecretName(plan, column.name)) throw refusal(column, "it holds secrets", reference.place);
        found.getOrInsert(column, []).push(slot);
      }
    }
  };
  const root = new Scope(new AnyRowKeys(layers, builtinsOf(plan)));
  follow(
    [notHandingOn(plan.keys), plan.defaults, plan.xfail, plan.scenario, servers, plan.services, plan.workspace],
    root,
  );
  for (const { step, scope } of walk(plan.steps, root)) {
    follow(piecesOf(step), scope, step.kind === "action" ? slotsOf(step) : []);
    if (step.kind === "motif") follow(notHandingOn(step.keys), motifScope(step, scope));
  }
  return found;
}
