import type { Row } from "../../base/row.ts";
import type { Scope } from "../../language/template/scope.ts";
import { type Defaults, defaultsOf } from "../modifiers.ts";
import type { ActionStep, Step } from "../plan.ts";
import { type Rondo, scopeOf } from "../rondo.ts";
import { type Iteration, isPassedOver, isPlayed, iterationsOf } from "./iterations.ts";
import { carriedCaptures, isIdleGroup, type Visit, walk } from "./walk.ts";

/** One iteration of a step, as far as it can be told without a server. Captures in its scope are pending. */
export interface PreviewedStep extends Iteration {
  readonly step: ActionStep;
  readonly defaults: Defaults;
  /** The blocks and motifs around it, outermost first. */
  readonly within: readonly Visit[];
}

/** Whether only a run can tell if it is played: it is a rescue, or a `when` over it reads a capture. */
export function isUncertain({ step, scope, within }: PreviewedStep): boolean {
  const chain = [...within, { step, scope }];
  return chain.some(
    ({ step: outer, scope: seen }, index) =>
      outer.when?.isPending(seen) || (outer.kind === "block" && outer.rescue.includes(chain[index + 1]?.step as Step)),
  );
}

/** The outermost block or motif around a step that is not played. */
function blockedBy(within: readonly Visit[]): Iteration | undefined {
  for (const { step, scope } of within) {
    for (const iteration of iterationsOf(step, scope)) if (!isPlayed(iteration)) return iteration;
  }
  return undefined;
}

function* previewSteps(steps: readonly Step[], root: Scope, defaults: Defaults): Generator<PreviewedStep> {
  for (const { step, scope, within } of walk(steps, root)) {
    if (step.kind !== "action" || isIdleGroup(step)) continue;
    const blocked = blockedBy(within);
    if (blocked) yield { ...blocked, step, scope, within, defaults };
    else
      for (const iteration of iterationsOf(step, scope))
        if (!isPassedOver(step, iteration)) yield { ...iteration, step, within, defaults };
  }
}

/** Look at each step before asking for the next, since the captures in its scope grow. */
interface Preview {
  before(): Iterable<PreviewedStep>;
  row(row: Row | undefined): Iterable<PreviewedStep>;
  after(): Iterable<PreviewedStep>;
  /** What a row's first step sees. */
  scopeOf(row: Row | undefined): Scope;
}

/** A rondo's steps without a server, as `--dry-run`, `validate` and `diff` see them. */
export function previewOf(rondo: Rondo): Preview {
  const { before, steps, after, defaults } = rondo.plan;
  const hooks = scopeOf(rondo);
  // Walked to its end for what it captures.
  Array.from(walk(before, hooks));
  const preview = (list: readonly Step[], scope: Scope, row?: Row): Iterable<PreviewedStep> =>
    previewSteps(list, scope, defaultsOf(defaults, scope, rondo.table !== undefined && !row));
  const carried = carriedCaptures(rondo.plan);
  const scopeOfRow = (row: Row | undefined): Scope => {
    const scope = hooks.handedTo(scopeOf(rondo, row).source);
    if (row?.scenario && row.scenario.rows[0] !== row) scope.inherit(carried);
    return scope;
  };
  return {
    scopeOf: scopeOfRow,
    before: () => preview(before, scopeOf(rondo)),
    row: (row) => preview(steps, scopeOfRow(row), row),
    after: () => preview(after, hooks.handedTo(hooks.source)),
  };
}
