import type { Problem } from "../../model/problem.ts";
import { isFailure, type StepResult } from "../../model/result.ts";
import type { Iteration } from "../../rondo/analysis/iterations.ts";
import type { Step } from "../../rondo/plan.ts";

/** A step's result, before its name, place and time are added. */
export type StepOutcome = Omit<StepResult, "name" | "at" | "durationMs">;

/** Shared, since nearly every step has no problems and no notes. */
export const NONE: readonly never[] = [];
export const PASSED: StepOutcome = { status: "passed", problems: NONE, notes: NONE };

export function failedWith(...problems: Problem[]): StepOutcome {
  return { status: "failed", problems, notes: NONE };
}

export function skippedFor(reason: string): StepOutcome {
  return { status: "skipped", problems: NONE, notes: [reason] };
}

/** The outcome of an iteration that never starts. Undefined for one that does. */
export function unplayedOutcome({ skipped, problem }: Iteration): StepOutcome | undefined {
  if (problem) return failedWith(problem);
  return skipped === undefined ? undefined : skippedFor(skipped);
}

/** A failure turned into a pass with a note, unless it is one that no rondo may excuse. */
export function forgiven<T extends StepOutcome>(result: T, how: "ignored" | "rescued"): T {
  if (!isFailure(result) || result.problems.some(({ inexcusable, isDifference }) => inexcusable || isDifference))
    return result;
  const notes = [...result.notes, ...result.problems.map(({ message }) => `${how}: ${message}`)];
  const sent = result.output === undefined ? undefined : result.sent;
  return { ...result, status: "passed", problems: NONE, cleared: result.problems, notes, sent };
}

export function stepResult(step: Step, { scope, item }: Iteration, outcome: StepOutcome, durationMs = 0): StepResult {
  const written = step.name.renderOrSource(scope);
  const name = item === undefined || !step.name.isLiteral ? written : `${written} [${item}]`;
  // Listed rather than spread, so that all results have one shape and stay quick to read.
  const { status, problems, notes, target, callMs, sent, output, span, cleared, basis, exercise, evidence } = outcome;
  return {
    name,
    at: step.at,
    status,
    durationMs,
    problems,
    notes,
    target,
    callMs,
    sent,
    output,
    span,
    cleared,
    basis,
    checks: outcome.checks,
    skippedBaseline: outcome.skippedBaseline,
    exercise,
    evidence,
  };
}
