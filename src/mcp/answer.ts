import { formatDuration } from "../model/duration.ts";
import type { Json } from "../model/json.ts";
import { formatBytes, LIMITS } from "../model/limits.ts";
import type { Problem } from "../model/problem.ts";
import type { McpResponse } from "./session.ts";

export type NoResult = Exclude<McpResponse, { kind: "result" }>;

export function fault(problem: Problem): NoResult {
  return { kind: "fault", problem };
}

/** The server answered, but not as the protocol says. */
export function malformed(what: string, received: Json, ...facts: [string, string][]): NoResult {
  const message = `the server sent a malformed reply: ${what}`;
  return fault({ message, facts: [["received", JSON.stringify(received)], ...facts] });
}

/** A failure of something that had to succeed, such as `initialize`. */
export function reasonFor(failure: NoResult, method: string): Problem {
  if (failure.kind === "fault") return failure.problem;
  const facts = failure.data === undefined ? undefined : ([["data", JSON.stringify(failure.data)]] as const);
  return { message: `the server refused ${method} with error ${failure.code}: ${failure.message}`, facts };
}

export const CANCELLED: Problem = { message: "the call was cancelled" };

export const TOO_LARGE: Problem = {
  message: `the server sent a message larger than the limit of ${formatBytes(LIMITS.messageBytes)}`,
};

export function timedOut(method: string, timeoutMs: number): Problem {
  return {
    message: `the server did not answer ${method} within ${formatDuration(timeoutMs)}`,
    hint: "if it needs longer, raise the timeout",
  };
}
