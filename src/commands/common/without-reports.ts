import type { CommandLine } from "../../base/command-line.ts";
import { asFatal, Exit, type ExitCode, type FatalError } from "../../base/fatal.ts";
import type { Problem } from "../../base/problem.ts";
import { MaskedOutput } from "../../base/secrets/masked-output.ts";
import { Redactor } from "../../base/secrets/redactor.ts";
import { Secrets } from "../../base/secrets/secrets.ts";
import { onStopSignal } from "../../base/system/exit.ts";
import { Inputs } from "../../base/system/files/inputs.ts";
import { ReaderGone, stderr, stdout } from "../../base/system/streams/stream-sink.ts";
import { visible } from "../../report/printable.ts";
import { renderProblem } from "../../report/result-text.ts";
import type { CommandContext } from "../../run/context.ts";
import { learnTypedCredentials, paneOf } from "./open-reports.ts";
import { TRACE } from "./server-flags.ts";

type PrintProblem = (level: "error" | "warning" | "note", problem: Problem) => void;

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
  work: (command: CommandContext, output: MaskedOutput) => Promise<void>,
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
    if (!(fatal instanceof ReaderGone)) for (const problem of fatal.problems) notify("error", line.located(problem));
    return fatal.exitCode;
  }
}

/** Runs a command that prints only Refrain's own words. Those hold no secret, and a mask would garble them. */
export function printOwnWords(line: CommandLine, words: () => Promise<string>): Promise<ExitCode> {
  return withoutReports(line, async () => stdout.write(await words()));
}
