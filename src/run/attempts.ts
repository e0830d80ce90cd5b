import { type ExpectedError, unexpectedError } from "../check/errors.ts";
import type { Exchange, RequestOptions } from "../mcp/session.ts";
import { formatDuration } from "../model/duration.ts";
import type { Problem } from "../model/problem.ts";
import { counted } from "../model/words.ts";
import type { CallStep } from "../rondo/plan.ts";
import { serverOf } from "../rondo/servers.ts";
import { pause } from "../system/wait.ts";
import { responder } from "./answers.ts";
import { type Heard, hear } from "./heard.ts";
import type { Frame } from "./player.ts";
import { mcpRequestOf, type Outgoing } from "./request.ts";

const DEFAULT_DELAY_MS = 5000;

/** The last of a step's tries. */
export interface Attempt {
  readonly reply: Exchange;
  /** Absent where the server gave no answer. */
  readonly heard?: Heard;
  readonly tries: number;
  /** Why `until` does not hold. */
  readonly unmet?: Problem;
  /** Set where the step's deadline left no room for the next try. */
  readonly timedOut?: Problem;
}

/** Sends the request, and again for as long as `retry` asks for it. */
export async function attemptCall(
  step: CallStep,
  request: Outgoing,
  expected: ExpectedError,
  frame: Frame,
): Promise<Attempt> {
  const { player, scope, signal } = frame;
  const { retry } = step;
  const server = serverOf(step, player.rondo);
  const answers = step.answers?.map((answer) => responder(answer, scope));
  const limitMs = step.timeout?.resolve(scope);
  const deadline = limitMs === undefined ? undefined : performance.now() + limitMs;
  for (let tries = 1; ; tries++) {
    const reached = player.session(server);
    const session = reached instanceof Promise ? await reached : reached;
    const leftMs = tries === 1 || deadline === undefined ? limitMs : Math.max(1, deadline - performance.now());
    const options: RequestOptions = {
      timeoutMs: leftMs ?? player.runtime.timeoutMs,
      signal,
      answers,
    };
    const reply = await session.request(mcpRequestOf(request), options);
    const heard = reply.response.kind === "fault" ? undefined : hear(request.kind, reply.response);
    if (!heard) {
      signal?.throwIfAborted();
      player.letGo(server);
    }
    if (!retry) return { reply, heard, tries };

    const objection = heard && retry.until?.objection(scope, heard);
    const unmet = objection && {
      ...objection,
      message: `after ${counted(tries, "try", "tries")}, ${objection.message}`,
    };
    const settled = heard && (retry.until ? !unmet : !unexpectedError(expected, heard));
    if (settled || tries > retry.retries) return { reply, heard, tries, unmet };
    const delayMs = retry.delay?.resolve(scope) ?? DEFAULT_DELAY_MS;
    if (deadline !== undefined && performance.now() + delayMs >= deadline) {
      const message = `the step timed out: its ${formatDuration(limitMs ?? 0)} leave no room for try ${tries + 1}`;
      return { reply, heard, tries, unmet, timedOut: { message } };
    }
    await pause(delayMs, signal);
    signal?.throwIfAborted();
  }
}
