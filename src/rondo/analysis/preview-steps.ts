import type { Row } from "../../model/row.ts";
import type { Scope } from "../../template/scope.ts";
import type { LeafStep, Step } from "../plan.ts";
import { type Rondo, scopeOf } from "../prepare.ts";
import { type Iteration, isPlayed, iterationsOf } from "./iterations.ts";
import { isLeaf, type Visit, walk } from "./walk.ts";

/** One iteration of a step, as far as it can be told without a server. Captures in its scope are pending. */
export interface PreviewedStep extends Iteration {
  readonly step: LeafStep;
}

/** The outermost block or motif around a step that is not played. */
function blockedBy(within: readonly Visit[]): Iteration | undefined {
  for (const { step, scope } of within) {
    for (const iteration of iterationsOf(step, scope)) if (!isPlayed(iteration)) return iteration;
  }
  return undefined;
}

function* previewSteps(steps: readonly Step[], root: Scope): Generator<PreviewedStep> {
  for (const { step, scope, within } of walk(steps, root)) {
    if (!isLeaf(step)) continue;
    const blocked = blockedBy(within);
    if (blocked) yield { ...blocked, step, scope };
    else for (const iteration of iterationsOf(step, scope)) yield { ...iteration, step };
  }
}

/** Look at each step before asking for the next, since the captures in its scope grow. */
export interface Preview {
  before(): Iterable<PreviewedStep>;
  row(row: Row | undefined): Iterable<PreviewedStep>;
  after(): Iterable<PreviewedStep>;
}

/** A rondo's steps without a server, as `--dry-run`, `validate` and `diff` see them. */
export function previewOf(rondo: Rondo): Preview {
  const { before, steps, after } = rondo.plan;
  const hooks = scopeOf(rondo);
  // Walked to its end for what it captures.
  Array.from(walk(before, hooks));
  return {
    before: () => previewSteps(before, scopeOf(rondo)),
    row: (row) => previewSteps(steps, hooks.handedTo(scopeOf(rondo, row).source)),
    after: () => previewSteps(after, hooks.handedTo(hooks.source)),
  };
}
