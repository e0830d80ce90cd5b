// Synchronous work keeps a signal waiting. Work whose time is not linear in its input therefore gets a budget.

import { formatDuration } from "./duration.ts";
import { LIMITS } from "./limits.ts";
import { ProblemError } from "./problem.ts";

/** Reading the clock costs more than most steps of such work. */
const STEPS_BETWEEN_LOOKS = 256;

/** What the error says of work that has run out of time. */
export interface BudgetedWork {
  readonly name: string;
  readonly hint: string;
}

/** The budget of the work that is under way. There is only one, since the work is synchronous. */
let budget: { readonly work: BudgetedWork; steps: number; deadline?: number } | undefined;

/** The clock starts once `run` has called `checkTime`. Work inside other budgeted work shares the outer budget. */
export function withTimeBudget<T>(work: BudgetedWork, run: () => T): T {
  if (budget) return run();
  budget = { work, steps: 0 };
  try {
    return run();
  } finally {
    budget = undefined;
  }
}

/** Throws a ProblemError once the budget is spent. Nothing excuses that failure, since the work has no result. */
export function checkTime(): void {
  if (!budget || budget.steps++ % STEPS_BETWEEN_LOOKS !== 0) return;
  budget.deadline ??= performance.now() + LIMITS.searchMs;
  if (performance.now() <= budget.deadline) return;
  const { name, hint } = budget.work;
  throw new ProblemError({
    message: `${name} timed out after ${formatDuration(LIMITS.searchMs)}`,
    hint,
    inexcusable: true,
  });
}
