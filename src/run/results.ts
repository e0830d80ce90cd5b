import type { Problem } from "../model/problem.ts";
import { isFailure } from "../model/result.ts";
import type { Step } from "../rondo/plan.ts";
import type { Scope } from "../template/scope.ts";
import type { Frame } from "./player.ts";
import type { PlayedStep } from "./runtime.ts";

/** A step's result, before its name and time are added. */
export type Acted = Omit<PlayedStep, "name" | "at" | "durationMs">;

export const NOTHING: readonly never[] = [];
export const PASSED: Acted = { status: "passed", problems: NOTHING, notes: NOTHING };

export function failedWith(...problems: Problem[]): Acted {
  return { status: "failed", problems, notes: NOTHING };
}

export function skippedFor(reason: string): Acted {
  return { status: "skipped", problems: NOTHING, notes: [reason] };
}

export function stepName(step: Step, scope: Scope, item?: string): string {
  const name = step.name.renderOrSource(scope);
  return item === undefined || !step.name.isLiteral ? name : `${name} [${item}]`;
}

/** A failure turned into a pass with a note, unless it is one that no rondo may excuse. */
export function forgiven<T extends Acted>(result: T, how: "ignored" | "rescued"): T {
  if (!isFailure(result) || result.problems.some(({ inexcusable }) => inexcusable)) return result;
  const notes = [...result.notes, ...result.problems.map(({ message }) => `${how}: ${message}`)];
  return { ...result, status: "passed", problems: NOTHING, notes, sent: undefined };
}

/** Adds a step's result to its row, and says whether it passed. */
export function addResult(step: Step, acted: Acted, frame: Frame, durationMs = 0): boolean {
  const { player, scope, item } = frame;
  if (acted.status !== "passed") player.runtime.baselines?.keep(player.snapshotKeyOf(step, frame));
  const { status, problems, notes, target, callMs, sent, outcome, toolCall } =
    "ignoreErrors" in step && step.ignoreErrors ? forgiven(acted, "ignored") : acted;
  const name = stepName(step, scope, item);
  const result = { name, at: step.at, status, durationMs, problems, notes, target, callMs, sent, outcome, toolCall };
  player.results.push(result);
  return !isFailure(result);
}
