// Two kinds of fault that a run treats in their own way. Their marks are symbols, so that they outlive the copies
// which are made of a problem on its way up, and never reach a report.
import type { Problem } from "../base/problem.ts";

const HTTP_ERROR = Symbol("the HTTP response behind a problem");
const FAILED_LOGIN = Symbol("no token could be had");

const TOO_MANY_REQUESTS = 429;

/** A response of the MCP server itself whose status is not a success. */
export interface HttpError {
  readonly status: number;
  /** The headers by their names in lower case. */
  readonly headers: Readonly<Record<string, string>>;
  readonly body: string;
  /** How long `Retry-After` asks us to wait. */
  readonly retryAfterMs?: number;
}

type MarkedProblem = Problem & { readonly [HTTP_ERROR]?: HttpError; readonly [FAILED_LOGIN]?: true };

/** The parts of a response that help to tell why it came. */
export function factsOf({ headers, body }: Pick<HttpError, "headers" | "body">): [string, string][] {
  const { "www-authenticate": challenge = "", "retry-after": retryAfter = "" } = headers;
  const facts = { body: body.trim(), "WWW-Authenticate": challenge, "Retry-After": retryAfter };
  return Object.entries(facts).filter(([, value]) => value !== "");
}

/** Whether the HTTP error says "not now" rather than "no". */
export function asksToWait(httpError: HttpError | undefined): boolean {
  return httpError !== undefined && (httpError.status === TOO_MANY_REQUESTS || httpError.retryAfterMs !== undefined);
}

/** With `undefined`, a problem no longer counts as the HTTP error of a step's own request. */
export function withHttpError(problem: Problem, httpError: HttpError | undefined): MarkedProblem {
  return { ...problem, [HTTP_ERROR]: httpError };
}

/** Undefined for a timeout, a broken connection, a failed login and any other fault. */
export function httpErrorIn(problem: MarkedProblem | undefined): HttpError | undefined {
  return problem?.[HTTP_ERROR];
}

export function asFailedLogin(problem: Problem): MarkedProblem {
  return { ...problem, [FAILED_LOGIN]: true };
}

export function isFailedLogin(problem: MarkedProblem): boolean {
  return problem[FAILED_LOGIN] === true;
}
