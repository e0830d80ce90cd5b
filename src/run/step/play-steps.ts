import { asFatal } from "../../base/fatal.ts";
import { type Problem, ProblemError, problemOf } from "../../base/problem.ts";
import { failedWith, isExcusedBy, isFailure, NONE, type StepOutcome, type StepResult } from "../../base/result.ts";
import { TimeSlice } from "../../base/system/wait.ts";
import { counted } from "../../base/words.ts";
import { type Iteration, isPassedOver, iterationsOf, stepName } from "../../rondo/analysis/iterations.ts";
import { isIdleGroup, isNamedBlock, motifScope } from "../../rondo/analysis/walk.ts";
import { resolveModifiers } from "../../rondo/modifiers.ts";
import type { ActionStep, BlockStep, MotifStep, Step } from "../../rondo/plan.ts";
import { serversCalledBy } from "../../rondo/servers.ts";
import { type HookedIteration, type PlayedAction, type PlayedSteps, type StepContext, wrapped } from "../hooks.ts";
import { Forks } from "./forks.ts";
import { judge } from "./judge.ts";
import { capture, choose, holdingOutput } from "./output.ts";
import { callMsOf, perform } from "./perform.ts";
import { sentBy, unplayedOutcome } from "./resolve.ts";

/** Steps that are local or skipped wait for nothing, and so would never let a signal through. */
const timeSlice = new TimeSlice();

export function stepResult(
  step: Step,
  where: Iteration & Pick<StepResult, "blocks">,
  outcome: StepOutcome,
  durationMs = 0,
): StepResult {
  const [name, { at }, { blocks }] = [stepName(step, where), step, where];
  // Listed rather than spread, so that all results have one shape and stay quick to read.
  const { status, problems, notes, target, callMs, otherCalls, sent, basis, checks } = outcome;
  return { name, at, status, durationMs, problems, notes, target, callMs, otherCalls, sent, basis, checks, blocks };
}

function outcomeOf({ performed, checks: results }: PlayedAction): StepOutcome {
  const { resolved, output, fault, call, tries, timedOut } = performed;
  let problems: readonly Problem[] = NONE;
  let notes: readonly string[] = tries > 1 ? [`took ${counted(tries, "try", "tries")}`] : NONE;
  let checks: StepResult["checks"] = resolved.step.action.isCheck ? "made" : undefined;
  for (const result of results) {
    if (result.problems.length > 0) problems = [...problems, ...result.problems];
    if (result.note !== undefined) notes = [...notes, result.note];
    if (result.status === "blank") checks ??= "blank";
    else if (result.status !== "skipped") checks = "made";
  }
  const hasPassed = problems.length === 0;
  return {
    status: hasPassed ? "passed" : fault || timedOut ? "errored" : "failed",
    problems,
    notes,
    checks,
    target: resolved.request?.target,
    callMs: callMsOf(performed),
    otherCalls: performed.earlierMs?.map((ms) => [resolved.request?.target ?? "", ms]),
    sent: hasPassed || (call && !call.session) ? undefined : sentBy(resolved),
    basis: call || output?.isFromServer ? (output ? "response" : "fault") : undefined,
  };
}

/** A failure turned into a pass with a note, where this excuse can clear it. */
function cleared(result: StepResult, excuse: "ignored" | "rescued"): StepResult {
  if (!isFailure(result) || !isExcusedBy(excuse, result)) return result;
  const notes = [...result.notes, ...result.problems.map(({ message }) => `${excuse}: ${message}`)];
  const sent = result.output === undefined ? undefined : result.sent;
  return { ...result, status: "passed", problems: NONE, cleared: result.problems, notes, sent };
}

async function finish(
  step: Step,
  outcome: StepOutcome,
  context: StepContext,
  durationMs?: number,
  played?: PlayedAction,
): Promise<PlayedSteps> {
  let result = stepResult(step, context, outcome, durationMs);
  for (const hooks of context.hooks) {
    const own = hooks.afterStep?.({ step, result, played }, context);
    if (own) result = (await own) ?? result;
  }
  return { results: [step.kind === "action" && step.ignoreErrors ? cleared(result, "ignored") : result] };
}

/** The pipeline of every action: resolve and perform, choose the output, capture it, judge it. */
async function playAction(step: ActionStep, context: StepContext): Promise<PlayedSteps> {
  const { hooks, scope, rondo } = context;
  const startedAt = performance.now();
  let played: PlayedAction;
  try {
    const performed = await wrapped(hooks, "aroundPerform", perform)({ step, context });
    const chosen = performed.output && choose(performed, performed.output);
    if (chosen) capture(performed, chosen, context);
    played = { performed, chosen, checks: judge(performed, chosen, scope, rondo) };
    for (const own of hooks) if (own.judge) played = { performed, chosen, checks: own.judge(played, context) };
  } catch (error) {
    if (!(error instanceof ProblemError)) throw error;
    return finish(step, failedWith(error.problem, ...error.others), context, performance.now() - startedAt);
  }
  for (const { warnings = NONE } of played.checks)
    for (const warning of warnings) rondo.warn({ place: step.at, ...warning });
  const outcome = outcomeOf(played);
  // A plain call's time is the server's alone, so that the first row does not carry the server's start.
  const durationMs = (step.retry ? undefined : outcome.callMs) ?? performance.now() - startedAt;
  return await finish(step, outcome, context, durationMs, played);
}

