import { textOf } from "../model/json.ts";
import { problemOf } from "../model/problem.ts";
import { uniqueNames } from "../model/words.ts";
import { loopItems } from "../rondo/analysis/walk.ts";
import type { LeafStep, Step } from "../rondo/plan.ts";
import { pause } from "../system/wait.ts";
import type { Binding, Scope } from "../template/scope.ts";
import { playCall } from "./call.ts";
import type { Frame } from "./player.ts";
import { type Acted, addResult, failedWith, PASSED, skippedFor } from "./results.ts";

/** The result of a step whose `when` keeps it from playing. Throws a ProblemError where that cannot be evaluated. */
export function heldBack({ when }: Step, scope: Scope): Acted | undefined {
  return when && !when.holds(scope) ? skippedFor(`when is false: ${when.expression.source}`) : undefined;
}

async function actLocally(step: Exclude<LeafStep, { kind: "call" }>, { player, scope, signal }: Frame): Promise<Acted> {
  if (step.kind === "sleep") await pause(step.duration.resolve(scope), signal);
  else for (const [key, formula] of step.values) player.capture(scope, key, textOf(formula.value(scope)));
  signal?.throwIfAborted();
  return PASSED;
}

async function playOnce(step: LeafStep, frame: Frame): Promise<boolean> {
  frame.signal?.throwIfAborted();
  const started = performance.now();
  let acted: Acted;
  try {
    acted =
      heldBack(step, frame.scope) ?? (await (step.kind === "call" ? playCall(step, frame) : actLocally(step, frame)));
  } catch (error) {
    acted = failedWith(problemOf(error));
  }
  // A plain call's time is the server's alone, so that the first row does not carry the server's start.
  const isPlainCall = step.kind === "call" && !step.retry;
  return addResult(step, acted, frame, (isPlainCall ? acted.callMs : undefined) ?? performance.now() - started);
}

async function playLoop(step: LeafStep, loop: NonNullable<LeafStep["loop"]>, frame: Frame): Promise<boolean> {
  let items: Binding[];
  try {
    // A `when` that does not look at the item may be there to guard the list itself.
    const held = step.when?.expression.variables.includes("item") ? undefined : heldBack(step, frame.scope);
    items = held ? [] : loopItems(loop, frame.scope);
    if (items.length === 0) return addResult(step, held ?? skippedFor("the loop has no items"), frame);
  } catch (error) {
    return addResult(step, failedWith(problemOf(error)), frame);
  }
  const unique = uniqueNames();
  let passed = true;
  for (const item of items) {
    passed =
      (await playOnce(step, { ...frame, scope: frame.scope.withItem(item), item: unique(textOf(item.value)) })) &&
      passed;
    if (!passed && frame.stopsAtFailure) break;
  }
  return passed;
}

/** Resolves to whether the step passed. */
export function playLeaf(step: LeafStep, frame: Frame): Promise<boolean> {
  return step.loop ? playLoop(step, step.loop, frame) : playOnce(step, frame);
}
