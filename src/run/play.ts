import { asFatal } from "../model/fatal.ts";
import { isFailure } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import { counted } from "../model/words.ts";
import { compileTemplates } from "../rondo/analysis/step-templates.ts";
import { CaseStream, type Rerun } from "./case-stream.ts";
import { statusOf } from "./cases.ts";
import { expandStep } from "./dry-run.ts";
import type { Frame } from "./player.ts";
import { runPool } from "./pool.ts";
import { rehearseCases } from "./rehearsal.ts";
import { type PlayedRow, playRow } from "./row.ts";
import type { Run, Runtime } from "./runtime.ts";
import type { Selection } from "./selection.ts";
import { Stages } from "./stages.ts";
import { playSteps } from "./steps.ts";

export interface PlayOptions {
  readonly jobs: number;
  readonly bail: boolean;
  readonly dryRun: boolean;
  readonly rerun: Rerun;
}

/** Resolves to the number of rows that were started. */
async function playRondo(
  selection: Selection,
  cases: CaseStream,
  run: Run,
  runtime: Runtime,
  { jobs, bail }: PlayOptions,
): Promise<number> {
  const { rondo } = selection;
  const stages = new Stages(rondo, runtime);
  let started = 0;
  let reported = 0;
  let failed = false;

  /** Without a table each step is a case, and is reported as soon as no `rescue` can change it. */
  const playAndReportSteps = async (frame: Frame): Promise<void> => {
    const { results } = frame.player;
    for (const step of rondo.plan.steps) {
      try {
        if (!(await playSteps([step], { ...frame, stopsAtFailure: bail })) && bail) return;
      } finally {
        cases.row(undefined, results.slice(reported));
        reported = results.length;
      }
    }
  };
  const play = rondo.table ? (frame: Frame) => playSteps(rondo.plan.steps, frame) : playAndReportSteps;

  // The first row starts the server. Until that answers, there is time to spare.
  setImmediate(() => compileTemplates(rondo.plan.steps));
  try {
    await runPool<Row | undefined, PlayedRow>(selection.rows(), {
      jobs,
      async work(row) {
        started++;
        const played = await playRow(stages, run, row, play);
        failed ||= played.steps.some(isFailure);
        return played;
      },
      report({ row, steps, closings }) {
        cases.row(row, row ? steps : steps.slice(reported));
        cases.closings(closings, row);
      },
      isHalted: () => run.signal.aborted || (bail && (failed || run.verdict.failing)),
      onError: (error) => run.abort(asFatal(error)),
      backlog: run.backlog,
    });
  } finally {
    cases.closings(await stages.close());
  }
  run.signal.throwIfAborted();
  if (failed && jobs > 1 && started > 1 && !rondo.isolated) {
    const hint = "if a row passes alone, give the rondo isolate: row";
    run.notify("note", {
      message: `with --jobs, the rows of ${rondo.suite.file} shared a server and may have disturbed each other`,
      hint,
    });
  }
  return started;
}

/** Plays the selected rows of each rondo in turn. */
export async function playRondos(
  selections: readonly Selection[],
  run: Run,
  runtime: Runtime,
  options: PlayOptions,
): Promise<void> {
  let unplayed = 0;
  for (const selection of selections) {
    run.emit({ type: "suite", suite: selection.rondo.suite });
    if (selection.count === 0) continue;
    const cases = new CaseStream(selection.rondo, run, statusOf, options.rerun);
    if (options.dryRun) await rehearseCases(selection, cases, run, () => expandStep);
    else unplayed += selection.count - (await playRondo(selection, cases, run, runtime, options));
  }
  if (unplayed > 0) run.notify("note", { message: `--bail left ${counted(unplayed, "row")} unplayed` });
}
