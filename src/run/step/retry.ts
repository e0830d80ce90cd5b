import { callOutputOf } from "../../action/call-output.ts";
import { parsed } from "../../action/choose-output.ts";
import type { Parser } from "../../action/parse-output.ts";
import type { CallOutput } from "../../check/call-output.ts";
import { unexpectedError } from "../../check/expected-error.ts";
import type { Exchange } from "../../mcp/session.ts";
import { formatDuration } from "../../model/duration.ts";
import { type Problem, problemOf } from "../../model/problem.ts";
import { counted } from "../../model/words.ts";
import { serverOf } from "../../rondo/servers.ts";
import { pause } from "../../system/wait.ts";
import type { Formula } from "../../template/formula.ts";
import type { Scope } from "../../template/scope.ts";
import type { StepContext } from "./context.ts";
import type { ResolvedCall } from "./resolve-call.ts";

export interface LastTry {
  readonly exchange: Exchange;
  /** Absent after a fault. */
  readonly output?: CallOutput;
  /** How many tries there were, this one included. */
  readonly tries: number;
  /** Why `until` does not hold. */
  readonly unmet?: Problem;
  /** Set where the step's deadline left no room for the next try. */
  readonly timedOut?: Problem;
}

/** A text that cannot be parsed yet, such as "still running", is a reason to try again. */
function untilObjection(
  until: Formula,
  output: CallOutput,
  parse: Parser | undefined,
  scope: Scope,
): Problem | undefined {
  try {
    return until.objection(scope, parse ? parsed(output, parse) : output);
  } catch (error) {
    return problemOf(error);
  }
}

/** Sends the request, and again for as long as `retry` asks for it. */
export async function sendWithRetries(call: ResolvedCall, context: StepContext): Promise<LastTry> {
  const { step, request, expected, answers, modifiers, retryDelayMs } = call;
  const limitMs = modifiers.timeoutMs;
  const { sessions, scope, signal } = context;
  const { retry } = step;
  const server = serverOf(step, context.rondo);
  // What a hook subscribes to is for all rows.
  const subscriber = context.row && sessions;
  const deadline = limitMs === undefined ? undefined : performance.now() + limitMs;
  for (let tries = 1; ; tries++) {
    const reached = sessions.get(server);
    const session = reached instanceof Promise ? await reached : reached;
    const leftMs = tries === 1 || deadline === undefined ? limitMs : Math.max(1, deadline - performance.now());
    if (request.subscribesTo !== undefined) sessions.noteSubscription(session);
    const exchange = await session.request(request, {
      timeoutMs: leftMs ?? context.timeoutMs,
      signal,
      answers,
      subscriber,
    });
    const { response, durationMs } = exchange;
    const output = response.kind === "fault" ? undefined : callOutputOf(step.action, response, durationMs);
    if (!output) {
      signal?.throwIfAborted();
      sessions.forgetIfLost(server);
    }
    if (!retry) return { exchange, output, tries };

    const objection = output && retry.until && untilObjection(retry.until, output, modifiers.parse, scope);
    const unmet = objection && {
      ...objection,
      message: `after ${counted(tries, "try", "tries")}, ${objection.message}`,
    };
    const settled = output && (retry.until ? !unmet : !unexpectedError(expected, output));
    if (settled || tries > retry.retries) return { exchange, output, tries, unmet };
    if (deadline !== undefined && performance.now() + retryDelayMs >= deadline) {
      const message = `the step timed out: its ${formatDuration(limitMs ?? 0)} leave no room for try ${tries + 1}`;
      return { exchange, output, tries, unmet, timedOut: { message } };
    }
    await pause(retryDelayMs, signal);
    signal?.throwIfAborted();
  }
}
