import { type Problem, problemOf } from "../../model/problem.ts";
import type { Row } from "../../model/row.ts";
import type { Formula } from "../../template/formula.ts";
import { type Binding, pendingBinding, type Scope } from "../../template/scope.ts";
import type { LeafStep, Step } from "../plan.ts";
import { type Rondo, scopeOf } from "../prepare.ts";
import { isLeaf, loopItems, walk } from "./walk.ts";

/** One playing of a step, as far as it can be told without a server. */
export interface Rehearsed {
  readonly step: LeafStep;
  /** Captures in it are pending. */
  readonly scope: Scope;
  readonly item?: Binding;
  /** A `when` on it or around it is false for certain. */
  readonly skipped: boolean;
  /** Why it would fail before it acts. */
  readonly problem?: Problem;
}

function isFalse(when: Formula | undefined, scope: Scope): boolean {
  if (!when || when.expression.variables.some((name) => scope.find(name)?.pending)) return false;
  return !when.holds(scope);
}

/** Every leaf step for one scope, with loops unrolled where their items are known. */
function* rehearse(steps: readonly Step[], root: Scope): Generator<Rehearsed> {
  for (const { step, scope, within } of walk(steps, root)) {
    if (!isLeaf(step)) continue;
    let playings: Rehearsed[];
    try {
      const skipped =
        within.some((outer) => isFalse(outer.step.when, outer.scope)) ||
        isFalse(step.when, step.loop ? scope.withItem(pendingBinding("item")) : scope);
      playings = (step.loop && !skipped ? loopItems(step.loop, scope) : [undefined]).map((item) => {
        const inner = item ? scope.withItem(item) : scope;
        return { step, scope: inner, item, skipped: skipped || isFalse(step.when, inner) };
      });
    } catch (error) {
      playings = [{ step, scope, skipped: false, problem: problemOf(error) }];
    }
    yield* playings;
  }
}

/** Each playing must be looked at before the next is asked for, since the captures in its scope grow. */
export interface Rehearsal {
  before(): Iterable<Rehearsed>;
  row(row: Row | undefined): Iterable<Rehearsed>;
  after(): Iterable<Rehearsed>;
}

/** The one view of a rondo that `--dry-run`, `validate` and `diff` share. */
export function rehearsalOf(rondo: Rondo): Rehearsal {
  const { before, steps, after } = rondo.plan;
  const hooks = scopeOf(rondo);
  // Walked to its end for what it captures.
  Array.from(walk(before, hooks));
  return {
    before: () => rehearse(before, scopeOf(rondo)),
    row: (row) => rehearse(steps, hooks.handedTo(scopeOf(rondo, row).source)),
    after: () => rehearse(after, hooks.handedTo(hooks.source)),
  };
}