async function playWithRescue({ block, rescue }: BlockStep, context: StepContext): Promise<PlayedSteps> {
  const excuse = context.excuse ?? (rescue.length > 0 ? "rescued" : undefined);
  const tried = await playSteps(block, { ...context, stopsAtFailure: true, excuse });
  if (tried.interruptedBy || !tried.results.some(isFailure)) return tried;
  const { results, interruptedBy } = await playSteps(rescue, { ...context, stopsAtFailure: false });
  // A rescue in which every step was skipped has rescued nothing.
  const isRescued = !interruptedBy && !results.some(isFailure) && results.some(({ status }) => status === "passed");
  const earlier = isRescued ? tried.results.map((result) => cleared(result, "rescued")) : tried.results;
  return { results: [...earlier, ...results], interruptedBy };
}

/** Has every iteration of these steps in flight at once, and gives their results in the order in which they are written. */
async function playAtOnce(steps: readonly Step[], outer: StepContext): Promise<PlayedSteps> {
  const forks = new Forks();
  const context = { ...outer, fork: forks.fork };
  const turns = steps.flatMap((step) => Array.from(iterationsIn(step, context), (iteration) => ({ step, iteration })));
  const played = await Promise.all(
    turns.map(({ step, iteration }) =>
      playIteration(step, { ...iteration, scope: forks.fork(step, iteration.scope) }, outer).catch(
        (error): PlayedSteps => ({ results: NONE, interruptedBy: asFatal(error) }),
      ),
    ),
  );
  forks.join();
  return {
    results: played.flatMap(({ results }) => results),
    interruptedBy: played.find((each) => each.interruptedBy)?.interruptedBy,
  };
}

/** The members play as the work of the group's own step, which so sees all that they cause. */
async function playTogether(members: readonly Step[], own: ActionStep, outer: StepContext): Promise<PlayedSteps> {
  const { rondo, sessions, apis, scope, defaults } = outer;
  // A start would hold some members back, and its log would count as the group's. One that fails is met again.
  for (const server of serversCalledBy(members, rondo))
    await Promise.allSettled([Promise.try(() => sessions.get(server))]);
  const context = { ...outer, resetFiles: undefined, defaults: () => resolveModifiers(own.modifiers, scope, defaults) };
  if (isIdleGroup(own) && !apis) return playAtOnce(members, context);
  let inner: PlayedSteps = { results: NONE };
  const playMembers = async (): Promise<void> => {
    inner = await playAtOnce(members, context);
    if (inner.interruptedBy) throw inner.interruptedBy;
  };
  // Only its requests could differ from a baseline.
  const step = apis ? own : { ...own, snapshot: { ...own.snapshot, enabled: false } };
  const { results, interruptedBy } = await playSteps([step], { ...outer, playMembers });
  const provesNothing = isIdleGroup(own) || inner.results.every(({ status }) => status === "skipped");
  return { results: [...inner.results, ...(provesNothing ? results.filter(isFailure) : results)], interruptedBy };
}

async function playGroup(step: BlockStep | MotifStep, outer: StepContext): Promise<PlayedSteps> {
  const path = [...outer.path, step.id];
  const own = isNamedBlock(step) && { name: stepName(step, outer), at: step.at, path };
  const context = { ...outer, path, blocks: own ? [...(outer.blocks ?? NONE), own] : outer.blocks };
  const isTest = own || (step.kind === "block" && step.together && step.block.some(isNamedBlock));
  if (isTest && !outer.row && !outer.blocks) await outer.resetFiles?.();
  if (step.kind === "block" && step.together) return playTogether(step.block, step.together, context);
  if (step.kind === "block") {
    const main = await playWithRescue(step, context);
    const always = await playSteps(step.always, { ...context, stopsAtFailure: false, signal: undefined });
    return { results: [...main.results, ...always.results], interruptedBy: always.interruptedBy ?? main.interruptedBy };
  }
  try {
    return await playSteps(step.steps, { ...context, scope: motifScope(step, outer.scope) });
  } catch (error) {
    return finish(step, failedWith(problemOf(error)), outer);
  }
}

function iterationsIn(step: Step, context: StepContext): Iterable<HookedIteration> {
  let iterations: Iterable<HookedIteration> = iterationsOf(step, context.scope);
  for (const hooks of context.hooks) if (hooks.iterate) iterations = hooks.iterate(iterations, step, context);
  return "items" in step ? Iterator.from(iterations).filter((each) => !isPassedOver(step, each)) : iterations;
}

function playIteration(step: Step, iteration: HookedIteration, outer: StepContext): Promise<PlayedSteps> {
  const { scope, item, hooks = outer.hooks } = iteration;
  const context = scope === outer.scope && hooks === outer.hooks ? outer : { ...outer, scope, item, hooks };
  const unplayed = unplayedOutcome(iteration);
  if (unplayed) return finish(step, unplayed, context);
  return step.kind === "action" ? playAction(step, context) : playGroup(step, context);
}

/** Plays steps in order. It never rejects, so that the results so far outlive an interruption. */
export async function playSteps(steps: readonly Step[], context: StepContext): Promise<PlayedSteps> {
  const results: StepResult[] = [];
  try {
    for (const step of steps) {
      for (const iteration of iterationsIn(step, context)) {
        if (timeSlice.isDue) await timeSlice.yieldTurn();
        context.signal?.throwIfAborted();
        const played = await playIteration(step, iteration, context);
        for (const result of played.results) results.push(result);
        if (played.interruptedBy) return { results, interruptedBy: played.interruptedBy };
        if (context.stopsAtFailure && played.results.some(isFailure)) return { results };
      }
    }
    return { results };
  } catch (error) {
    return { results, interruptedBy: asFatal(error) };
  }
}

/** Plays the steps of a row, of `before` or of `after`, inside the hooks that wrap those. */
export function playAll(
  context: StepContext,
  play: (context: StepContext) => Promise<PlayedSteps>,
): Promise<PlayedSteps> {
  return holdingOutput(context, () => wrapped(context.hooks, "aroundSteps", play)(context));
}
