import { textOf } from "../model/json.ts";
import { type Problem, problemOf } from "../model/problem.ts";
import { templatesOf } from "../rondo/analysis/step-templates.ts";
import type { LeafStep } from "../rondo/plan.ts";
import type { Scope } from "../template/scope.ts";
import { Template } from "../template/template.ts";
import { bindValue, isAllBlank } from "../template/value.ts";

function attempt(check: () => unknown): Problem[] {
  try {
    check();
    return [];
  } catch (error) {
    return [problemOf(error)];
  }
}

/** The durations, paths and patterns that this row would give a step, and that could not work. */
export function settingProblems(step: LeafStep, scope: Scope): Problem[] {
  for (const template of templatesOf(step)) template.bind(scope);
  if (step.kind === "set") return [];
  const settings = step.kind === "sleep" ? [step.duration] : [step.grab, step.timeout, step.retry?.delay];
  const checks =
    step.kind === "call"
      ? step.expect.checks.filter(({ check, value }) => check.takes === "text" && !isAllBlank(value, scope))
      : [];
  return [
    ...settings.flatMap((setting) => attempt(() => setting?.template.bind(scope)?.pending || setting?.resolve(scope))),
    ...checks.flatMap(({ check, value }) => {
      const filled = bindValue(value, scope);
      return attempt(
        () => filled.pending || check.verify?.({ kind: "text", template: Template.literal(textOf(filled.value)) }),
      );
    }),
  ];
}
