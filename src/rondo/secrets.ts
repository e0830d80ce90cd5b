import { isList, isObject, type Json, textOf } from "../model/json.ts";
import { type Problem, ProblemError } from "../model/problem.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Table } from "../table/table.ts";
import { type KeyLayers, Keys } from "../template/keys.ts";
import { type Binding, Scope } from "../template/scope.ts";
import { AnyRowKeys } from "./analysis/any-row-keys.ts";
import { capturedBy, stepsOf } from "./analysis/walk.ts";
import { builtinsOf, variableIn } from "./builtins.ts";
import type { Plan } from "./plan.ts";

/** A secret that has fields may be sent one field at a time. */
export function addSecret(secrets: Secrets, value: Json): void {
  if (value !== null) secrets.add(textOf(value));
  if (isList(value) || isObject(value)) for (const part of Object.values(value)) addSecret(secrets, part);
}

function known(scope: Scope, name: string): Binding | undefined {
  try {
    return scope.find(name);
  } catch (error) {
    if (error instanceof ProblemError) return undefined;
    throw error;
  }
}

/**
 * Learns every value listed under `secrets`, those of all rows included: a server may show one row's secret to another.
 * Returns a problem for each name that stands for nothing, since a misspelled secret would be printed.
 */
export async function learnSecrets(
  plan: Plan,
  layers: KeyLayers,
  table: Table | undefined,
  secrets: Secrets,
): Promise<Problem[]> {
  if (plan.secrets.length === 0) return [];
  const builtins = builtinsOf(plan);
  const learn = (keys: Keys): void => {
    for (const { name } of plan.secrets) {
      const binding = known(new Scope(keys), name);
      if (binding && !binding.pending) addSecret(secrets, binding.value);
    }
  };
  const anyRow = new AnyRowKeys(layers, builtins);
  learn(anyRow);
  learn(new Keys({ ...layers, overrides: new Map() }, builtins));
  // A cell that -e overrides is still shown in the reports.
  const variants = layers.overrides.size > 0 ? [layers, { ...layers, overrides: new Map() }] : [layers];
  if (table && (anyRow.usedColumns.size > 0 || variants.length > 1)) {
    for await (const rows of table.rows())
      for (const row of rows) for (const variant of variants) learn(new Keys(variant, builtins, row));
  }
  const captured = stepsOf(plan).flatMap(capturedBy);
  const scope = new Scope(anyRow);
  // A borrowed secret may be a column or a capture of the rondo that lends it.
  return plan.secrets
    .filter(({ place }) => !plan.borrows || place.file === plan.file)
    .filter(
      ({ name }) =>
        variableIn(name) === undefined && !captured.includes(name) && !layers.defaults.has(name) && !known(scope, name),
    )
    .map(({ name, place }) => ({ message: `no key named "${name}"`, place, hint: anyRow.explain(name, captured) }));
}
