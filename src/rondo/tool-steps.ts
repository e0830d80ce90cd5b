import type { JsonObject } from "../base/json.ts";
import type { Scope } from "../language/template/scope.ts";
import { Template } from "../language/template/template.ts";
import { request } from "../steps/actions/request.ts";
import { type ToolOptions, tool } from "../steps/actions/tool.ts";
import type { ActionStep, Step } from "./plan.ts";

/** A step's tool action. Tools alone have schemas to check and coverage to prove, so other code asks for them. */
export interface ToolStep extends ToolOptions {
  readonly name: Template;
}

/** Every row asks again. */
const known = new WeakMap<Step, ToolStep>();

export function toolStepOf(step: Step): ToolStep | undefined {
  if (step.kind !== "action" || step.action !== tool) return undefined;
  return known.get(step) ?? known.getOrInsert(step, { name: step.value as Template, ...step.options });
}

/** Whether it is `request: tools/call`, which goes past the tool's schema and proves no coverage. */
export function isRawToolCall({ action, value }: ActionStep, scope: Scope): boolean {
  return action === request && (value as Template).render(scope) === "tools/call";
}

/** A step that calls a tool with exactly these arguments, whether or not it is listed or read-only. */
export function generatedStep(name: string, args: JsonObject): ActionStep {
  const value = Template.literal(name);
  const options: ToolOptions = {
    args: { kind: "literal", value: args },
    allow_destructive: true,
    allow_unlisted: true,
  };
  const own = { name: value, id: name, at: { file: name }, tags: [], expect: [], ignoreErrors: false };
  return { kind: "action", action: tool, value, options, ...own, snapshot: { enabled: false, offset: 0 } };
}
