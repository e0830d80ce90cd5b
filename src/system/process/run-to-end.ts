import { formatDuration } from "../../model/duration.ts";
import { asFatal } from "../../model/fatal.ts";
import type { Problem } from "../../model/problem.ts";
import { within } from "../wait.ts";
import { Child, type ChildOptions } from "./child.ts";
import { quoteCommand } from "./shell.ts";

export interface CommandOptions {
  readonly cwd?: string;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  /** Gets the standard output, which otherwise goes nowhere. */
  readonly onOutput?: ChildOptions["onOutput"];
}

/** Runs a command without a shell, and resolves to the problem if it fails. By then its whole group has gone. */
export async function runToEnd(argv: readonly string[], options: CommandOptions): Promise<Problem | undefined> {
  const { cwd, timeoutMs, signal, onOutput } = options;
  let child: Child;
  try {
    child = new Child(argv, { cwd, onOutput });
    child.endInput();
  } catch (error) {
    return asFatal(error).problems[0];
  }
  const ending = (await within(timeoutMs, child.ended, signal)) ? await child.ended : undefined;
  const cutShort = signal?.aborted ? "was cancelled" : `timed out after ${formatDuration(timeoutMs)}`;
  await child.stop();
  if (ending?.ok) return undefined;
  return { message: `${quoteCommand(argv)} ${ending?.how ?? cutShort}`, stderr: child.log.text };
}
