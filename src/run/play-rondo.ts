import { asFatal } from "../model/fatal.ts";
import { isFailure, type StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { Step } from "../rondo/plan.ts";
import { byScenario } from "../table/scenarios.ts";
import { templatesIn } from "../template/references.ts";
import type { CaseEmitter } from "./cases.ts";
import { EnvironmentPool, type Lender, type Returned } from "./environment/environment-pool.ts";
import type { StackSet } from "./environment/stack-set.ts";
import { failsRun, keepBaselines, knownBugOf } from "./known-bugs.ts";
import { runInOrder } from "./ordered-pool.ts";
import { type PlayBody, type PlayedRow, playRow } from "./play-row.ts";
import { playScenario } from "./play-scenario.ts";
import { type EndedCase, Repeats } from "./repeat.ts";
import type { Selection } from "./selection.ts";
import type { PlayContext, Run } from "./services.ts";
import { playSteps } from "./step/play-steps.ts";

export interface Pace {
  readonly jobs: number;
  readonly bail: boolean;
  /** How many times each row, or each scenario, is played. */
  readonly repeat: number;
  /** Under `--against`: lends the reference's environments along with the server's. */
  beside?(pool: Lender): Lender;
  /** Whether the run has failed in a way that no case shows yet. */
  isFailing?(): boolean;
}

async function* scenariosIn(batches: ReturnType<Selection["rows"]>): AsyncGenerator<Row[][]> {
  for await (const batch of batches) yield byScenario(batch as readonly Row[]);
}

/** Only the first step's: a long rondo would otherwise delay its own start. */
function compileTemplates([first]: readonly Step[]): void {
  const templates = first?.kind === "call" ? templatesIn([first.value, first.options, first.expect]) : [];
  for (const template of templates) if (!template.isLiteral && !template.isWhole) template.compile();
}

/** Without a table each step is a case, and is handed on as soon as no `rescue` can change it. */
function stepByStep(bail: boolean, onResults?: (results: readonly StepResult[]) => void): PlayBody {
  return async (steps, context) => {
    const all: StepResult[] = [];
    for (const step of steps) {
      const { results, interruptedBy } = await playSteps([step], { ...context, stopsAtFailure: bail });
      onResults?.(results);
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
  { jobs, bail, repeat, beside, isFailing }: Pace,
  stacks: StackSet,
): Promise<number> {
  const environments = new EnvironmentPool(rondo, context, stacks);
  const lender = beside?.(environments) ?? environments;
  let started = 0;
  let scenarios = 0;
  let failed = false;
  let emittedEarly = 0;
  const emitEarly = (results: readonly StepResult[]): void => {
    cases.row(undefined, results);
    emittedEarly += results.length;
  };
  const play = rondo.table
    ? playSteps
    : stepByStep(bail && knownBugOf(rondo, undefined) === undefined, repeat > 1 ? undefined : emitEarly);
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
        const played = await playRow(lender, row, play);
        failed ||= failsRun(rondo, row, played.value);
        return played;
      },
      report({ value: steps, failedAfters }, row) {
        cases.row(row, row ? steps : steps.slice(emittedEarly));
        cases.failedAfters(failedAfters, row);
      },
    });

  const reportEnded = ({ value: ended, failedAfters }: Returned<readonly EndedCase[]>): void => {
    for (const { row, steps, plays } of ended) cases.row(row, steps, plays);
    cases.failedAfters(failedAfters, ended.at(-1)?.row);
  };
  const ended = (repeats: Repeats): Returned<readonly EndedCase[]> => {
    const value = repeats.cases();
    failed ||= value.some(({ row, steps }) => failsRun(rondo, row, steps));
    return { value, failedAfters: repeats.failedAfters };
  };

  const repeatRows = (): Promise<void> =>
    runInOrder<Row | undefined, Returned<readonly EndedCase[]>>(rows(), {
      ...pool,
      async work(row) {
        started++;
        const repeats = new Repeats(rondo, repeat);
        for (let turn = 0; turn < repeat; turn++) {
          const { value: steps, failedAfters } = await playRow(lender, row, play);
          repeats.add(row, steps);
          repeats.addAfters(failedAfters);
        }
        return ended(repeats);
      },
      report: reportEnded,
    });

  const playScenarios = (): Promise<void> =>
    runInOrder<readonly Row[], Returned<readonly EndedCase[]>>(scenariosIn(rows()), {
      ...pool,
      async work(scenario) {
        scenarios++;
        const repeats = new Repeats(rondo, repeat);
        const onPlayed = (row: Row, steps: readonly StepResult[]): void => {
          // A failure must not halt the further plays of its own scenario.
          if (repeat === 1) failed ||= failsRun(rondo, row, steps);
          repeats.add(row, steps);
        };
        const onSkipped = (row: Row, steps: readonly StepResult[]): void => {
          keepBaselines(rondo, row, context.baselines);
          repeats.add(row, steps);
        };
        const listener = { onPlayed, onSkipped, isHalted: pool.isHalted };
        for (let turn = 0; turn === 0 || (turn < repeat && !pool.isHalted()); turn++)
          repeats.addAfters(await playScenario(lender, scenario, listener).catch((error) => void pool.onError(error)));
        const result = ended(repeats);
        started += result.value.length;
        return result;
      },
      report: reportEnded,
    });

  // The first row starts the server. Until that responds, there is time to spare.
  setImmediate(() => compileTemplates(rondo.plan.steps));
  try {
    await (rondo.table && rondo.plan.scenario ? playScenarios() : repeat > 1 ? repeatRows() : playRows());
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
