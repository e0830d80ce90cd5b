// The second stage of a step. Every request of every command is sent from here.

import { formatDuration } from "../../base/duration.ts";
import type { FatalError } from "../../base/fatal.ts";
import { type Json, type JsonObject, objectOrEmpty } from "../../base/json.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { NONE } from "../../base/result.ts";
import { deadlineOf, pause } from "../../base/system/wait.ts";
import { counted } from "../../base/words.ts";
import type { Scope } from "../../language/template/scope.ts";
import { fault, httpErrorOf } from "../../mcp/failure.ts";
import { httpErrorIn } from "../../mcp/http-error.ts";
import type { Exchange, Session } from "../../mcp/session.ts";
import { UNMODIFIED } from "../../rondo/modifiers.ts";
import { type ActionStep, isCall } from "../../rondo/plan.ts";
import { scopeOf } from "../../rondo/rondo.ts";
import { serverOf } from "../../rondo/servers.ts";
import { generatedStep, isRawToolCall, toolStepOf } from "../../rondo/tool-steps.ts";
import type { ActionRequest, CallAction, LocalServers } from "../../steps/actions/action.ts";
import { callOutputOf, type ServerResponse } from "../../steps/actions/call-output.ts";
import type { ExpectedError } from "../../steps/checks/check.ts";
import { expectedError } from "../../steps/checks/expectations.ts";
import { toleratesError, unexpectedError } from "../../steps/checks/expected-error.ts";
import { type HttpErrorHandling, handledHttpError, withProblem } from "../environment/server.ts";
import type { ActionContext, PendingAction, StepEnvironment } from "../hooks.ts";
import { notificationWait } from "./await-notifications.ts";
import { captureKey, capturesSecret, type Performed, sentCall, untilObjection, withhold } from "./output.ts";
import { type Resolved, resolveStep } from "./resolve.ts";
import { RowSessions } from "./row-sessions.ts";
import { Watch } from "./watch.ts";

const DEFAULT_DELAY_MS = 5000;

/** What one try has shown. */
type Observed = Pick<Performed, "output" | "fault" | "call">;

// A tool that is missing from the list may have been added without notice, by any step: a call, also on another
// server, or a wait. Until one has been played, reading the list yet again would only cost its length in every row.
let triesEnded = 0;
const listedAfterTry = new WeakMap<Session, number>();

/** The server has refused the handshake or the list of tools, so the step's own call was not sent. */
interface Unreached {
  readonly problem: Problem;
  readonly failedStart?: FatalError;
}

function needsFreshTools(step: ActionStep, session: Session, scope: Scope, mayBeHidden: boolean): boolean {
  const toolStep = toolStepOf(step);
  // Under `--safe`, the list says whether a call may be sent.
  if (!toolStep) return session.toolsChanged && isRawToolCall(step, scope);
  if (session.toolsChanged) return true;
  const isMissing = !(mayBeHidden || toolStep.allow_unlisted || session.tools.has(toolStep.name.render(scope)));
  return isMissing && listedAfterTry.get(session) !== triesEnded;
}

/**
 * The session for one try of a step, with the tools up to date unless the step `isResolved` already.
 * A promise only where that takes a request, so that a row's call goes out before the last row is reported.
 */
function reach(
  step: ActionStep,
  expected: ExpectedError,
  { sessions, scope, rondo, run, signal }: ActionContext,
  isResolved: boolean,
): Session | Promise<Session | Unreached> {
  const expectsHttpError = expected.status !== undefined;
  const handling: HttpErrorHandling | undefined = expectsHttpError ? "expected" : step.retry && "retried";
  const refreshed = async (session: Session): Promise<Session | Unreached> => {
    const askedAfter = triesEnded;
    const problem = await session.refreshTools({ timeoutMs: run.timeoutMs, signal });
    if (!problem) listedAfterTry.set(session, askedAfter);
    // A server may guard its list and forget the call, which is what the step is there to find.
    return !problem || (expectsHttpError && httpErrorIn(problem)) ? session : { problem };
  };
  const listed = (session: Session): Session | Promise<Session | Unreached> =>
    !isResolved && needsFreshTools(step, session, scope, expectsHttpError) ? refreshed(session) : session;
  const session = sessions.get(serverOf(step, rondo), handling);
  if (!(session instanceof Promise)) return listed(session);
  return session.then(listed, (failedStart) => {
    const problem = handledHttpError(failedStart, handling);
    if (!problem) throw failedStart;
    return { problem, failedStart };
  });
}

function send(resolved: Resolved, session: Session, timeoutMs: number, context: ActionContext): Promise<Exchange> {
  const { step, answers, expected, cancelAfterMs } = resolved;
  const request = resolved.request as ActionRequest;
  const { sessions, signal, row, scope } = context;
  if (request.subscribesTo !== undefined) sessions.noteSubscription(session);
  return session.request(request, {
    timeoutMs,
    signal,
    answers,
    cancelAfterMs,
    hasAllNotifications: step.notifications && notificationWait(resolved, scope),
    // What `before` subscribes to is for all rows.
    subscriber: row && sessions,
    wantsBreaches: expected.graceful,
    mayIgnoreFault: step.retry !== undefined || step.ignoreErrors,
  });
}

