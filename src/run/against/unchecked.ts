import { assert } from "../../action/assert.ts";
import type { CallStep, Step } from "../../rondo/plan.ts";

const uncheckedCalls = new WeakMap<CallStep, CallStep>();

/** The same call for a reference. What it expects of errors stays, since that decides what is sent and tried again. */
export function uncheckedCall(step: CallStep): CallStep {
  return uncheckedCalls.getOrInsertComputed(step, () => ({
    ...step,
    expect: step.expect.filter(({ check }) => check.kind === "error"),
  }));
}

/** A hook's steps for a reference. Checks stay only where they choose between a `block` and its `rescue`. */
export function uncheckedSteps(steps: readonly Step[]): Step[] {
  return steps.flatMap((step): Step | Step[] => {
    switch (step.kind) {
      case "call":
        return uncheckedCall(step);
      case "local":
        return step.action === assert ? [] : step;
      case "motif":
        return { ...step, steps: uncheckedSteps(step.steps) };
      default: {
        const block = step.rescue.length > 0 ? step.block : uncheckedSteps(step.block);
        return { ...step, block, rescue: uncheckedSteps(step.rescue), always: uncheckedSteps(step.always) };
      }
    }
  });
}
