import { asFatal } from "../base/fatal.ts";
import { problemOf } from "../base/problem.ts";
import { failedWith, isFailure, NONE, ownStep, type StepResult, skippedFor } from "../base/result.ts";
import type { Row } from "../base/row.ts";
import { erroredStep } from "./environment/environment.ts";
import type { EnvironmentPool } from "./environment/environment-pool.ts";
import { FailedStart } from "./environment/server.ts";
import {
  type PlayedRow,
  type PlayedScenario,
  type PlayedSteps,
  type ScenarioContext,
  type StepContext,
  wrapped,
} from "./hooks.ts";
import { playAll, playSteps } from "./step/play-steps.ts";

/** What kept a row from playing on, as its last step. Anything that ends the whole run is thrown on. */
function stepFor(error: unknown, row: Row | undefined): StepResult {
  if (error instanceof FailedStart) return { ...erroredStep("start", error.problems), basis: "failed-start" };
  if (!row) throw error;
  return ownStep("start", failedWith({ ...problemOf(error), inexcusable: true }));
}

/** The rows of a scenario behind one that has ended it. */
function leftOutBehind(last: Row | undefined, rows: ScenarioContext["rows"]): PlayedRow[] {
  const reason = `not played, since row ${last?.number} of the scenario "${last?.scenario?.name}" failed`;
  return rows
    .slice(rows.indexOf(last) + 1)
    .map((row) => ({ row, steps: [ownStep("scenario", skippedFor(reason))], isLeftOut: true }));
}

/** The rows of a scenario whose environment could not be opened. Throws on what ends the whole run. */
export function unopened(rows: ScenarioContext["rows"], error: unknown): PlayedRow[] {
  const [row] = rows;
  return [{ row, steps: [stepFor(error, row)] }, ...leftOutBehind(row, rows)];
}

/** Without a table, each step is handed on by itself. */
async function playStepByStep(context: StepContext, { onSteps, bails }: ScenarioContext): Promise<PlayedSteps> {
  const stopsAtFailure = bails === true && context.excuse === undefined;
  const all: StepResult[] = [];
  for (const step of context.rondo.plan.steps) {
    const { results, interruptedBy } = await playSteps([step], { ...context, stopsAtFailure });
    onSteps?.(results);
    for (const result of results) all.push(result);
    if (interruptedBy || (stopsAtFailure && results.some(isFailure))) return { results: all, interruptedBy };
  }
  return { results: all };
}

const playRowSteps = (context: StepContext): Promise<PlayedSteps> => playSteps(context.rondo.plan.steps, context);

/**
 * Plays rows in order, in one environment from the pool, until one fails. It never rejects: what ends the run aborts
 * it, and the rows so far are given.
 */
async function playInOrder(pool: EnvironmentPool, scenario: ScenarioContext): Promise<PlayedScenario> {
  const { rows } = scenario;
  const played: PlayedRow[] = [];
  try {
    const loan = pool.borrow(rows[0]);
    try {
      const opening = loan.environment.open(rows[0]);
      if (opening) await opening;
      const contextFor = loan.environment.contextsInTurn(scenario.hooks);
      for (const row of rows) {
        if (played.length > 0 && scenario.isHalted()) break;
        const context = contextFor(row);
        const { results, interruptedBy, endsScenario } = await playAll(
          context,
          row ? playRowSteps : (own) => playStepByStep(own, scenario),
        );
        const unsubscribing = context.sessions.endSubscriptions(context);
        if (unsubscribing) await unsubscribing;
        const steps = interruptedBy ? [...results, stepFor(interruptedBy, row)] : results;
        played.push({ row, steps });
        if (played.length === rows.length || !(endsScenario || steps.some(isFailure))) continue;
        played.push(...leftOutBehind(row, rows));
        break;
      }
    } catch (error) {
      played.push(...unopened(rows.slice(played.length), error));
    }
    const closing = pool.giveBack(loan);
    return { rows: played, failedAfters: closing ? await closing : NONE };
  } catch (error) {
    pool.context.abort(asFatal(error));
    return { rows: played, failedAfters: NONE };
  }
}

/** Plays one scenario inside its hooks. Every command that plays rows comes through here. */
export function playScenario(
  pool: EnvironmentPool,
  rows: ScenarioContext["rows"],
  own: Partial<ScenarioContext> = {},
): Promise<PlayedScenario> {
  const { rondo, context } = pool;
  const { hooks = context.hooks, isHalted = () => context.signal.aborted, onSteps, bails } = own;
  const scenario = { rondo, rows, hooks, isHalted, onSteps, bails };
  return wrapped(scenario.hooks, "aroundScenario", (inner) => playInOrder(pool, inner))(scenario);
}
