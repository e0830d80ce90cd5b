import { MaskedOutput } from "../../masking/masked-output.ts";
import { Redactor } from "../../masking/redactor.ts";
import type { CommandLine } from "../../model/command-line.ts";
import { asFatal, Exit, type ExitCode, type FatalError } from "../../model/fatal.ts";
import type { Problem } from "../../model/problem.ts";
import { Secrets } from "../../model/secrets.ts";
import { visible } from "../../report/printable.ts";
import { renderProblem } from "../../report/result-text.ts";
import type { CommandContext } from "../../run/context.ts";
import { onStopSignal } from "../../system/exit.ts";
import { Inputs } from "../../system/files/inputs.ts";
import { ReaderGone, stderr, stdout } from "../../system/streams/stream-sink.ts";
import { TRACE } from "../flags/server-flags.ts";
import { paneOf } from "./open-reports.ts";
import { learnTypedCredentials } from "./typed-credentials.ts";

export type PrintProblem = (level: "error" | "warning" | "note", problem: Problem) => void;

export function problemPrinter(secrets: Secrets): PrintProblem {
  const { sink, paint } = paneOf("stderr");
  const redactor = new Redactor(secrets);
  return (level, problem) => sink.write(`${renderProblem(level, redactor.problem(problem), paint)}\n`);
}

/** Waits for all that was printed. Resolves to the failure if it could not be. */
export function outputFailure(): Promise<FatalError | undefined> {
  return Promise.all([stdout.close(), stderr.close()]).then(() => undefined, asFatal);
}

export function traceLine(direction: "sent" | "received", message: string): string {
  return `${direction === "sent" ? "→" : "←"} ${visible(message)}\n`;
}

/** Runs a command that has no cases and no reports. Its errors and notices go to stderr. */
export async function withoutReports(
  line: CommandLine,
  work: (services: CommandContext, output: MaskedOutput) => Promise<void>,
): Promise<ExitCode> {
  const secrets = new Secrets(process.env);
  learnTypedCredentials(line, secrets);
  const output = new MaskedOutput(secrets);
  const notify = problemPrinter(secrets);
  const trace: CommandContext["trace"] = (direction, message) =>
    secrets.whenKnown(() => stderr.write(traceLine(direction, secrets.maskEvidence(message))));
  const controller = new AbortController();
  const { signal } = controller;
  const abort: CommandContext["abort"] = (reason) => controller.abort(reason);
  onStopSignal(abort);
  try {
    line.check();
    await work(
      { secrets, signal, abort, notify, inputs: new Inputs(), trace: line.has(TRACE) ? trace : undefined },
      output,
    );
    signal.throwIfAborted();
    await stdout.close();
    return Exit.ok;
  } catch (error) {
    const fatal = asFatal(signal.reason ?? error);
    if (!(fatal instanceof ReaderGone)) for (const problem of fatal.problems) notify("error", problem);
    return fatal.exitCode;
  }
}
