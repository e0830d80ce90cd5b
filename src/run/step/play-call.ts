import { expectedError } from "../../check/expectations.ts";
import { expectsError, toleratesError } from "../../check/expected-error.ts";
import type { Exchange, Session } from "../../mcp/session.ts";
import { type CallSpan, epochMs, newSpanId, traceparentOf } from "../../model/span.ts";
import { counted } from "../../model/words.ts";
import type { CallStep } from "../../rondo/plan.ts";
import { serverOf } from "../../rondo/servers.ts";
import { LEFT_OUT } from "../../snapshot/baselines.ts";
import { pause } from "../../system/wait.ts";
import { withProblem } from "../environment/server.ts";
import { notificationWait } from "./await-notifications.ts";
import type { StepContext } from "./context.ts";
import { withLogs, withRecord } from "./evidence.ts";
import { judgeCall, type ReferenceCheck } from "./judge-call.ts";
import { failedWith, NONE, type StepOutcome } from "./outcome.ts";
import { reach, TurnedAway } from "./reach.ts";
import { type ResolvedCall, resolveCall, sentBy, withMeta } from "./resolve-call.ts";
import { type LastTry, Tries } from "./retry.ts";
import { capturesSecret, withholdResponse } from "./secret-captures.ts";
import { noteStepPlayed } from "./tool-misses.ts";

function spanOf({ request }: ResolvedCall, { tracing }: StepContext): CallSpan | undefined {
  return tracing && { spanId: newSpanId(), ...tracing, method: request.method, startedAt: epochMs() };
}

function send(
  call: ResolvedCall,
  session: Session,
  timeoutMs: number,
  span: CallSpan | undefined,
  context: StepContext,
): Promise<Exchange> {
  const { step, answers, expected } = call;
  const request = span ? withMeta(call.request, { traceparent: traceparentOf(span) }) : call.request;
  const { sessions, signal, row, scope } = context;
  const hasAllNotifications = step.notifications && notificationWait(call, scope);
  if (request.subscribesTo !== undefined) sessions.noteSubscription(session);
  // What a hook subscribes to is for all rows.
  const subscriber = row && sessions;
  return session.request(request, {
    timeoutMs,
    signal,
    answers,
    hasAllNotifications,
    subscriber,
    wantsBreaches: expected.graceful,
    mayIgnoreFault: step.retry !== undefined || step.ignoreErrors,
  });
}

/** Takes a call's last try. Without a `session`, the step was turned away before it could send the call. */
export type Conclude<T> = (
  call: ResolvedCall,
  lastTry: LastTry,
  session: Session | undefined,
  span: CallSpan | undefined,
  context: StepContext,
) => T;

export function judged(
  call: ResolvedCall,
  lastTry: LastTry,
  session: Session | undefined,
  span: CallSpan | undefined,
  context: StepContext,
  reference?: ReferenceCheck,
): StepOutcome | Promise<StepOutcome> {
  const { step, request } = call;
  const { problems, contentChecked, checks, skippedBaseline } = judgeCall(call, lastTry, context, reference);
  const { exchange, output, tries, timedOut } = lastTry;
  const { method, params } = request;
  const server = serverOf(step, context.rondo);
  const passed = problems.length === 0;
  if (session && output?.isError === false && method === "tools/call")
    context.onToolResult?.(server, session, params, output);
  const notes = tries > 1 ? [`took ${counted(tries, "try", "tries")}`] : NONE;
  const outcome: StepOutcome = {
    status: passed ? "passed" : !output || timedOut ? "errored" : "failed",
    problems,
    notes: skippedBaseline ? [...notes, LEFT_OUT] : notes,
    checks,
    skippedBaseline,
    target: request.target,
    callMs: output && exchange.durationMs,
    sent: passed || !session ? undefined : sentBy(request),
    span,
    basis: output ? "response" : "fault",
    exercise:
      session && !output?.refusal
        ? {
            server,
            method,
            params,
            passed,
            succeeded: output?.isError === false,
            expectsError: expectsError(call.expected),
            hasSharedError: reference?.sharesError === true && !expectsError(call.expected),
            checked: contentChecked,
          }
        : undefined,
  };
  const { evidence } = context;
  if (!session || !evidence) return outcome;
  const recorded = evidence.verbose || evidence.artifacts ? withRecord(outcome, call, lastTry, context) : outcome;
  if (passed) return recorded;
  return withLogs(problems, step, session, exchange, context).then((logged) => ({ ...recorded, problems: logged }));
}

/**
 * Fills in a call, sends it for as long as `retry` asks, and hands the last try to `conclude`.
 * Throws a ProblemError where it cannot be filled in.
 */
export async function sendCall<T>(
  step: CallStep,
  context: StepContext,
  conclude: Conclude<T | Promise<T>>,
  sendsMisfits = false,
): Promise<T | StepOutcome> {
  const { sessions, scope, safe, signal, rondo } = context;
  const expected = expectedError(step.expect, scope);
  const tries = new Tries(context);
  // Only a call that was filled in with the server's tools at hand is ever sent, since they type it and guard it.
  let sendable: ResolvedCall | undefined;
  let span: CallSpan | undefined;
  for (;;) {
    const reaching = reach(step, expected, context, sendable !== undefined);
    const reached = reaching instanceof Promise ? await reaching : reaching;
    const isTurnedAway = reached instanceof TurnedAway;
    if (!isTurnedAway)
      sendable ??= resolveCall(step, context, { tools: reached.tools, safe, warn: rondo.warn }, expected);
    const objections = sendable?.request.objections;
    if (objections?.length && !toleratesError(expected) && !sendsMisfits) return failedWith(...objections);

    const call = sendable ?? resolveCall(step, context, {}, expected);
    const timeoutMs = tries.begin(call);
    span ??= spanOf(call, context);
    const exchange = isTurnedAway ? reached.exchange : await send(call, reached, timeoutMs, span, context);
    noteStepPlayed();
    if (capturesSecret(step, context)) withholdResponse(call, exchange.response, context);
    if (exchange.response.kind === "fault") {
      signal?.throwIfAborted();
      sessions.forgetIfLost(serverOf(step, rondo));
    }
    const next = tries.end(call, exchange);
    if (typeof next !== "number") {
      if (isTurnedAway && reached.failedStart && !next.output) throw withProblem(reached.failedStart, next.timedOut);
      return conclude(call, next, isTurnedAway ? undefined : reached, span, context);
    }
    await pause(next, signal);
    signal?.throwIfAborted();
  }
}

export function playCall(step: CallStep, context: StepContext): Promise<StepOutcome> {
  return sendCall(step, context, judged);
}
