import { asFatal, badInput } from "../../base/fatal.ts";
import { caseOf, type StepResult } from "../../base/result.ts";
import type { Row } from "../../base/row.ts";
import { counted } from "../../base/words.ts";
import { knownBugOf } from "../../features/known-bugs/known-bugs.ts";
import { httpStatusOf } from "../../rondo/analysis/http-errors.ts";
import { allSteps } from "../../rondo/analysis/walk.ts";
import { isCall } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { firstRow } from "../../rondo/rows.ts";
import type { Selection } from "../../rondo/scan.ts";
import { serverOf } from "../../rondo/servers.ts";
import type { Run } from "../../run/context.ts";
import { EnvironmentPool } from "../../run/environment/environment-pool.ts";
import type { FailedAfters, PlayContext } from "../../run/hooks.ts";
import { playScenario } from "../../run/play-scenario.ts";
import { byScenario } from "../../table/cross.ts";
import { figuresPanel, gateCases, histogramPanel } from "./summary.ts";
import { Tally } from "./tally.ts";
import { formatPercent, formatRate, type Threshold } from "./thresholds.ts";

const PROGRESS_MS = 100;

interface LoadOptions {
  readonly users: number;
  /** The test ends at whichever of these two comes first. */
  readonly durationMs: number;
  readonly iterations: number;
  readonly thresholds: readonly Threshold[];
}

/** A row, or the rows of a scenario. */
type Turn = readonly (Row | undefined)[];

/** Known bugs would count as errors, so they are left out, each with the rest of its scenario. */
function turnsIn(rondo: Rondo, batch: readonly (Row | undefined)[]): Turn[] {
  return byScenario(batch).flatMap((rows) => {
    const end = rows.findIndex((row) => knownBugOf(rondo, row) !== undefined);
    return end === 0 ? [] : [end < 0 ? rows : rows.slice(0, end)];
  });
}

async function noteKnownBugs({ rondo, rows, count }: Selection, run: Run): Promise<void> {
  let left = count;
  for await (const batch of rows()) left -= turnsIn(rondo, batch).flat().length;
  if (left === count) throw badInput({ message: "xfail marks every row as a known bug, so there is nothing to load" });
  if (left > 0) run.notify("note", { message: `known bugs keep ${counted(left, "row")} out of the load test` });
}

/** A selection that fits in one batch is read only once. */
async function* cycled({ rondo, rows, count }: Selection): AsyncGenerator<Turn, never> {
  for (;;) {
    for await (const batch of rows()) {
      const turns = turnsIn(rondo, batch);
      do yield* turns;
      while (batch.length === count);
    }
  }
}

class LoadTest {
  readonly tally = new Tally();
  readonly #turns: AsyncGenerator<Turn, never>;
  #failedAfter?: readonly StepResult[];
  #dealt = 0;

  constructor(
    private readonly selection: Selection,
    private readonly run: Run,
    private readonly options: LoadOptions,
  ) {
    this.#turns = cycled(selection);
  }

  /** Starts a user's servers before the clock does. */
  async warmUp(environments: EnvironmentPool): Promise<void> {
    const { rondo } = this.selection;
    if (rondo.isolated) return;
    await environments.lend(await firstRow(this.selection.rows()), async (environment) => {
      for (const step of allSteps(rondo.plan.steps)) {
        if (isCall(step) && !step.when && !httpStatusOf(step)) await environment.session(serverOf(step, rondo));
      }
    });
  }

  async playAs(environments: EnvironmentPool): Promise<void> {
    const { run, options, tally } = this;
    while (!run.signal.aborted && tally.elapsedMs < options.durationMs && this.#dealt++ < options.iterations) {
      const { value: rows } = await this.#turns.next();
      this.#dealt += rows.length - 1;
      const steps = await this.#play(environments, rows);
      // A row that waits for no server would keep signals and the other users from their turn.
      if (!steps.some(({ basis }) => basis === "response")) await new Promise(setImmediate);
    }
  }

  /** A scenario that has begun is played to its end. Resolves to its steps. */
  async #play(environments: EnvironmentPool, rows: Turn): Promise<readonly StepResult[]> {
    const played = await playScenario(environments, rows);
    for (const { row, steps, isLeftOut } of played.rows) if (!isLeftOut) this.tally.add(row, steps);
    this.noteFailedAfters(played.failedAfters);
    return played.rows.flatMap(({ steps }) => steps);
  }

  noteFailedAfters([first]: FailedAfters = []): void {
    this.#failedAfter ??= first;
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
    const after = this.#failedAfter ? [caseOf("after", rondo.suite, this.#failedAfter)] : [];
    for (const result of [...gateCases(rondo, tally, options.thresholds), ...after]) run.emit({ type: "case", result });
    if (tally.rows > 0) run.emit({ type: "panel", panel: figuresPanel(tally, options.users) });
    if (tally.overall.hasSamples) run.emit({ type: "panel", panel: histogramPanel(tally.overall) });
  }
}

/** Plays rows over and over, each user on servers of its own. A run that ends early still reports its figures. */
export async function loadTest(
  selection: Selection,
  run: Run,
  context: PlayContext,
  options: LoadOptions,
): Promise<void> {
  if (selection.rondo.plan.xfail) await noteKnownBugs(selection, run);
  const test = new LoadTest(selection, run, options);
  const users = Array.from(
    { length: Math.min(options.users, options.iterations) },
    () => new EnvironmentPool(selection.rondo, context),
  );
  const everyUser = (work: (environments: EnvironmentPool) => Promise<void>): Promise<unknown> =>
    Promise.all(users.map((environments) => work(environments).catch((error) => run.abort(asFatal(error)))));

  run.emit({ type: "suite", suite: selection.rondo.suite });
  await everyUser((environments) => test.warmUp(environments));
  const hasStarted = !run.signal.aborted;
  test.tally.start();
  const progress = setInterval(() => test.showProgress(), PROGRESS_MS);
  await everyUser((environments) => test.playAs(environments));
  test.tally.stop();
  clearInterval(progress);
  await everyUser(async (environments) => test.noteFailedAfters(await environments.close()));
  if (hasStarted) test.report();
}
