import { textOf } from "../model/json.ts";
import { problemOf } from "../model/problem.ts";
import type { Row } from "../model/row.ts";
import { type Rehearsed, rehearsalOf } from "../rondo/analysis/preview-steps.ts";
import { firstRow } from "../rondo/rows.ts";
import type { CaseStream } from "./case-stream.ts";
import { type Acted, failedWith, stepName } from "./results.ts";
import type { PlayedStep, Run } from "./runtime.ts";
import type { Selection } from "./selection.ts";

/** Says how a step would fare. It may throw a ProblemError. */
export type Examine = (playing: Rehearsed) => Acted;

function examined(playings: Iterable<Rehearsed>, examine: Examine): PlayedStep[] {
  return Array.from(playings, (playing) => {
    const { step, scope, item, problem } = playing;
    const named = { name: stepName(step, scope, item && textOf(item.value)), at: step.at, durationMs: 0 };
    try {
      return { ...named, ...(problem ? failedWith(problem) : examine(playing)) };
    } catch (error) {
      return { ...named, ...failedWith(problemOf(error)) };
    }
  });
}

/** Makes cases of a rondo's hooks and rows without playing them, for `--dry-run` and `validate`. */
export async function rehearseCases(
  { rondo, rows }: Selection,
  cases: CaseStream,
  run: Run,
  examinerFor: (row: Row | undefined) => Examine | Promise<Examine>,
): Promise<void> {
  const rehearsal = rehearsalOf(rondo);
  const forHooks = await examinerFor(await firstRow(rows()));
  cases.hook("before", examined(rehearsal.before(), forHooks));
  for await (const batch of rows()) {
    for (const row of batch) cases.row(row, examined(rehearsal.row(row), await examinerFor(row)));
    await run.backlog();
    run.signal.throwIfAborted();
  }
  cases.hook("after", examined(rehearsal.after(), forHooks));
}
