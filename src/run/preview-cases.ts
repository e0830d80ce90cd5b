import type { StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import { type PreviewedStep, previewOf } from "../rondo/analysis/preview-steps.ts";
import { firstRow } from "../rondo/rows.ts";
import { Breather } from "../system/wait.ts";
import type { CaseEmitter } from "./cases.ts";
import type { Selection } from "./selection.ts";
import type { Run } from "./services.ts";
import { type StepOutcome, stepResult } from "./step/outcome.ts";

/** Says how a step would fare, without playing it. */
export type Examine = (previewed: PreviewedStep) => StepOutcome;

function examined(steps: Iterable<PreviewedStep>, examine: Examine): StepResult[] {
  return Array.from(steps, (previewed) => stepResult(previewed.step, previewed, examine(previewed)));
}

/** Makes cases of a rondo's hooks and rows without playing them, for `--dry-run` and `validate`. */
export async function previewCases(
  { rondo, rows }: Selection,
  cases: CaseEmitter,
  run: Run,
  examinerFor: (row: Row | undefined) => Examine | Promise<Examine>,
): Promise<void> {
  const preview = previewOf(rondo);
  const forHooks = await examinerFor(await firstRow(rows()));
  cases.hook("before", examined(preview.before(), forHooks));
  const breather = new Breather(run.signal);
  for await (const batch of rows()) {
    for (const row of batch) {
      cases.row(row, examined(preview.row(row), await examinerFor(row)));
      if (breather.isDue) await breather.breathe();
    }
    await run.backlog();
    run.signal.throwIfAborted();
  }
  cases.hook("after", examined(preview.after(), forHooks));
}
