import { type ToolOptions, tool } from "../action/tool.ts";
import type { Template } from "../template/template.ts";
import type { Step } from "./plan.ts";

/** A step's tool action. Tools alone have schemas to check and coverage to prove, so other code asks for them. */
export interface ToolStep extends ToolOptions {
  readonly name: Template;
}

/** Every row asks again. */
const known = new WeakMap<Step, ToolStep>();

export function toolStepOf(step: Step): ToolStep | undefined {
  if (step.kind !== "call" || step.action !== tool) return undefined;
  return known.get(step) ?? known.getOrInsert(step, { name: step.value as Template, ...step.options });
}
