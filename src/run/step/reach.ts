import type { ExpectedError } from "../../check/check.ts";
import { fault } from "../../mcp/failure.ts";
import { refusalIn } from "../../mcp/refusal.ts";
import type { Exchange, Session } from "../../mcp/session.ts";
import type { FatalError } from "../../model/fatal.ts";
import type { Problem } from "../../model/problem.ts";
import type { CallStep } from "../../rondo/plan.ts";
import { serverOf } from "../../rondo/servers.ts";
import { toolStepOf } from "../../rondo/tool-steps.ts";
import type { Scope } from "../../template/scope.ts";
import { handledRefusal, type Refusals } from "../environment/server.ts";
import type { StepContext } from "./context.ts";
import { mayHaveUnlistedTools, noteListing } from "./tool-misses.ts";

/** A step got no further than the handshake or the list of tools, so its call was not sent. */
export class TurnedAway {
  /** Stands in for that of the call. */
  readonly exchange: Exchange;

  constructor(
    problem: Problem,
    startedAt: number,
    readonly failedStart?: FatalError,
  ) {
    this.exchange = { response: fault(problem), durationMs: performance.now() - startedAt, questions: [], startedAt };
  }
}

export type Reached = Session | TurnedAway;

/** A tool that is missing from the list may have been added since, so the list is read again before it is refused. */
function needsFreshTools(step: CallStep, session: Session, scope: Scope, mayBeHidden: boolean): boolean {
  const toolStep = toolStepOf(step);
  if (!toolStep) return false;
  if (session.toolsChanged) return true;
  const isMissing = !(mayBeHidden || toolStep.allow_unlisted || session.tools.has(toolStep.name.render(scope)));
  return isMissing && mayHaveUnlistedTools(session);
}

async function withFreshTools(session: Session, options: StepContext, expectsRefusal: boolean): Promise<Reached> {
  const startedAt = performance.now();
  const noteListed = noteListing(session);
  const problem = await session.refreshTools({ timeoutMs: options.timeoutMs, signal: options.signal });
  if (!problem) noteListed();
  // A server may guard its list and forget the call, which is what the step is there to find.
  return !problem || (expectsRefusal && refusalIn(problem)) ? session : new TurnedAway(problem, startedAt);
}

/**
 * The session for one try of a step, with the tools up to date unless the call `isFilledIn` already.
 * A promise only where that takes a request. Throws a failed start that the step has no way to deal with.
 */
export function reach(
  step: CallStep,
  expected: ExpectedError,
  context: StepContext,
  isFilledIn: boolean,
): Reached | Promise<Reached> {
  const expectsRefusal = expected.status !== undefined;
  const refusals: Refusals | undefined = expectsRefusal ? "expected" : step.retry && "retried";
  const listed = (session: Session): Reached | Promise<Reached> =>
    !isFilledIn && needsFreshTools(step, session, context.scope, expectsRefusal)
      ? withFreshTools(session, context, expectsRefusal)
      : session;
  const session = context.sessions.get(serverOf(step, context.rondo), refusals);
  if (!(session instanceof Promise)) return listed(session);
  const startedAt = performance.now();
  return session.then(listed, (error) => {
    const problem = handledRefusal(error, refusals);
    if (!problem) throw error;
    return new TurnedAway(problem, startedAt, error);
  });
}
