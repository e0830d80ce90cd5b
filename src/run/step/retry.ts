import { callOutputOf, type ServerResponse } from "../../action/call-output.ts";
import type { CallOutput } from "../../check/call-output.ts";
import { unexpectedError } from "../../check/expected-error.ts";
import { refusalOf } from "../../mcp/failure.ts";
import type { Exchange, McpResponse } from "../../mcp/session.ts";
import { formatDuration } from "../../model/duration.ts";
import type { Problem } from "../../model/problem.ts";
import { counted } from "../../model/words.ts";
import { untilObjection } from "./chosen-output.ts";
import type { StepContext } from "./context.ts";
import type { ResolvedCall } from "./resolve-call.ts";

const DEFAULT_DELAY_MS = 5000;

export interface LastTry {
  readonly exchange: Exchange;
  /** That of the exchange, or the HTTP refusal that it came in where the step expects one. */
  readonly response: McpResponse | ServerResponse;
  /** Absent after a fault. */
  readonly output?: CallOutput;
  /** How many tries there were, this one included. */
  readonly tries: number;
  /** Why `until` does not hold. */
  readonly unmet?: Problem;
  /** Set where the step's deadline left no room for the next try. */
  readonly timedOut?: Problem;
}

/** The response as the step sees it. An HTTP refusal is a fault unless one is expected. */
function seenBy({ expected }: ResolvedCall, response: McpResponse): LastTry["response"] {
  const refusal = expected.status === undefined && !expected.graceful ? undefined : refusalOf(response);
  return refusal ? { kind: "refusal", refusal } : response;
}

/** The tries of one step: their number, the time that is left for them, and the waits between them. */
export class Tries {
  #count = 0;
  #deadline?: number;

  constructor(private readonly context: StepContext) {}

  /** Counts a try, and gives its timeout. The step's own timeout runs from the first. */
  begin({ modifiers: { timeoutMs } }: ResolvedCall): number {
    this.#count++;
    if (timeoutMs === undefined) return this.context.timeoutMs;
    if (this.#deadline !== undefined) return Math.max(1, this.#deadline - performance.now());
    this.#deadline = performance.now() + timeoutMs;
    return timeoutMs;
  }

  /** Gives the try that ends the step, or else the milliseconds to wait before the next. */
  end(call: ResolvedCall, exchange: Exchange): LastTry | number {
    const { step, expected, modifiers, retryDelayMs } = call;
    const { retry } = step;
    const tries = this.#count;
    const response = seenBy(call, exchange.response);
    const { durationMs, notifications } = exchange;
    const read = response.kind === "fault" ? undefined : callOutputOf(step.action, response, durationMs);
    if (read && modifiers.timeoutMs !== undefined) Object.assign(read, { timeoutMs: modifiers.timeoutMs });
    const output = read && notifications ? { ...read, notifications } : read;
    if (!retry) return { exchange, response, output, tries };

    const objection = output && retry.until && untilObjection(retry.until, output, modifiers.parse, this.context.scope);
    const unmet = objection && {
      ...objection,
      message: `after ${counted(tries, "try", "tries")}, ${objection.message}`,
    };
    const lastTry = { exchange, response, output, tries, unmet };
    const settled = output && (retry.until ? !unmet : !unexpectedError(expected, output));
    if (settled || tries > retry.retries) return lastTry;
    const askedMs = refusalOf(exchange.response)?.retryAfterMs;
    const waitMs = Math.max(askedMs ?? 0, retryDelayMs ?? (askedMs === undefined ? DEFAULT_DELAY_MS : 0));
    const timedOut = this.#lackOfTime(call, waitMs, askedMs);
    return timedOut ? { ...lastTry, timedOut } : waitMs;
  }

  /** A server's word alone must not hold a run for longer than a silent server could. */
  #lackOfTime({ modifiers }: ResolvedCall, waitMs: number, askedMs = 0): Problem | undefined {
    const limitMs = modifiers.timeoutMs ?? this.context.timeoutMs;
    if (askedMs > limitMs) {
      return {
        message: `Retry-After asks for ${formatDuration(askedMs)}, which is longer than the timeout of ${formatDuration(limitMs)}`,
        hint: "to wait that long, raise the timeout",
      };
    }
    if (this.#deadline === undefined || performance.now() + waitMs < this.#deadline) return undefined;
    return { message: `the step timed out: its ${formatDuration(limitMs)} leave no room for try ${this.#count + 1}` };
  }
}
