import type { Notify, RunEvent } from "../model/event.ts";
import { asFatal, type ExitCode, type FatalError } from "../model/fatal.ts";
import { Secrets } from "../model/secrets.ts";
import { Verdict } from "../model/verdict.ts";
import { Presenter } from "../report/presenter.ts";
import type { Run } from "../run/runtime.ts";
import type { Inputs } from "../system/inputs.ts";
import { onStopSignal } from "../system/signals.ts";
import { ReaderGone, stderr } from "../system/stream-sink.ts";
import type { Arguments } from "./arguments.ts";
import { type Outlet, openOutlets } from "./outlets.ts";

const MOST_REPEATS = 3;
const MOST_REMEMBERED = 1000;
const EMPTY_START: RunEvent = { type: "start", run: {} };

export interface Replay {
  durationMs: number;
}

/** Carries a command's events to its reports, and sees to it that each of them ends. */
class ReportedRun implements Run {
  readonly verdict = new Verdict();
  readonly secrets = new Secrets();
  readonly #presenter = new Presenter(this.secrets);
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly #noticed = new Map<string, number>();
  /** Set where the events are an earlier run's: they are masked and cut already, and their time is not ours. */
  readonly #replay?: Replay;
  #outlets: readonly Outlet[];
  /** Notices that came before `start`. Undefined from then on. */
  #early?: RunEvent[] = [];

  constructor(
    readonly inputs: Inputs,
    outlets: readonly Outlet[],
    replay?: Replay,
  ) {
    this.#replay = replay;
    this.#outlets = outlets;
  }

  /** A server that crashes on every row would otherwise be noted for every row. */
  readonly notify: Notify = (level, problem) => {
    const times = (this.#noticed.get(problem.message) ?? 0) + 1;
    if (times > MOST_REPEATS) return;
    if (times > 1 || this.#noticed.size < MOST_REMEMBERED) this.#noticed.set(problem.message, times);
    const message = times === MOST_REPEATS ? `${problem.message} (not shown again)` : problem.message;
    this.emit({ type: "notice", level, problem: { ...problem, message } });
  };

  readonly backlog = (): Promise<unknown> | undefined => {
    for (const { sink } of this.#outlets) if (sink.backlog()) return sink.backlog();
    return undefined;
  };

  emit(event: RunEvent): void {
    if (event.type === "case") this.verdict.count(event.result);
    if (!this.#early) this.#send(event);
    else if (event.type === "notice") this.#early.push(event);
    else this.#start(event.type === "start" ? [event] : [EMPTY_START, event]);
  }

  abort(stop: FatalError): void {
    this.verdict.stop(stop);
    this.#controller.abort(stop);
  }

  /** A report that cannot be finished raises the exit code. Those after it say so, and files before it are removed. */
  async end(): Promise<ExitCode> {
    if (this.#early) this.#start([EMPTY_START]);
    const durationMs = this.#replay?.durationMs ?? performance.now();
    const finished: { readonly outlet: Outlet; readonly exitCode: ExitCode }[] = [];
    for (const outlet of this.#outlets) {
      const summary = this.verdict.summary(durationMs);
      try {
        await outlet.reporter(this.#shown({ type: "end", summary }));
        await outlet.sink.close();
        finished.push({ outlet, exitCode: summary.exitCode });
      } catch (error) {
        // The run is over, so a reader that leaves now has cut nothing short.
        if (!(error instanceof ReaderGone)) this.#drop(outlet, asFatal(error));
      }
    }
    const { exitCode } = this.verdict.summary(durationMs);
    this.#outlets = finished.filter((report) => report.exitCode !== exitCode).map(({ outlet }) => outlet);
    this.#each(({ file }) => file?.removeTarget());
    return exitCode;
  }

  #start([start, ...rest]: readonly [RunEvent, ...RunEvent[]]): void {
    const waiting = [start, ...(this.#early ?? []), ...rest];
    this.#early = undefined;
    this.#each(({ file }) => file && this.inputs.refuse("--report", file.path));
    // An earlier report must not stand in if this run is killed. It stays until now, since `--rerun` may read it.
    this.#each(({ file }) => file?.removeTarget());
    for (const event of waiting) this.#send(event);
  }

  #shown(event: RunEvent): RunEvent {
    return this.#replay ? event : this.#presenter.event(event);
  }

  #send(event: RunEvent): void {
    const shown = this.#shown(event);
    this.#each(({ reporter }) => void reporter(shown));
  }

  /** An outlet that fails is dropped, and the run ends. */
  #each(use: (outlet: Outlet) => void): void {
    for (const outlet of this.#outlets) {
      try {
        use(outlet);
      } catch (error) {
        this.#drop(outlet, asFatal(error));
      }
    }
  }

  #drop(outlet: Outlet, stop: FatalError): void {
    const wasForPeople = outlet === this.#outlets.at(-1);
    this.#outlets = this.#outlets.filter((other) => other !== outlet);
    this.abort(stop);
    // `| head` ends quietly. Any other failure needs somebody to tell of it.
    if (stop instanceof ReaderGone) this.#outlets = this.#outlets.filter(({ file }) => file);
    else if (wasForPeople && outlet.sink !== stderr) stderr.write(`error: ${stop.message}\n`);
  }
}

/** Runs a command that has cases. Whatever it throws, the reports come out well-formed and agree with the exit code. */
export async function withReports(
  args: Arguments,
  command: (run: Run) => Promise<void>,
  { replay, atEnd }: { readonly replay?: Replay; readonly atEnd?: (run: Run) => void } = {},
): Promise<ExitCode> {
  const { outlets, stops } = await openOutlets(args);
  const run = new ReportedRun(args.inputs(), outlets, replay);
  onStopSignal((stop) => run.abort(stop));
  for (const event of ["uncaughtException", "unhandledRejection"])
    process.on(event, (error) => run.abort(asFatal(error)));
  const attempt = (work: () => unknown): Promise<unknown> =>
    Promise.try(work).catch((error) => run.abort(asFatal(error)));
  for (const stop of stops) run.abort(stop);
  await attempt(() => args.check());
  if (!run.signal.aborted) await attempt(() => command(run));
  await attempt(() => atEnd?.(run));
  return run.end();
}
