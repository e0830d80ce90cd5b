import { asFatal, Exit, type ExitCode } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import { Secrets } from "../model/secrets.ts";
import { Presenter } from "../report/presenter.ts";
import { renderProblem } from "../report/problem-text.ts";
import type { Surroundings } from "../run/runtime.ts";
import { onStopSignal } from "../system/signals.ts";
import { ReaderGone, stdout } from "../system/stream-sink.ts";
import type { Arguments } from "./arguments.ts";
import { paneOf } from "./outlets.ts";

export function problemPrinter(
  secrets: Secrets = new Secrets(),
): (level: "error" | "warning" | "note", problem: Problem) => void {
  const { sink, paint } = paneOf("stderr");
  const presenter = new Presenter(secrets);
  return (level, problem) => sink.write(`${renderProblem(level, presenter.problem(problem), paint)}\n`);
}

/** Runs a command that has no cases and no reports. Its errors and notices go to stderr, with secrets masked. */
export async function withoutReports(
  args: Arguments,
  command: (run: Surroundings) => Promise<ExitCode | undefined>,
): Promise<ExitCode> {
  const secrets = new Secrets();
  const print = problemPrinter(secrets);
  const controller = new AbortController();
  onStopSignal((stop) => controller.abort(stop));
  try {
    args.check();
    const code = await command({ secrets, signal: controller.signal, notify: print, inputs: args.inputs() });
    controller.signal.throwIfAborted();
    await stdout.close();
    return code ?? Exit.ok;
  } catch (error) {
    const stop = asFatal(controller.signal.reason ?? error);
    if (!(stop instanceof ReaderGone)) for (const problem of stop.problems) print("error", problem);
    return stop.exitCode;
  }
}
