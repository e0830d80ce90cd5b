import { asFatal } from "../model/fatal.ts";
import { isFailure, type StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { Step } from "../rondo/plan.ts";
import { templatesIn } from "../template/references.ts";
import type { CaseEmitter } from "./cases.ts";
import { EnvironmentPool } from "./environment/environment-pool.ts";
import type { StackSet } from "./environment/stack-set.ts";
import { runInOrder } from "./ordered-pool.ts";
import { type PlayBody, type PlayedRow, playRow } from "./play-row.ts";
import type { Selection } from "./selection.ts";
import type { PlayContext, Run } from "./services.ts";
import { playSteps } from "./step/play-steps.ts";

export interface Pace {
  readonly jobs: number;
  readonly bail: boolean;
  /** Whether the run has failed in a way that no case shows yet. */
  isFailing?(): boolean;
}

/** Only the first step's: a long rondo would otherwise delay its own start. */
function compileTemplates([first]: readonly Step[]): void {
  const templates = first?.kind === "call" ? templatesIn([first.value, first.options, first.expect]) : [];
  for (const template of templates) if (!template.isLiteral && !template.isWhole) template.compile();
}

/** Without a table each step is a case, and is handed on as soon as no `rescue` can change it. */
function stepByStep(bail: boolean, onResults: (results: readonly StepResult[]) => void): PlayBody {
  return async (steps, context) => {
    const all: StepResult[] = [];
    for (const step of steps) {
      const { results, interruptedBy } = await playSteps([step], { ...context, stopsAtFailure: bail });
      onResults(results);
      for (const result of results) all.push(result);
      if (interruptedBy || (bail && results.some(isFailure))) return { results: all, interruptedBy };
    }
    return { results: all };
  };
}

/** Plays a rondo's selected rows, and emits them in order. Resolves to the number of rows that were started. */
export async function playRondo(
  { rondo, rows }: Selection,
  cases: CaseEmitter,
  run: Run,
  context: PlayContext,
  { jobs, bail, isFailing }: Pace,
  stacks: StackSet,
): Promise<number> {
  const environments = new EnvironmentPool(rondo, context, stacks);
  let started = 0;
  let failed = false;
  let emittedEarly = 0;
  const emitEarly = (results: readonly StepResult[]): void => {
    cases.row(undefined, results);
    emittedEarly += results.length;
  };
  const play = rondo.table ? playSteps : stepByStep(bail, emitEarly);

  // The first row starts the server. Until that responds, there is time to spare.
  setImmediate(() => compileTemplates(rondo.plan.steps));
  try {
    await runInOrder<Row | undefined, PlayedRow>(rows(), {
      jobs,
      async work(row) {
        started++;
        const played = await playRow(environments, row, play);
        failed ||= played.value.some(isFailure);
        return played;
      },
      report({ value: steps, failedAfters }, row) {
        cases.row(row, row ? steps : steps.slice(emittedEarly));
        cases.failedAfters(failedAfters, row);
      },
      isHalted: () => run.signal.aborted || (bail && (failed || run.hasFailed() || isFailing?.() === true)),
      onError: (error) => run.abort(asFatal(error)),
      backlog: run.backlog,
    });
  } finally {
    cases.failedAfters(await environments.close());
  }
  run.signal.throwIfAborted();
  if (failed && jobs > 1 && started > 1 && !rondo.isolated) {
    run.notify("note", {
      message: `with --jobs, the rows of ${rondo.suite.file} shared a server and may have disturbed each other`,
      hint: "if a row passes alone, give the rondo isolate: row",
    });
  }
  return started;
}
