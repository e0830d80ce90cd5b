import { isFailure, type StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import { rowMark, saysNone } from "../rondo/marks.ts";
import { type Rondo, scopeOf } from "../rondo/prepare.ts";
import type { Baselines } from "../snapshot/baselines.ts";
import { failedWith, skippedFor } from "./step/outcome.ts";

/** What `xfail` says of this row, unless that is blank or a word for none, such as a spreadsheet's #N/A. */
export function knownBugOf(rondo: Rondo, row: Row | undefined): string | undefined {
  const { xfail } = rondo.plan;
  if (!xfail) return undefined;
  const mark = rowMark(xfail, scopeOf(rondo, row));
  return saysNone(mark) ? undefined : mark;
}

export function isInexcusable({ basis, problems }: StepResult): boolean {
  return basis === "failed-start" || problems.some(({ inexcusable }) => inexcusable);
}

/** The known bug that excuses the failures among a row's steps. */
export function excuseFor(rondo: Rondo, row: Row | undefined, steps: readonly StepResult[]): string | undefined {
  return steps.some(isInexcusable) ? undefined : knownBugOf(rondo, row);
}

/** Whether a row's steps make the run fail. */
export function failsRun(rondo: Rondo, row: Row | undefined, steps: readonly StepResult[]): boolean {
  return steps.some(isFailure) && excuseFor(rondo, row, steps) === undefined;
}

/** The steps of a row with a known bug, and one more if it has passed. */
export function heldToFail(rondo: Rondo, bug: string, steps: readonly StepResult[]): readonly StepResult[] {
  const hasPassed = !steps.some(isFailure) && steps.some(({ status, basis }) => status === "passed" && basis);
  if (!hasPassed) return steps;
  const outcome = rondo.lacksSteps
    ? skippedFor(`the known bug ${bug} may be in a step that the tags leave out`)
    : failedWith({
        message: `the row passed, but xfail marks it as a known bug: ${bug}`,
        hint: "if the bug is fixed, remove the mark",
        inexcusable: true,
      });
  return [...steps, { name: "xfail", at: rondo.plan.xfail?.place, durationMs: 0, ...outcome }];
}

/** Whether this is the step by which `heldToFail` has failed a row. */
export function isPassDespiteMark({ name, at, status }: StepResult, { plan }: Rondo): boolean {
  return name === "xfail" && status === "failed" && Bun.deepEquals(at, plan.xfail?.place);
}

/** The same baselines for a row whose output is known to be wrong, and must never become one. */
export function readOnly(baselines: Baselines): Baselines {
  return {
    judge: (snapshot) => baselines.judge({ ...snapshot, isKnownBug: true }),
    keep: (key) => baselines.keep(key),
    lateFailures: (sessions) => baselines.lateFailures(sessions),
    discard: (key) => baselines.discard(key),
    missingItems: (loop) => baselines.missingItems({ ...loop, isKnownBug: true }),
  };
}

/** Spares a row's baselines from `--prune`, though not all its steps will be played. */
export function keepBaselines(rondo: Rondo, row: Row | undefined, baselines: Baselines | undefined): void {
  for (const { id } of rondo.plan.steps) baselines?.keep({ rondo, row, path: [id] });
}
