import { formatDuration } from "../base/duration.ts";
import type { Json } from "../base/json.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { Problem } from "../base/problem.ts";
import { type HttpError, httpErrorIn, withHttpError } from "./http-error.ts";
import type { McpResponse } from "./session.ts";

/** The server's own JSON-RPC error, or a fault. */
export type FailedResponse = Exclude<McpResponse, { kind: "result" }>;

export function fault(problem: Problem): FailedResponse {
  return { kind: "fault", problem };
}

/** The fault for a response that breaks the protocol. */
export function malformed(what: string, received: Json, ...facts: [string, string][]): FailedResponse {
  const message = `the server sent a malformed reply: ${what}`;
  return fault({ message, facts: [["received", JSON.stringify(received)], ...facts] });
}

/** The fault for a result that the official SDK rejects. */
export function unfit(revision: string, result: Json, why: string): FailedResponse {
  return malformed(`it does not fit protocol ${revision}`, result, ["why", why]);
}

/** The problem to show when a request that had to succeed, such as `initialize`, did not. */
export function reasonFor(failure: FailedResponse, method: string): Problem {
  if (failure.kind === "fault") return failure.problem;
  const facts = failure.data === undefined ? undefined : ([["data", JSON.stringify(failure.data)]] as const);
  const problem = { message: `the server refused ${method} with error ${failure.code}: ${failure.message}`, facts };
  return failure.httpError ? withHttpError(problem, failure.httpError) : problem;
}

/** The HTTP error in which a response came, if it came in one. */
export function httpErrorOf(response: McpResponse): HttpError | undefined {
  if (response.kind === "result") return undefined;
  return response.kind === "error" ? response.httpError : httpErrorIn(response.problem);
}

/** Clears the HTTP error of a request that follows up on a call, since the call itself was let in. */
export function ofFollowUp(response: McpResponse): McpResponse {
  if (response.kind === "result") return response;
  return response.kind === "error"
    ? { ...response, httpError: undefined }
    : fault(withHttpError(response.problem, undefined));
}

export const CANCELLED: Problem = { message: "the call was cancelled" };

export const TOO_LARGE: Problem = {
  message: `the server sent a message larger than the limit of ${formatBytes(LIMITS.messageBytes)}`,
};

/** A symbol outlives the copies that are made of a problem, and never reaches a report. */
const TIMEOUT = Symbol("no answer came in time");

export function isTimeout(problem: Problem): boolean {
  return TIMEOUT in problem;
}

export function timedOut(method: string, timeoutMs: number): Problem & { readonly [TIMEOUT]: true } {
  return {
    [TIMEOUT]: true,
    message: `the server did not answer ${method} within ${formatDuration(timeoutMs)}`,
    hint: "if it needs longer, raise the timeout",
  };
}
