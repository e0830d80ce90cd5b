import { isList, isObject, type Json, textOf } from "../../base/json.ts";
import { type Problem, ProblemError, problemOf } from "../../base/problem.ts";
import { uniqueNames } from "../../base/words.ts";
import { parseData } from "../../language/query/data.ts";
import { type Binding, folderOf, isBlankCell, pendingBinding, type Scope } from "../../language/template/scope.ts";
import { bindValue, leavesOf, type ValueTemplate } from "../../language/template/value.ts";
import type { Step } from "../plan.ts";

/** One turn of a step: its only one, or one for an item of its loop. */
export interface Iteration {
  readonly scope: Scope;
  /** The loop item, numbered where it repeats: `a`, `a (2)`. */
  readonly item?: string;
  /** Why it is not played. */
  readonly skipped?: string;
  /** Whether this iteration stands for a loop that has no items. */
  readonly isEmptyLoop?: boolean;
  /** Why it fails before it can start. */
  readonly problem?: Problem;
}

/** A `when` that only a run can tell lets the step through, so that a preview still shows it. */
function applyWhen({ when }: Step, scope: Scope, item?: string): Iteration {
  try {
    if (!when || when.isPending(scope) || when.holds(scope)) return { scope, item };
    return { scope, item, skipped: `when is false: ${when.expression.source}` };
  } catch (error) {
    return { scope, item, problem: problemOf(error) };
  }
}

export function isPlayed({ skipped, problem }: Iteration): boolean {
  return skipped === undefined && problem === undefined;
}

function loopItems(loop: ValueTemplate, scope: Scope): Binding[] {
  if (loop.kind === "list") return loop.items.map((item) => bindValue(item, scope));
  const binding = bindValue(loop, scope);
  if (binding.pending) return [pendingBinding("item")];
  if (isBlankCell(binding)) return [];
  const items = typeof binding.value === "string" ? parseData(binding.value) : binding.value;
  // Like any key, an item is text, unless it comes from a JSON table or has fields to reach into.
  const folder = folderOf(binding);
  const item = (value: Json): Binding => {
    if (binding.cell && binding.exact) return { value, exact: true, folder };
    const original = binding.original === undefined ? undefined : value;
    return { value: isList(value) || isObject(value) ? value : textOf(value), original, folder };
  };
  if (isList(items)) return items.map(item);
  throw new ProblemError({
    message: "loop needs a JSON array",
    actual: textOf(binding.value),
    place: leavesOf(loop)[0]?.place,
  });
}

function* loopIterations(step: Step, loop: ValueTemplate, scope: Scope): Generator<Iteration, unknown> {
  // A `when` that does not look at the item may be there to guard the list itself.
  const guard = step.when?.expression.variables.includes("item") ? { scope } : applyWhen(step, scope);
  if (!isPlayed(guard)) return yield guard;
  let items: Binding[];
  try {
    items = loopItems(loop, scope);
  } catch (error) {
    return yield { scope, problem: problemOf(error) };
  }
  if (items.length === 0) return yield { scope, skipped: "the loop has no items", isEmptyLoop: true };
  const unique = uniqueNames();
  for (const item of items) yield applyWhen(step, scope.with("item", item), unique(textOf(item.value)));
  return undefined;
}

/**
 * What `when` and `loop` make of a step, for playing and for previews alike. Take one iteration at a time:
 * its `when` may read what the one before captured.
 */
export function iterationsOf(step: Step, scope: Scope): Iterable<Iteration> {
  return step.kind === "action" && step.loop ? loopIterations(step, step.loop, scope) : [applyWhen(step, scope)];
}

/** What reports call one iteration of a step. */
export function stepName({ name }: Step, { scope, item }: Iteration): string {
  const written = name.renderOrSource(scope);
  return item === undefined || !name.isLiteral ? written : `${written} [${item}]`;
}

/** Whether it is an item of a loop of which only others are chosen. It is then in no report. */
export function isPassedOver(step: Step, { item }: Iteration): boolean {
  return item !== undefined && step.kind === "action" && step.items?.has(item) === false;
}
