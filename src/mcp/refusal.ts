// Two kinds of fault that a run treats in their own way. Their marks are symbols, so that they outlive the copies
// which are made of a problem on its way up, and never reach a report.
import type { Problem } from "../model/problem.ts";

const REFUSAL = Symbol("the HTTP response behind a problem");
const FAILED_LOGIN = Symbol("no token could be had");

const TOO_MANY_REQUESTS = 429;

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

/** The parts of a response that help to tell why it came. */
export function factsOf({ headers, body }: Pick<HttpRefusal, "headers" | "body">): [string, string][] {
  const { "www-authenticate": challenge = "", "retry-after": retryAfter = "" } = headers;
  const facts = { body: body.trim(), "WWW-Authenticate": challenge, "Retry-After": retryAfter };
  return Object.entries(facts).filter(([, value]) => value !== "");
}

/** Whether it says "not now" rather than "no". */
export function asksToWait(refusal: HttpRefusal | undefined): boolean {
  return refusal !== undefined && (refusal.status === TOO_MANY_REQUESTS || refusal.retryAfterMs !== undefined);
}

/** With `undefined`, a problem no longer counts as the refusal of a step's own request. */
export function withRefusal(problem: Problem, refusal: HttpRefusal | undefined): MarkedProblem {
  return { ...problem, [REFUSAL]: refusal };
}

/** Undefined for a timeout, a broken connection, a failed login and any other fault. */
export function refusalIn(problem: MarkedProblem | undefined): HttpRefusal | undefined {
  return problem?.[REFUSAL];
}

export function asFailedLogin(problem: Problem): MarkedProblem {
  return { ...problem, [FAILED_LOGIN]: true };
}

export function isFailedLogin(problem: MarkedProblem): boolean {
  return problem[FAILED_LOGIN] === true;
}
