import { isFailure, type StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { Binding } from "../template/scope.ts";
import type { FailedAfters, Lender, LentEnvironment } from "./environment/environment-pool.ts";
import { type PlayBody, playIn, stepFor } from "./play-row.ts";
import { skippedFor } from "./step/outcome.ts";
import { RowSessions } from "./step/row-sessions.ts";

/** Hears of each row as it ends, so that the rows so far outlive an interruption. */
export interface ScenarioListener {
  onPlayed(row: Row, steps: readonly StepResult[]): void;
  /** For each row behind one that failed. */
  onSkipped?(row: Row, steps: readonly StepResult[]): void;
  /** Asked before each row but the first. */
  isHalted(): boolean;
}

function skippedBehind({ number, scenario }: Row): StepResult {
  const outcome = skippedFor(`not played, since row ${number} of the scenario "${scenario?.name}" failed`);
  return { name: "scenario", durationMs: 0, ...outcome };
}

/** Plays the rows of one scenario in order, in one environment, until one fails. */
export async function playScenario(
  pool: Lender,
  rows: readonly Row[],
  listener: ScenarioListener,
  body?: PlayBody,
): Promise<FailedAfters | undefined> {
  let next = 0;
  const finish = (steps: readonly StepResult[]): void => {
    const row = rows[next++] as Row;
    listener.onPlayed(row, steps);
    if (!steps.some(isFailure)) return;
    for (const skipped of rows.slice(next)) listener.onSkipped?.(skipped, [skippedBehind(row)]);
    next = rows.length;
  };
  const play = async (environment: LentEnvironment): Promise<void> => {
    const captures = new Map<string, Binding>();
    // Shared by the rows, so that no restart between two of them can quietly wipe the state.
    const sessions = new RowSessions(environment.session);
    do {
      const context = { ...environment.contextFor(rows[next]), sessions };
      context.scope.inherit(captures);
      finish(await playIn(environment, context, body));
      for (const [name, binding] of context.scope.captures) captures.set(name, binding);
    } while (next < rows.length && !listener.isHalted());
  };
  const { failedAfters } = await pool.lend(rows[0], play, (error) => finish([stepFor(error, rows[next])]));
  return failedAfters;
}
