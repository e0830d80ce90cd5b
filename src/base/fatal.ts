import { distinctBy } from "./collections.ts";
import { messageOf, type Problem, ProblemError, problemKey } from "./problem.ts";

export const Exit = { ok: 0, failed: 1, badInput: 2, unavailable: 3, interrupted: 130, terminated: 143 } as const;
export type ExitCode = (typeof Exit)[keyof typeof Exit];

/** Ends a command early, and carries the exit code with the reasons. */
export class FatalError extends Error {
  constructor(
    readonly exitCode: ExitCode,
    readonly problems: readonly Problem[],
  ) {
    super(problems[0]?.message);
  }
}

/** The command line, a rondo or a table is wrong. */
export function badInput(...problems: Problem[]): FatalError {
  return new FatalError(Exit.badInput, problems);
}

/** A server or workspace could not be started or reached, or a file could not be written. */
export function unavailable(...problems: Problem[]): FatalError {
  return new FatalError(Exit.unavailable, problems);
}

/** Anything else that was thrown is a fault in Refrain, which must still end in failing reports. */
export function asFatal(error: unknown): FatalError {
  if (error instanceof FatalError) return error;
  if (error instanceof ProblemError) return badInput(error.problem);
  const stack = error instanceof Error ? error.stack : undefined;
  return unavailable({ message: `internal error: ${messageOf(error)}`, facts: stack ? [["stack", stack]] : undefined });
}

/** The reason of an aborted signal. One that names no exit code counts as an interruption. */
export function asInterruption(reason: unknown): FatalError {
  if (reason instanceof FatalError) return reason;
  return new FatalError(Exit.interrupted, [{ message: "the run was interrupted" }]);
}

const MOST_PROBLEMS = 10;

/** The first few, each once: a motif that is played twice would report each of its mistakes twice. */
export function firstDistinct(problems: readonly Problem[]): Problem[] {
  return distinctBy(problems, problemKey).slice(0, MOST_PROBLEMS);
}

/** Throws the problems as bad input, if there are any. */
export function refuseAny(problems: readonly Problem[]): void {
  if (problems.length > 0) throw badInput(...firstDistinct(problems));
}
