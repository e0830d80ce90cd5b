import { problemOf } from "../model/problem.ts";
import { isFailure, type StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { Step } from "../rondo/plan.ts";
import type { Lender, LentEnvironment, Returned } from "./environment/environment-pool.ts";
import { startStep } from "./environment/hooks.ts";
import { FailedStart } from "./environment/server.ts";
import { heldToFail, keepBaselines, knownBugOf, readOnly } from "./known-bugs.ts";
import type { StepContext } from "./step/context.ts";
import { failedWith } from "./step/outcome.ts";
import { type PlayedSteps, playSteps } from "./step/play-steps.ts";
import { holdingOutput } from "./step/secret-captures.ts";

/** The results of a row's steps, and what came of taking its environment back. */
export type PlayedRow = Returned<readonly StepResult[]>;

export type PlayBody = (steps: readonly Step[], context: StepContext) => Promise<PlayedSteps>;

/** What kept a row from playing on, as its last step. Anything that ends the whole run is thrown on. */
export function stepFor(error: unknown, row: Row | undefined): StepResult {
  if (error instanceof FailedStart) return { ...startStep(error), basis: "failed-start" };
  if (!row) throw error;
  return { name: "start", durationMs: 0, ...failedWith({ ...problemOf(error), inexcusable: true }) };
}

/** After an error that both servers of `--against` gave, a row's other outputs are no more to be trusted than after a failure. */
const isHeldBack = (step: StepResult): boolean => isFailure(step) || step.exercise?.hasSharedError === true;

async function playInContext(
  environment: LentEnvironment,
  context: StepContext,
  play: PlayBody,
  isEvidence: boolean,
): Promise<readonly StepResult[]> {
  const { results: own, interruptedBy } = await holdingOutput(context, () =>
    play(environment.rondo.plan.steps, context),
  );
  const results = context.baselines ? [...own, ...context.baselines.lateFailures(context.sessions)] : own;
  const { rondo, row, baselines } = context;
  if (row && baselines && (interruptedBy || results.some(isHeldBack))) baselines.discard({ rondo, row, path: [] });
  const unsubscribed = context.sessions.endSubscriptions(context);
  if (unsubscribed) await unsubscribed;
  environment.rowEnded(isEvidence ? results : [], context.scope);
  return interruptedBy ? [...results, stepFor(interruptedBy, context.row)] : results;
}

/** Plays a row's steps in an open environment. A row with a known bug is no evidence for coverage or baselines. */
export function playIn(
  environment: LentEnvironment,
  context: StepContext,
  play: PlayBody = playSteps,
): Promise<readonly StepResult[]> {
  const { rondo, row, baselines } = context;
  const bug = knownBugOf(rondo, row);
  if (bug === undefined) return playInContext(environment, context, play, true);
  keepBaselines(rondo, row, baselines);
  const guarded = { ...context, baselines: baselines && readOnly(baselines), mayBeExcused: true };
  return playInContext(environment, guarded, play, false).then((steps) => heldToFail(rondo, bug, steps));
}

/** Plays one row in an environment from the pool. `play` and `load` both come through here. */
export function playRow(pool: Lender, row: Row | undefined, play?: PlayBody): Promise<PlayedRow> {
  return pool.lend(
    row,
    (environment) => playIn(environment, environment.contextFor(row), play),
    (error) => [stepFor(error, row)],
  );
}
