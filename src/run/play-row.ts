import { problemOf } from "../model/problem.ts";
import type { StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { Step } from "../rondo/plan.ts";
import type { Environment } from "./environment/environment.ts";
import type { EnvironmentPool, Returned } from "./environment/environment-pool.ts";
import { startStep } from "./environment/hooks.ts";
import { FailedStart } from "./environment/server.ts";
import type { StepContext } from "./step/context.ts";
import { failedWith } from "./step/outcome.ts";
import { type PlayedSteps, playSteps } from "./step/play-steps.ts";

/** The results of a row's steps, and what came of taking its environment back. */
export type PlayedRow = Returned<readonly StepResult[]>;

export type PlayBody = (steps: readonly Step[], context: StepContext) => Promise<PlayedSteps>;

/** What kept a row from playing on, as its last step. Anything that ends the whole run is thrown on. */
function stepFor(error: unknown, row: Row | undefined): StepResult {
  if (error instanceof FailedStart) return { ...startStep(error), basis: "failed-start" };
  if (!row) throw error;
  return { name: "start", durationMs: 0, ...failedWith(problemOf(error)) };
}

/** Plays one row in an environment from the pool. `play` and `load` both come through here. */
export function playRow(pool: EnvironmentPool, row: Row | undefined, play: PlayBody = playSteps): Promise<PlayedRow> {
  const use = async (environment: Environment): Promise<readonly StepResult[]> => {
    const context = environment.contextFor(row);
    const { results, interruptedBy } = await play(environment.rondo.plan.steps, context);
    const unsubscribed = context.sessions.endSubscriptions(context);
    if (unsubscribed) await unsubscribed;
    environment.rowEnded(results, context.scope);
    return interruptedBy ? [...results, stepFor(interruptedBy, row)] : results;
  };
  return pool.lend(row, use, (error) => [stepFor(error, row)]);
}
