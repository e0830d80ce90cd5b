import { asFatal } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import { isFailure, type StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { byScenario } from "../table/scenarios.ts";
import { expectsNothing, ONLY_BLANK_ROWS, withNothingExpected } from "./blank-rows.ts";
import type { CaseEmitter } from "./cases.ts";
import type { Lender, Returned } from "./environment/environment-pool.ts";
import { failsRun, keepBaselines, knownBugOf } from "./known-bugs.ts";
import { runInOrder } from "./ordered-pool.ts";
import { type PlayBody, type PlayedRow, playRow } from "./play-row.ts";
import { playScenario, type ScenarioListener } from "./play-scenario.ts";
import { type EndedCase, Repeats } from "./repeat.ts";
import type { Selection } from "./selection.ts";
import type { PlayContext, Run } from "./services.ts";
import { playSteps } from "./step/play-steps.ts";

const NO_CHOSEN_ROW: Problem = {
  message: "none of the chosen rows played, so nothing was checked",
  hint: "each was skipped, or stands behind a known bug in its scenario",
};

export interface Pace {
  readonly jobs: number;
  readonly bail: boolean;
  /** How many times each row, or each scenario, is played. */
  readonly repeat: number;
  readonly isStrict?: boolean;
  /** Under `--against`: lends the reference's environments along with the server's. */
  beside?(pool: Lender): Lender;
  /** Whether the run has failed in a way that no case shows yet. */
  isFailing?(): boolean;
}

async function* scenariosIn(batches: ReturnType<Selection["rows"]>): AsyncGenerator<Row[][]> {
  for await (const batch of batches) yield byScenario(batch as readonly Row[]);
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

/** Such a row has no long text to mask, cut or keep. */
function isPlainPass({ value: steps }: PlayedRow): boolean {
  return steps.every((step) => step.status === "passed" && step.notes.length === 0 && step.sent === undefined);
}

type EndedCases = Returned<readonly EndedCase[]>;

/** Plays a rondo's rows on several jobs, and emits their cases in order. */
export class RowScheduler {
  /** How many rows have been started. */
  started = 0;
  hasFailure = false;
  #scenarios = 0;
  /** Without a table: how many steps were emitted while their row was still playing. */
  #emittedEarly = 0;
  readonly #rondo: Rondo;
  readonly #body: PlayBody;

  constructor(
    private readonly selection: Selection,
    private readonly cases: CaseEmitter,
    private readonly run: Run,
    private readonly lender: Lender,
    private readonly pace: Pace,
    private readonly baselines: PlayContext["baselines"],
  ) {
    const { rondo } = selection;
    const bailsAtStep = !rondo.table && pace.bail && knownBugOf(rondo, undefined) === undefined;
    this.#rondo = rondo;
    this.#body = rondo.table ? this.#playSteps : stepByStep(bailsAtStep, pace.repeat > 1 ? undefined : this.#emitEarly);
  }

  /** Whether two rows, or two scenarios, may have played at the same time. */
  get mayHaveOverlapped(): boolean {
    return this.pace.jobs > 1 && (this.#scenarios || this.started) > 1;
  }

  play(): Promise<void> {
    const rows = this.selection.rows();
    if (this.#rondo.table && this.#rondo.plan.scenario)
      return this.#inOrder(scenariosIn(rows), this.#repeatScenario, this.#emitEnded);
    if (this.pace.repeat > 1) return this.#inOrder(rows, this.#repeatRow, this.#emitEnded);
    return this.#inOrder(rows, this.#playRow, this.#emitRow, isPlainPass);
  }

  #inOrder<T, R>(
    batches: AsyncIterable<readonly T[]>,
    work: (item: T) => Promise<R>,
    report: (result: R, item: T) => void,
    isQuickToReport?: (result: R) => boolean,
  ): Promise<void> {
    const { jobs } = this.pace;
    const { backlog } = this.run;
    return runInOrder(batches, {
      jobs,
      work,
      report,
      isQuickToReport,
      backlog,
      isHalted: this.#isHalted,
      onError: this.#abort,
    });
  }

  readonly #playSteps: PlayBody = async (steps, context) => {
    const played = await playSteps(steps, context);
    if (played.interruptedBy || !expectsNothing(played.results)) return played;
    this.run.emit({ type: "unchecked", why: ONLY_BLANK_ROWS });
    return { results: withNothingExpected(played.results, this.pace.isStrict === true) };
  };

  /** A row that only leads up to a chosen one cannot make the run pass by itself. */
  #uncounted(steps: readonly StepResult[]): StepResult[] {
    this.run.emit({ type: "unchecked", why: NO_CHOSEN_ROW });
    return steps.map((step) => (step.basis && step.basis !== "failed-start" ? { ...step, basis: "uncounted" } : step));
  }

  readonly #isHalted = (): boolean => {
    const { run, pace } = this;
    return run.signal.aborted || (pace.bail && (this.hasFailure || run.hasFailed() || pace.isFailing?.() === true));
  };

  readonly #abort = (error: unknown): undefined => void this.run.abort(asFatal(error));

  readonly #playRow = async (row: Row | undefined): Promise<PlayedRow> => {
    this.started++;
    const played = await playRow(this.lender, row, this.#body);
    this.#noteFailure(row, played.value);
    return played;
  };

  readonly #repeatRow = async (row: Row | undefined): Promise<EndedCases> => {
    this.started++;
    const repeats = new Repeats(this.#rondo, this.pace.repeat);
    for (let turn = 0; turn < this.pace.repeat; turn++) {
      const { value: steps, failedAfters } = await playRow(this.lender, row, this.#body);
      repeats.add(row, steps);
      repeats.addAfters(failedAfters);
    }
    return this.#ended(repeats);
  };

  readonly #repeatScenario = async (rows: readonly Row[]): Promise<EndedCases> => {
    this.#scenarios++;
    const { repeat } = this.pace;
    const repeats = new Repeats(this.#rondo, repeat);
    const listener: ScenarioListener = {
      isHalted: this.#isHalted,
      onPlayed: (row, steps) => {
        // A failure must not halt the further plays of its own scenario.
        if (repeat === 1) this.#noteFailure(row, steps);
        repeats.add(row, this.selection.isAskedFor(row) ? steps : this.#uncounted(steps));
      },
      onSkipped: (row, steps) => {
        keepBaselines(this.#rondo, row, this.baselines);
        repeats.add(row, steps);
      },
    };
    for (let turn = 0; turn === 0 || (turn < repeat && !this.#isHalted()); turn++)
      repeats.addAfters(await playScenario(this.lender, rows, listener, this.#body).catch(this.#abort));
    const ended = this.#ended(repeats);
    this.started += ended.value.length;
    return ended;
  };

  #ended(repeats: Repeats): EndedCases {
    const value = repeats.cases();
    for (const { row, steps } of value) this.#noteFailure(row, steps);
    return { value, failedAfters: repeats.failedAfters };
  }

  #noteFailure(row: Row | undefined, steps: readonly StepResult[]): void {
    this.hasFailure ||= failsRun(this.#rondo, row, steps);
  }

  readonly #emitEarly = (results: readonly StepResult[]): void => {
    this.cases.row(undefined, results);
    this.#emittedEarly += results.length;
  };

  readonly #emitRow = ({ value: steps, failedAfters }: PlayedRow, row: Row | undefined): void => {
    this.cases.row(row, row ? steps : steps.slice(this.#emittedEarly));
    this.cases.failedAfters(failedAfters, row);
  };

  readonly #emitEnded = ({ value: ended, failedAfters }: EndedCases): void => {
    for (const { row, steps, plays } of ended) this.cases.row(row, steps, plays);
    this.cases.failedAfters(failedAfters, ended.at(-1)?.row);
  };
}
