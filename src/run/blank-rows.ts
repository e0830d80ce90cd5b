import type { Problem } from "../model/problem.ts";
import { isFailure, type StepResult } from "../model/result.ts";
import { failedWith, skippedFor } from "./step/outcome.ts";

const NOTHING_EXPECTED = "nothing is expected yet: blank cells switch off all of this row's checks";
const HINT = "fill in its cells, or write a baseline with --update";

export const ONLY_BLANK_ROWS: Problem = {
  message: "no row that played expects anything, so nothing was checked",
  hint: "fill in their cells, or write baselines with --update",
};

/** Whether a row has come through only because blank cells switched off every check that it has. */
export function expectsNothing(steps: readonly StepResult[]): boolean {
  return (
    steps.some(({ checks }) => checks === "blank") && !steps.some((step) => step.checks === "made" || isFailure(step))
  );
}

/** The steps of such a row, as those of a row that is skipped or, in a strict run, has failed. */
export function withNothingExpected(steps: readonly StepResult[], isStrict: boolean): StepResult[] {
  const own = { name: "expect", at: steps.find(({ checks }) => checks === "blank")?.at, durationMs: 0 };
  if (isStrict)
    return [...steps, { ...own, ...failedWith({ message: NOTHING_EXPECTED, hint: HINT, inexcusable: true }) }];
  return [{ ...own, ...skippedFor(NOTHING_EXPECTED) }, ...steps.map((step) => ({ ...step, basis: undefined }))];
}
