import { type ToolOptions, tool } from "../action/tool.ts";
import type { Template } from "../template/template.ts";
import type { Step } from "./plan.ts";

/** A step's tool action. Tools alone have schemas to check and coverage to prove, so other code asks for them. */
export interface ToolStep extends ToolOptions {
  readonly name: Template;
}

export function toolStepOf(step: Step): ToolStep | undefined {
  return step.kind === "call" && step.action === tool ? { name: step.value as Template, ...step.options } : undefined;
}
