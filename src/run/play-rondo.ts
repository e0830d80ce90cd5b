import { asFatal } from "../model/fatal.ts";
import { isFailure, type StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { Step } from "../rondo/plan.ts";
import { byScenario } from "../table/scenarios.ts";
import { templatesIn } from "../template/references.ts";
import type { CaseEmitter } from "./cases.ts";
import { EnvironmentPool, type Returned } from "./environment/environment-pool.ts";
import type { StackSet } from "./environment/stack-set.ts";
import { failsRun, keepBaselines, knownBugOf } from "./known-bugs.ts";
import { runInOrder } from "./ordered-pool.ts";
import { type PlayBody, type PlayedRow, playRow } from "./play-row.ts";
import { playScenario } from "./play-scenario.ts";
import type { Selection } from "./selection.ts";
import type { PlayContext, Run } from "./services.ts";
import { playSteps } from "./step/play-steps.ts";

export interface Pace {
  readonly jobs: number;
  readonly bail: boolean;
  /** Whether the run has failed in a way that no case shows yet. */
  isFailing?(): boolean;
}

type EndedRow = readonly [row: Row, steps: readonly StepResult[]];

async function* scenariosIn(batches: ReturnType<Selection["rows"]>): AsyncGenerator<Row[][]> {
  for await (const batch of batches) yield byScenario(batch as readonly Row[]);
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
  let scenarios = 0;
  let failed = false;
  let emittedEarly = 0;
  const emitEarly = (results: readonly StepResult[]): void => {
    cases.row(undefined, results);
    emittedEarly += results.length;
  };
  const play = rondo.table ? playSteps : stepByStep(bail && knownBugOf(rondo, undefined) === undefined, emitEarly);
  const pool = {
    jobs,
    isHalted: () => run.signal.aborted || (bail && (failed || run.hasFailed() || isFailing?.() === true)),
    onError: (error: unknown) => run.abort(asFatal(error)),
    backlog: run.backlog,
  };

  const playRows = (): Promise<void> =>
    runInOrder<Row | undefined, PlayedRow>(rows(), {
      ...pool,
      async work(row) {
        started++;
        const played = await playRow(environments, row, play);
        failed ||= failsRun(rondo, row, played.value);
        return played;
      },
      report({ value: steps, failedAfters }, row) {
        cases.row(row, row ? steps : steps.slice(emittedEarly));
        cases.failedAfters(failedAfters, row);
      },
    });

  const playScenarios = (): Promise<void> =>
    runInOrder<readonly Row[], Returned<EndedRow[]>>(scenariosIn(rows()), {
      ...pool,
      async work(scenario) {
        scenarios++;
        const ended: EndedRow[] = [];
        const onPlayed = (row: Row, steps: readonly StepResult[]): void => {
          started++;
          failed ||= failsRun(rondo, row, steps);
          ended.push([row, steps]);
        };
        const onSkipped = (row: Row, steps: readonly StepResult[]): void => {
          keepBaselines(rondo, row, context.baselines);
          onPlayed(row, steps);
        };
        const playing = playScenario(environments, scenario, { onPlayed, onSkipped, isHalted: pool.isHalted });
        return { value: ended, failedAfters: await playing.catch((error) => void pool.onError(error)) };
      },
      report({ value: ended, failedAfters }) {
        for (const [row, steps] of ended) cases.row(row, steps);
        cases.failedAfters(failedAfters, ended.at(-1)?.[0]);
      },
    });

  // The first row starts the server. Until that responds, there is time to spare.
  setImmediate(() => compileTemplates(rondo.plan.steps));
  try {
    await (rondo.table && rondo.plan.scenario ? playScenarios() : playRows());
  } finally {
    cases.failedAfters(await environments.close());
  }
  run.signal.throwIfAborted();
  if (failed && jobs > 1 && (scenarios || started) > 1 && !rondo.isolated) {
    run.notify("note", {
      message: `with --jobs, the rows of ${rondo.suite.file} shared a server and may have disturbed each other`,
      hint: `if a row passes alone, give the rondo isolate: ${rondo.plan.scenario ? "scenario" : "row"}`,
    });
  }
  return started;
}
