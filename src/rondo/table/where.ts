import { badInput } from "../../base/fatal.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { type Row, withRow } from "../../base/row.ts";
import { Formula } from "../../language/template/formula.ts";
import type { KeyLayers } from "../../language/template/keys.ts";
import { Scope } from "../../language/template/scope.ts";
import { AnyRowKeys } from "../analysis/any-row-keys.ts";
import { keyProblems } from "../analysis/missing-keys.ts";
import { builtinsOf } from "../builtins.ts";
import type { Plan } from "../plan.ts";

export function whereOf(source: string | undefined): Formula | undefined {
  return source === undefined ? undefined : new Formula("--where", source, { file: "--where" });
}

/** What is wrong with the keys that `--where` reads from a rondo. */
export function whereProblems(where: Formula, plan: Plan, layers: KeyLayers): Problem[] {
  return keyProblems(where, new Scope(new AnyRowKeys(layers, builtinsOf(plan))));
}

/** A row for which `--where` cannot be evaluated is bad input. */
export function rowMatches(where: Formula, scope: Scope, row: Row | undefined): boolean {
  try {
    return where.holds(scope);
  } catch (error) {
    if (!(error instanceof ProblemError) || !row) throw error;
    throw badInput(withRow(error.problem, row));
  }
}
