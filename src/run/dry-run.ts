import { textOf } from "../model/json.ts";
import type { Rehearsed } from "../rondo/analysis/preview-steps.ts";
import type { CallStep } from "../rondo/plan.ts";
import type { Scope } from "../template/scope.ts";
import { bindValue, isAllBlank } from "../template/value.ts";
import { buildRequest, sentOf, targetOf } from "./request.ts";
import { type Acted, skippedFor } from "./results.ts";

function expectationNotes({ expect }: CallStep, scope: Scope): string[] {
  const checks = expect.checks
    .filter(({ check, value }) => check.assertsBlank || !isAllBlank(value, scope))
    .map(({ key, value }) => {
      const filled = bindValue(value, scope).value;
      return [key, JSON.stringify(Array.isArray(filled) && key !== "json" && filled.length === 1 ? filled[0] : filled)];
    });
  const others = [
    ["is_error", expect.isError?.template.render(scope)],
    ["error_code", expect.errorCode?.template.render(scope)],
    ["rule", expect.rule?.expression.source],
  ];
  return [...checks, ...others].filter(([, shown]) => shown).map(([key, shown]) => `expect ${key}: ${shown}`);
}

/** A step with its templates filled, and captures left as placeholders. */
export function expandStep({ step, scope, skipped }: Rehearsed): Acted {
  if (skipped) return skippedFor("when is false");
  if (step.kind === "sleep") return skippedFor(`sleep ${step.duration.template.render(scope)}`);
  if (step.kind === "set")
    return skippedFor(step.values.map(([key, { expression }]) => `${key} = ${expression.source}`).join("; "));
  const { action } = step;
  const { request } = buildRequest(action, scope);
  const whole = "args" in action && action.args?.kind === "text" ? action.args.template.bind(scope) : undefined;
  const sent = whole?.pending ? textOf(whole.value) : sentOf(request);
  return { status: "skipped", problems: [], notes: expectationNotes(step, scope), target: targetOf(request), sent };
}
