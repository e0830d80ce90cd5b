import type { Step } from "../rondo/plan.ts";
import { templatesIn } from "../template/references.ts";
import type { CaseEmitter } from "./cases.ts";
import { EnvironmentPool } from "./environment/environment-pool.ts";
import type { StackSet } from "./environment/stack-set.ts";
import { type Pace, RowScheduler } from "./row-scheduler.ts";
import type { Selection } from "./selection.ts";
import type { PlayContext, Run } from "./services.ts";

/** Only the first step's: a long rondo would otherwise delay its own start. */
function compileTemplates([first]: readonly Step[]): void {
  const templates = first?.kind === "call" ? templatesIn([first.value, first.options, first.expect]) : [];
  for (const template of templates) if (!template.isLiteral && !template.isWhole) template.compile();
}

/** Plays a rondo's selected rows, and emits them in order. Resolves to the number of rows that were started. */
export async function playRondo(
  selection: Selection,
  cases: CaseEmitter,
  run: Run,
  context: PlayContext,
  pace: Pace,
  stacks: StackSet,
): Promise<number> {
  const { rondo } = selection;
  const environments = new EnvironmentPool(rondo, context, stacks);
  const lender = pace.beside?.(environments) ?? environments;
  const scheduler = new RowScheduler(selection, cases, run, lender, pace, context.baselines);
  // The first row starts the server. Until that responds, there is time to spare.
  setImmediate(() => compileTemplates(rondo.plan.steps));
  try {
    await scheduler.play();
  } finally {
    cases.failedAfters(await environments.close());
  }
  run.signal.throwIfAborted();
  if (scheduler.hasFailure && scheduler.mayHaveOverlapped && !rondo.isolated) {
    run.notify("note", {
      message: `with --jobs, the rows of ${rondo.suite.file} shared a server and may have disturbed each other`,
      hint: `if a row passes alone, give the rondo isolate: ${rondo.plan.scenario ? "scenario" : "row"}`,
    });
  }
  return scheduler.started;
}
