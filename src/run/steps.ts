import { problemOf } from "../model/problem.ts";
import { isFailure } from "../model/result.ts";
import { isLeaf, motifScope } from "../rondo/analysis/walk.ts";
import type { BlockStep, MotifStep, Step } from "../rondo/plan.ts";
import { heldBack, playLeaf } from "./leaf.ts";
import type { Frame } from "./player.ts";
import { addResult, failedWith, forgiven } from "./results.ts";
import type { PlayedStep } from "./runtime.ts";

async function playBlock({ block, rescue, always }: BlockStep, frame: Frame): Promise<boolean> {
  const { results } = frame.player;
  const first = results.length;
  let passed = false;
  try {
    passed = await playSteps(block, { ...frame, stopsAtFailure: true });
    const end = results.length;
    const isClean = !passed && (await playSteps(rescue, { ...frame, stopsAtFailure: false }));
    // A rescue in which every step was skipped has rescued nothing.
    if (isClean && results.slice(end).some(({ status }) => status === "passed")) {
      for (let index = first; index < end; index++) results[index] = forgiven(results[index] as PlayedStep, "rescued");
      passed = !results.slice(first, end).some(isFailure);
    }
  } finally {
    passed = (await playSteps(always, { ...frame, stopsAtFailure: false, signal: undefined })) && passed;
  }
  return passed;
}

async function playGroup(step: BlockStep | MotifStep, frame: Frame): Promise<boolean> {
  frame.signal?.throwIfAborted();
  let inner: Frame;
  try {
    const held = heldBack(step, frame.scope);
    if (held) return addResult(step, held, frame);
    inner = {
      ...frame,
      path: [...frame.path, step.id],
      scope: step.kind === "motif" ? motifScope(step, frame.scope) : frame.scope,
    };
  } catch (error) {
    return addResult(step, failedWith(problemOf(error)), frame);
  }
  return step.kind === "motif" ? playSteps(step.steps, inner) : playBlock(step, inner);
}

/** Plays steps in order and adds their results to the player's. Resolves to whether all passed. */
export async function playSteps(steps: readonly Step[], frame: Frame): Promise<boolean> {
  let passed = true;
  for (const step of steps) {
    passed = (await (isLeaf(step) ? playLeaf(step, frame) : playGroup(step, frame))) && passed;
    if (!passed && frame.stopsAtFailure) break;
  }
  return passed;
}
