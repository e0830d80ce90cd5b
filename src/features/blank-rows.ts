import type { Problem } from "../base/problem.ts";
import { failedWith, isFailure, ownStep, skippedFor } from "../base/result.ts";
import type { Rondo } from "../rondo/rondo.ts";
import type { Run } from "../run/context.ts";
import type { PlayedSteps } from "../run/hooks.ts";
import type { Feature } from "./feature.ts";

const NOTHING_EXPECTED = "nothing is expected yet: blank cells switch off all of this row's checks";

const ONLY_BLANK_ROWS: Problem = {
  message: "no row that played expects anything, so nothing was checked",
  hint: "fill in their cells, by hand or with --fill, or write baselines with --update",
};

/** A row that came through only because blank cells switched off all its checks is skipped or, if strict, has failed. */
function withNothingExpected(played: PlayedSteps, { plan }: Rondo, run: Run): PlayedSteps {
  const { results, interruptedBy } = played;
  const blank = results.find(({ checks }) => checks === "blank");
  if (!blank || interruptedBy || results.some((step) => step.checks === "made" || isFailure(step))) return played;
  run.emit({ type: "unchecked", why: ONLY_BLANK_ROWS });
  const hint = "fill in its cells, by hand or with --fill, or write a baseline with --update";
  if (plan.strict)
    return {
      results: [
        ...results,
        ownStep("expect", failedWith({ message: NOTHING_EXPECTED, hint, inexcusable: true }), blank.at),
      ],
    };
  const unchecked = results.map((step) => ({ ...step, basis: undefined }));
  return { results: [ownStep("expect", skippedFor(NOTHING_EXPECTED), blank.at), ...unchecked] };
}

export const blankRows: Feature = {
  hooks: ({ run }) => ({
    aroundSteps: (context, play) =>
      context.row ? play(context).then((played) => withNothingExpected(played, context.rondo, run)) : play(context),
  }),
};
