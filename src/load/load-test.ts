import { asFatal } from "../model/fatal.ts";
import { isFailure } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import { counted } from "../model/words.ts";
import { allSteps } from "../rondo/analysis/walk.ts";
import { firstRow } from "../rondo/rows.ts";
import { serverOf } from "../rondo/servers.ts";
import { caseOf, wasAnswered } from "../run/cases.ts";
import { playRow } from "../run/row.ts";
import type { PlayedStep, Run, Runtime } from "../run/runtime.ts";
import type { Selection } from "../run/selection.ts";
import { type Closings, Stages } from "../run/stages.ts";
import { playSteps } from "../run/steps.ts";
import { figuresPanel, gateCases, histogramPanel } from "./summary.ts";
import { Tally } from "./tally.ts";
import { formatPercent, formatRate, type Threshold } from "./thresholds.ts";

const PROGRESS_MS = 100;

export interface LoadOptions {
  readonly users: number;
  /** It ends at whichever of these two comes first. */
  readonly durationMs: number;
  readonly iterations: number;
  readonly thresholds: readonly Threshold[];
}

/** A selection that fits in one batch is read only once. */
async function* cycled(selection: Selection): AsyncGenerator<Row | undefined, never> {
  let whole: readonly (Row | undefined)[] | undefined;
  for (;;) {
    for await (const batch of whole ? [whole] : selection.rows()) {
      if (batch.length === selection.count) whole = batch;
      yield* batch;
    }
  }
}

class LoadTest {
  readonly tally = new Tally();
  readonly #rows: AsyncGenerator<Row | undefined, never>;
  #failedAfter?: readonly PlayedStep[];
  #dealt = 0;

  constructor(
    private readonly selection: Selection,
    private readonly run: Run,
    private readonly options: LoadOptions,
  ) {
    this.#rows = cycled(selection);
  }

  /** Starts a user's servers before the clock does. */
  async warmUp(stages: Stages): Promise<void> {
    const { rondo } = this.selection;
    if (rondo.isolated) return;
    const lease = stages.lease(await firstRow(this.selection.rows()));
    await lease.stage.open();
    for (const step of allSteps(rondo.plan.steps)) {
      if (step.kind === "call" && !step.when) await lease.stage.reach(serverOf(step, rondo));
    }
    await stages.release(lease);
  }

  async playAs(stages: Stages): Promise<void> {
    const { run, options, tally } = this;
    while (!run.signal.aborted && tally.elapsedMs < options.durationMs && this.#dealt++ < options.iterations) {
      const { value: row } = await this.#rows.next();
      const played = await playRow(stages, run, row, (frame) => playSteps(this.selection.rondo.plan.steps, frame));
      tally.add(played);
      this.noteClosings(played.closings);
      if (wasAnswered(played.steps)) run.verdict.markChecked();
      // A row that waits for no server would keep signals and the other users from their turn.
      else await new Promise(setImmediate);
    }
  }

  noteClosings(closings: Closings = []): void {
    this.#failedAfter ??= closings.find((steps) => steps.some(isFailure));
  }

  showProgress(): void {
    const { overall, elapsedMs, rows } = this.tally;
    const fraction = Math.max(elapsedMs / this.options.durationMs, rows / this.options.iterations);
    const text = `${counted(overall.calls, "call")}, ${formatRate(overall.rate)}, ${formatPercent(overall.errorPercent)} errors`;
    this.run.emit({ type: "progress", fraction, text });
  }

  report(): void {
    const { run, tally, options } = this;
    const { rondo } = this.selection;
    const after = this.#failedAfter ? [caseOf("after", rondo, this.#failedAfter)] : [];
    for (const result of [...gateCases(rondo, tally, options.thresholds), ...after]) run.emit({ type: "case", result });
    if (tally.rows > 0) run.emit({ type: "panel", panel: figuresPanel(tally, options.users) });
    if (tally.overall.hasSamples) run.emit({ type: "panel", panel: histogramPanel(tally.overall) });
  }
}

/** Plays rows over and over, each user on servers of its own. A run that ends early still reports its figures. */
export async function loadTest(selection: Selection, run: Run, runtime: Runtime, options: LoadOptions): Promise<void> {
  const test = new LoadTest(selection, run, options);
  const users = Array.from(
    { length: Math.min(options.users, options.iterations) },
    () => new Stages(selection.rondo, runtime),
  );
  const everyUser = (work: (stages: Stages) => Promise<void>): Promise<unknown> =>
    Promise.all(users.map((stages) => work(stages).catch((error) => run.abort(asFatal(error)))));

  run.emit({ type: "suite", suite: selection.rondo.suite });
  await everyUser((stages) => test.warmUp(stages));
  const hasStarted = !run.signal.aborted;
  test.tally.start();
  const progress = setInterval(() => test.showProgress(), PROGRESS_MS);
  await everyUser((stages) => test.playAs(stages));
  test.tally.stop();
  clearInterval(progress);
  await everyUser(async (stages) => test.noteClosings(await stages.close()));
  if (hasStarted) test.report();
}
