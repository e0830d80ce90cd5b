import { assert } from "../../action/assert.ts";
import { asFatal, type FatalError } from "../../model/fatal.ts";
import { problemOf } from "../../model/problem.ts";
import { isFailure, type StepResult } from "../../model/result.ts";
import { iterationsOf } from "../../rondo/analysis/iterations.ts";
import { isLeaf, motifScope } from "../../rondo/analysis/walk.ts";
import type { BlockStep, CallStep, LeafStep, LocalStep, MotifStep, Step } from "../../rondo/plan.ts";
import { type Comparison, LEFT_OUT } from "../../snapshot/baselines.ts";
import { Breather } from "../../system/wait.ts";
import { capture, type MirroredIteration, type StepContext, snapshotKeyOf } from "./context.ts";
import { failedWith, forgiven, PASSED, type StepOutcome, skippedFor, stepResult, unplayedOutcome } from "./outcome.ts";
import { playCall } from "./play-call.ts";
import { noteStepPlayed } from "./tool-misses.ts";

export interface PlayedSteps {
  /** One for each iteration that ended, in order. Blocks and motifs give those of their steps. */
  readonly results: readonly StepResult[];
  /** What cut the steps short: a signal, or a server that would not start. */
  readonly interruptedBy?: FatalError;
}

/** Steps that are local or skipped wait for nothing, and so would never let a signal through. */
const breather = new Breather();

function finished(step: Step, outcome: StepOutcome, context: StepContext, durationMs?: number): StepResult {
  if (isFailure(outcome)) context.baselines?.discard(snapshotKeyOf(step, context));
  const judged = isLeaf(step) && step.ignoreErrors ? forgiven(outcome, "ignored") : outcome;
  return stepResult(step, context, judged, durationMs);
}

export async function playLocal(step: LocalStep, context: StepContext): Promise<StepOutcome> {
  const { action, value, options } = step;
  const { scope, signal, evidence, mirror } = context;
  if (mirror) await mirror.playLocal(step);
  const task = action.resolve(value, options, scope);
  const captured: string[] = [];
  await task.perform({
    signal,
    capture(key, text, data) {
      capture(context, key, text, data);
      if (evidence?.verbose) captured.push(`${key} = ${text}`);
    },
  });
  noteStepPlayed();
  signal?.throwIfAborted();
  const passed: StepOutcome = action === assert ? { ...PASSED, checks: "made" } : PASSED;
  return evidence?.verbose ? { ...passed, output: captured.join("\n") || task.description } : passed;
}

async function playLeaf(step: LeafStep, context: StepContext): Promise<StepResult> {
  const started = performance.now();
  let outcome: StepOutcome;
  try {
    if (step.kind === "local") outcome = await playLocal(step, context);
    else outcome = await (context.mirror?.playCall(step, context) ?? playCall(step, context));
  } catch (error) {
    outcome = failedWith(problemOf(error));
  }
  // A plain call's time is the server's alone, so that the first row does not carry the server's start.
  const callMs = step.kind === "call" && !step.retry ? outcome.callMs : undefined;
  return finished(step, outcome, context, callMs ?? performance.now() - started);
}

async function playWithRescue({ block, rescue }: BlockStep, context: StepContext): Promise<PlayedSteps> {
  const mayBeExcused = context.mayBeExcused || rescue.length > 0;
  const tried = await playSteps(block, { ...context, stopsAtFailure: true, mayBeExcused });
  const hasFailed = tried.results.some(isFailure);
  // The steps that one run does not come to may be played by the next.
  for (const step of hasFailed ? block : rescue) context.baselines?.keep(snapshotKeyOf(step, context));
  if (tried.interruptedBy || !hasFailed) return tried;
  const { results, interruptedBy } = await playSteps(rescue, { ...context, stopsAtFailure: false });
  // A rescue in which every step was skipped has rescued nothing.
  const isRescued = !interruptedBy && !results.some(isFailure) && results.some(({ status }) => status === "passed");
  const earlier = isRescued ? tried.results.map((result) => forgiven(result, "rescued")) : tried.results;
  return { results: [...earlier, ...results], interruptedBy };
}

async function playBlock(step: BlockStep, context: StepContext): Promise<PlayedSteps> {
  const main = await playWithRescue(step, context);
  const always = await playSteps(step.always, { ...context, stopsAtFailure: false, signal: undefined });
  return { results: [...main.results, ...always.results], interruptedBy: always.interruptedBy ?? main.interruptedBy };
}

async function playGroup(step: BlockStep | MotifStep, context: StepContext): Promise<PlayedSteps> {
  const path = [...context.path, step.id];
  if (step.kind === "block") return playBlock(step, { ...context, path });
  try {
    return await playSteps(step.steps, { ...context, path, scope: motifScope(step, context.scope) });
  } catch (error) {
    return { results: [finished(step, failedWith(problemOf(error)), context)] };
  }
}

function outcomeOf({ problems, isLeftOut }: Comparison): StepOutcome {
  return isLeftOut ? { ...skippedFor(LEFT_OUT), skippedBaseline: true } : failedWith(...problems);
}

function contextOf({ scope, item, mirror }: MirroredIteration, outer: StepContext): StepContext {
  if (mirror) return { ...outer, scope, item, mirror };
  return scope === outer.scope ? outer : { ...outer, scope, item };
}

/** Plays steps in order. It never rejects, so that the results so far outlive an interruption. */
export async function playSteps(steps: readonly Step[], outer: StepContext): Promise<PlayedSteps> {
  const results: StepResult[] = [];
  try {
    for (const step of steps) {
      const items = outer.baselines && step.kind === "call" && step.loop ? new Set<string>() : undefined;
      let hasLooped = false;
      for (const iteration of outer.mirror?.iterationsOf(step, outer.scope) ?? iterationsOf(step, outer.scope)) {
        if (breather.isDue) await breather.breathe();
        outer.signal?.throwIfAborted();
        const context = contextOf(iteration, outer);
        const unplayed = unplayedOutcome(iteration);
        if (iteration.item !== undefined) items?.add(iteration.item);
        hasLooped ||= iteration.item !== undefined || iteration.isEmptyLoop === true;
        if (unplayed && !iteration.isEmptyLoop) context.baselines?.keep(snapshotKeyOf(step, context));
        let played: PlayedSteps;
        if (unplayed) played = { results: [finished(step, unplayed, context)] };
        else if (isLeaf(step)) played = { results: [await playLeaf(step, context)] };
        else played = await playGroup(step, context);
        for (const result of played.results) results.push(result);
        if (played.interruptedBy) return { results, interruptedBy: played.interruptedBy };
        if (outer.stopsAtFailure && played.results.some(isFailure)) return { results };
      }
      if (!items || !hasLooped) continue;
      const missing = outer.baselines?.missingItems({ ...snapshotKeyOf(step, outer), step: step as CallStep, items });
      if (!missing) continue;
      results.push(finished(step, outcomeOf(missing), outer));
      if (outer.stopsAtFailure && isFailure(results.at(-1) as StepResult)) return { results };
    }
    return { results };
  } catch (error) {
    return { results, interruptedBy: asFatal(error) };
  }
}