/** An HTTP error is a fault, unless the step expects one. */
function observedIn(exchange: Exchange, session: Session | undefined, { step, expected }: Resolved): Observed {
  const { response, durationMs, notifications } = exchange;
  const call = { exchange, session };
  const httpError = expected.status !== undefined || expected.graceful ? httpErrorOf(response) : undefined;
  if (!httpError && response.kind === "fault") return { call, fault: response.problem };
  const seen = httpError ? ({ kind: "httpError", httpError } as const) : (response as ServerResponse);
  const output = callOutputOf(step.action as CallAction, seen, durationMs);
  return { call, output: notifications ? Object.assign(output, { notifications }) : output };
}

/** How long the server took. Undefined where it gave no response. */
export function callMsOf({ call, output }: Observed): number | undefined {
  return call && output && !call.exchange.isCancelled ? call.exchange.durationMs : undefined;
}

function serversFor(step: ActionStep, { rondo, sessions, environment }: ActionContext): LocalServers {
  const { stack } = environment as StepEnvironment;
  return {
    settings: () => [...rondo.servers.keys()].map((name) => stack.server(name).setup.settings()),
    ports: () => stack.serverPorts(),
    restart(timeoutMs) {
      sessions.forget(serverOf(step, rondo));
      return (environment as StepEnvironment).restart(serverOf(step, rondo), timeoutMs);
    },
  };
}

async function performTask({ step, task }: Resolved, timeoutMs: number, context: ActionContext): Promise<Observed> {
  const { signal, playMembers } = context;
  const startedAt = performance.now();
  const capture = (key: string, text: string, data?: Json): void => captureKey(context, key, text, data);
  const result = await task?.perform({ signal, timeoutMs, playMembers, capture, servers: serversFor(step, context) });
  signal?.throwIfAborted();
  if (!result) return {};
  if ("fault" in result) return result;
  const { text, error } = result;
  const durationMs = performance.now() - startedAt;
  return {
    output: { output: text, blocks: [text], response: {}, isError: error !== undefined, durationMs, ...result },
  };
}

function tryOnce(
  resolved: Resolved,
  session: Session | undefined,
  timeoutMs: number,
  context: ActionContext,
): Promise<Observed> {
  if (!session) return performTask(resolved, timeoutMs, context);
  return send(resolved, session, timeoutMs, context).then((exchange) => observedIn(exchange, session, resolved));
}

/** The same, where what happens meanwhile is the step's. */
function tryWatched(watch: Watch, ...own: Parameters<typeof tryOnce>): Promise<Observed> {
  const [, , timeoutMs, { signal }] = own;
  return watch.during(async () => {
    const deadline = deadlineOf({ timeoutMs, signal });
    const observed = await tryOnce(...own);
    if (observed.output) await watch.complete(observed.output, deadline);
    return observed;
  });
}

/** Gives the try that ends the step, or else the milliseconds to wait before the next. */
function afterTry(performed: Performed, { scope, run }: ActionContext): Performed | number {
  const { resolved, output, call, tries, startedAt } = performed;
  const { step, expected, modifiers, retryDelayMs } = resolved;
  const { retry } = step;
  // Another try could not take back a request that had no answer.
  if (!retry || performed.traffic?.problems.length) return performed;
  const objection = output && untilObjection(resolved, output, scope);
  const unmet = objection && { ...objection, message: `after ${counted(tries, "try", "tries")}, ${objection.message}` };
  const isSettled = output && (retry.until ? !unmet : !unexpectedError(expected, output, sentCall(resolved)));
  if (isSettled || tries > retry.retries) return { ...performed, unmet };

  const askedMs = call && httpErrorOf(call.exchange.response)?.retryAfterMs;
  const waitMs = Math.max(askedMs ?? 0, retryDelayMs ?? (askedMs === undefined ? DEFAULT_DELAY_MS : 0));
  const limitMs = modifiers.timeoutMs ?? run.timeoutMs;
  const limit = formatDuration(limitMs);
  // A server's word alone must not hold a run for longer than a silent server could.
  if (askedMs !== undefined && askedMs > limitMs) {
    const message = `Retry-After asks for ${formatDuration(askedMs)}, which is longer than the timeout of ${limit}`;
    return { ...performed, unmet, timedOut: { message, hint: "to wait that long, raise the timeout" } };
  }
  if (modifiers.timeoutMs === undefined || performance.now() + waitMs < startedAt + limitMs) return waitMs;
  return {
    ...performed,
    unmet,
    timedOut: { message: `the step timed out: its ${limit} leave no room for try ${tries + 1}` },
  };
}

