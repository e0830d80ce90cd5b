import { failedWith, isFailure, ownStep, type StepResult, skippedFor } from "../../base/result.ts";
import type { Row } from "../../base/row.ts";
import { type Rondo, scopeOf } from "../../rondo/rondo.ts";
import { rowMark, saysNone } from "../../rondo/rows.ts";
import type { Hooks } from "../../run/hooks.ts";
import type { Feature } from "../feature.ts";

/** What `xfail` says of this row, unless that is blank or a word for none, such as a spreadsheet's #N/A. */
export function knownBugOf(rondo: Rondo, row: Row | undefined): string | undefined {
  const { xfail } = rondo.plan;
  if (!xfail) return undefined;
  const mark = rowMark(xfail, scopeOf(rondo, row));
  return saysNone(mark) ? undefined : mark;
}

const hasPassed = (steps: readonly StepResult[]): boolean =>
  !steps.some(isFailure) && steps.some(({ status, basis }) => status === "passed" && basis);

/** The step that a marked row gets where it has passed. */
function despiteMark({ lacksSteps, plan }: Rondo, bug: string): StepResult {
  const outcome = lacksSteps
    ? skippedFor(`the known bug ${bug} may be in a step that is left out`)
    : failedWith({
        message: `the row passed, but xfail marks it as a known bug: ${bug}`,
        hint: "if the bug is fixed, remove the mark",
        inexcusable: true,
      });
  return ownStep("xfail", outcome, plan.xfail?.place);
}

function heldToFail(rondo: Rondo): Hooks {
  return {
    async aroundScenario(scenario, play) {
      const played = await play(scenario);
      // Without a table, a row that is repeated comes back as one case for each step.
      const isWhole = rondo.table !== undefined || played.rows.length === 1;
      const rows = played.rows.map((own) => {
        const bug = isWhole && hasPassed(own.steps) ? knownBugOf(rondo, own.row) : undefined;
        return bug === undefined ? own : { ...own, steps: [...own.steps, despiteMark(rondo, bug)] };
      });
      return { ...played, rows };
    },
    async aroundSteps(context, play) {
      if (context.phase || knownBugOf(rondo, context.row) === undefined) return play(context);
      const played = await play({ ...context, excuse: "known" });
      return { ...played, endsScenario: !rondo.lacksSteps && hasPassed(played.results) };
    },
  };
}

export const knownBugs: Feature = {
  hooks: () => ({
    aroundSuite(suite, play) {
      const { rondo } = suite.selection;
      if (!rondo.plan.xfail) return play(suite);
      return play({
        ...suite,
        hooks: [heldToFail(rondo), ...suite.hooks],
        knownBugOf: (row) => knownBugOf(rondo, row),
      });
    },
  }),
};
