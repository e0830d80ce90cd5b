import { CONFIG_FILE, type CommandLine } from "../../base/command-line.ts";
import type { RunEvent, Summary } from "../../base/event.ts";
import { asFatal, Exit, type ExitCode, type FatalError } from "../../base/fatal.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { onStopSignal } from "../../base/system/exit.ts";
import type { Inputs } from "../../base/system/files/inputs.ts";
import { ReaderGone, stderr } from "../../base/system/streams/stream-sink.ts";
import { withFailure } from "../../base/verdict.ts";
import type { Run } from "../../run/context.ts";
import { type RunListener, withRun } from "../../run/with-run.ts";
import { learnTypedCredentials, type OpenReport, openReports } from "./open-reports.ts";
import { DATA } from "./rondo-flags.ts";
import { TRACE } from "./server-flags.ts";
import { traceLine } from "./without-reports.ts";

/** Looks after a run from outside. A process that makes several runs has one that outlives them. */
export interface Supervisor {
  /** Gets the function that ends the run early. */
  onFailure(fail: (failure: FatalError) => void): void;
  onInputs?(inputs: Inputs): void;
  /** Told of a report that could not be opened, which would be so in any later run too. */
  onUnopened?(failure: FatalError): void;
}

/** Tells of a signal, and of an error that nobody caught. Call it once in a process. */
export function onProcessFailure(fail: (failure: FatalError) => void): void {
  onStopSignal(fail);
  for (const event of ["uncaughtException", "unhandledRejection"]) process.on(event, (error) => fail(asFatal(error)));
}

/** Hands a run's events to its reports, and sees to it that each of them ends. */
class Reports implements RunListener {
  readonly #controller = new AbortController();
  readonly signal = this.#controller.signal;
  readonly onTrace: RunListener["onTrace"];
  /** The signal carries one failure to the run. These came after that one, or after the run. */
  readonly #laterFailures: FatalError[] = [];
  #reports: readonly OpenReport[];
  #isFinishing = false;

  constructor(
    private readonly line: CommandLine,
    reports: readonly OpenReport[],
    private readonly supervisor: Supervisor,
  ) {
    this.#reports = reports;
    if (line.has(TRACE)) this.onTrace = (direction, message) => stderr.write(traceLine(direction, message));
  }

  fail(failure: FatalError): void {
    if (this.signal.aborted || this.#isFinishing) this.#laterFailures.push(failure);
    else this.#controller.abort(failure);
  }

  onSecrets(secrets: Secrets): void {
    learnTypedCredentials(this.line, secrets);
  }

  onInputs(inputs: Inputs): void {
    inputs.add(...this.line.words, ...this.line.values(DATA));
    this.supervisor.onInputs?.(inputs);
    // It is read once, so a watch must not answer its changes.
    inputs.add(CONFIG_FILE);
    this.#each(({ file, format }) => file && inputs.refuse("--report", file.path, format));
    // An earlier report must not stand in if this run is killed. It stays until now, since `--rerun` may read it.
    this.#each(({ file }) => file?.removeTarget());
  }

  onEvent(event: RunEvent): void {
    this.#each(({ reporter }) => void reporter(event));
  }

  backlog(): Promise<unknown> | undefined {
    for (const { sink } of this.#reports) if (sink.backlog()) return sink.backlog();
    return undefined;
  }

  /** A report that cannot be finished raises the exit code. Those after it say so, and files before it are removed. */
  async finish(ofRun: Summary): Promise<ExitCode> {
    this.#isFinishing = true;
    const stopped = ofRun.stopped.map((problem) => this.line.located(problem));
    const located = ofRun.exitCode === Exit.badInput ? { ...ofRun, stopped } : ofRun;
    const summaryNow = (): Summary => this.#laterFailures.reduce(withFailure, located);
    const finished: { readonly report: OpenReport; readonly exitCode: ExitCode }[] = [];
    for (const report of this.#reports) {
      const summary = summaryNow();
      try {
        await report.reporter({ type: "end", summary });
        await report.sink.close();
        finished.push({ report, exitCode: summary.exitCode });
      } catch (error) {
        // The run is over, so a reader that leaves now has cut nothing short.
        if (!(error instanceof ReaderGone)) this.#drop(report, asFatal(error));
      }
    }
    const { exitCode } = summaryNow();
    this.#reports = finished.filter((early) => early.exitCode !== exitCode).map(({ report }) => report);
    this.#each(({ file }) => file?.removeTarget());
    return exitCode;
  }

  /** A report that fails is dropped, and the run ends. */
  #each(use: (report: OpenReport) => void): void {
    for (const report of this.#reports) {
      try {
        use(report);
      } catch (error) {
        this.#drop(report, asFatal(error));
      }
    }
  }

  #drop(report: OpenReport, failure: FatalError): void {
    const wasForPeople = report === this.#reports.at(-1);
    this.#reports = this.#reports.filter((other) => other !== report);
    this.fail(failure);
    // `| head` ends quietly. Any other failure needs somebody to tell of it.
    if (failure instanceof ReaderGone) this.#reports = this.#reports.filter(({ file }) => file);
    else if (wasForPeople && report.sink !== stderr) stderr.write(`error: ${failure.message}\n`);
  }
}

type StartRun = (signal: AbortSignal, listener: RunListener) => Promise<Summary>;

/** For a command whose work needs no front door of its own. */
export function asRun(work: (run: Run) => Promise<void>): StartRun {
  return (signal, listener) => withRun(work, signal, listener);
}

/**
 * Runs a command that has cases. Whatever happens, the reports come out well-formed and agree with the exit code.
 * If the command line is wrong, `startAborted` is called instead, or after `start` has thrown.
 */
export async function withReports(
  line: CommandLine,
  start: StartRun,
  startAborted: StartRun = asRun(async () => {}),
  supervisor: Supervisor = { onFailure: onProcessFailure },
): Promise<ExitCode> {
  const opened = await openReports(line);
  const reports = new Reports(line, opened.reports, supervisor);
  supervisor.onFailure((failure) => reports.fail(failure));
  for (const failure of opened.failures) {
    reports.fail(failure);
    supervisor.onUnopened?.(failure);
  }
  let running: Promise<Summary> | undefined;
  try {
    line.check();
    if (!reports.signal.aborted) running = start(reports.signal, reports);
  } catch (error) {
    reports.fail(asFatal(error));
  }
  return reports.finish(await (running ?? startAborted(reports.signal, reports)));
}