function expectedOf(step: ActionStep, { scope, rondo }: ActionContext): ExpectedError {
  const expected = expectedError(step.expect, scope);
  const refusals = isCall(step) && rondo.servers.get(serverOf(step, rondo))?.refusals;
  return refusals ? { ...expected, refusals } : expected;
}

/**
 * Resolves an action and performs it, for as long as `retry` asks. Throws a ProblemError where it cannot be filled in,
 * and a failed start that the step has no way to deal with.
 */
export async function perform(
  { step, context, sendsInvalid }: PendingAction<ActionContext>,
  expected: ExpectedError = expectedOf(step, context),
): Promise<Performed> {
  const { run, rondo, sessions, signal, apis } = context;
  // Only a call that was filled in with the server's tools at hand is ever sent, since they type it and guard it.
  let ready: Resolved | undefined;
  let startedAt = 0;
  let watch: Watch | undefined;
  let earlierMs: number[] | undefined;
  if (step.action.kind === "local" && step.action.servers === "all")
    for (const server of rondo.servers.keys()) await sessions.get(server);
  for (let tries = 1; ; tries++) {
    const reaching = isCall(step) ? reach(step, expected, context, ready !== undefined) : undefined;
    const reachedFrom = reaching instanceof Promise ? performance.now() : 0;
    const reached = reaching instanceof Promise ? await reaching : reaching;
    const [session, unreached] = reached && "problem" in reached ? [undefined, reached] : [reached, undefined];
    if (!unreached)
      ready ??= resolveStep(
        step,
        context,
        { tools: session?.tools, safe: run.safe, warn: rondo.warn, secrets: run.secrets },
        expected,
      );
    const [objection, ...others] = ready?.request?.objections ?? NONE;
    if (objection && !toleratesError(expected) && !sendsInvalid) throw new ProblemError(objection, ...others);
    const resolved = ready ?? resolveStep(step, context, {}, expected);

    // The step's own timeout runs from its first try.
    const ownMs = resolved.modifiers.timeoutMs;
    const now = performance.now();
    if (tries === 1) startedAt = now;
    const timeoutMs = ownMs === undefined ? run.timeoutMs : Math.max(1, ownMs - (now - startedAt));
    let observed: Observed;
    if (unreached) {
      const exchange = {
        response: fault(unreached.problem),
        startedAt: reachedFrom,
        durationMs: now - reachedFrom,
        questions: [],
      };
      observed = observedIn(exchange, undefined, resolved);
    } else if (apis ?? step.changes ?? step.stderr ?? step.watchesConduct) {
      watch ??= new Watch(resolved, context);
      observed = await tryWatched(watch, resolved, session, timeoutMs, context);
    } else observed = await tryOnce(resolved, session, timeoutMs, context);
    triesEnded++;

    const { output, call } = observed;
    const performed: Performed = {
      resolved,
      output,
      fault: observed.fault,
      call,
      traffic: watch?.traffic,
      startedAt,
      tries,
      earlierMs,
    };
    if (output && ownMs !== undefined) Object.assign(output, { timeoutMs: ownMs });
    if (capturesSecret(step, rondo)) withhold(performed, context);
    if (call?.exchange.response.kind === "fault") {
      signal?.throwIfAborted();
      sessions.forgetIfLost(serverOf(step, rondo));
    }
    const next = afterTry(performed, context);
    if (typeof next !== "number") {
      if (unreached?.failedStart && !output) throw withProblem(unreached.failedStart, next.timedOut);
      return next;
    }
    const callMs = callMsOf(observed);
    if (callMs !== undefined) earlierMs = [...(earlierMs ?? NONE), callMs];
    await (watch ? watch.during(() => pause(next, signal)) : pause(next, signal));
    signal?.throwIfAborted();
  }
}

/** A call of a tool that no rondo has written. */
interface GeneratedToolCall {
  readonly session: Session;
  readonly name: string;
  readonly args: JsonObject;
  readonly meta?: Json;
  readonly timeoutMs?: number;
  readonly expected?: ExpectedError;
  readonly watchesConduct?: boolean;
}

/** Performs such a call as it is given, whatever the tool's schema and its marks say. */
export async function callTool(
  { session, name, args, meta, timeoutMs, expected, watchesConduct }: GeneratedToolCall,
  {
    run,
    rondo,
    apis,
    routes,
    row,
    environment,
  }: Pick<ActionContext, "run" | "rondo" | "apis" | "routes" | "row" | "environment">,
): Promise<Performed & { readonly exchange: Exchange }> {
  const modifiers = { ...UNMODIFIED, timeoutMs, meta: objectOrEmpty(meta) };
  const sessions = new RowSessions(() => session);
  const step = { ...generatedStep(name, args), watchesConduct };
  const context = {
    run,
    rondo,
    apis,
    routes,
    row,
    environment,
    sessions,
    scope: scopeOf(rondo),
    defaults: () => modifiers,
    signal: run.signal,
  };
  const performed = await perform({ step, context, sendsInvalid: true }, expected);
  return { ...performed, exchange: performed.call?.exchange as Exchange };
}
