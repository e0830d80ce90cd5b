import { Exit, FatalError } from "../../model/fatal.ts";
import type { Problem } from "../../model/problem.ts";
import { FailedStart } from "../environment/server.ts";

export function ofReference(problem: Problem): Problem {
  return { ...problem, message: `the reference: ${problem.message}` };
}

/** A failure to start, saying that it is the reference's. What has ended the run already stays as it is. */
export function blamedOnReference(error: unknown, runSignal: AbortSignal): unknown {
  if (!(error instanceof FatalError) || error.exitCode !== Exit.unavailable || error === runSignal.reason) return error;
  const Failure = error instanceof FailedStart ? FailedStart : FatalError;
  return new Failure(error.exitCode, error.problems.map(ofReference));
}
