// Two kinds of fault that a run treats in their own way. Their marks are symbols, so that they outlive the copies
// which are made of a problem on its way up, and never reach a report.
import { FatalError } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";

const REFUSAL = Symbol("the HTTP response behind a problem");
const FAILED_LOGIN = Symbol("no token could be had");

/** A response of the MCP server itself whose status is not a success. */
export interface HttpRefusal {
  readonly status: number;
  /** By their names in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
  /** How long its `Retry-After` asks us to wait. */
  readonly retryAfterMs?: number;
}

type MarkedProblem = Problem & { readonly [REFUSAL]?: HttpRefusal; readonly [FAILED_LOGIN]?: true };

export function withRefusal(problem: Problem, refusal: HttpRefusal): MarkedProblem {
  return { ...problem, [REFUSAL]: refusal };
}

/** Undefined for a timeout, a broken connection, a failed login and any other fault. */
export function refusalIn(problem: MarkedProblem | undefined): HttpRefusal | undefined {
  return problem?.[REFUSAL];
}

/** The problem of a start that failed because the server refused the handshake over HTTP. */
export function refusedHandshake(error: unknown): Problem | undefined {
  const problem = error instanceof FatalError ? error.problems[0] : undefined;
  return refusalIn(problem) && problem;
}

export function asFailedLogin(problem: Problem): MarkedProblem {
  return { ...problem, [FAILED_LOGIN]: true };
}

export function isFailedLogin(problem: MarkedProblem): boolean {
  return problem[FAILED_LOGIN] === true;
}
