import { type Expectation, isSwitchedOff } from "../../check/expectations.ts";
import { expectsError } from "../../check/expected-error.ts";
import { isList, textOf } from "../../model/json.ts";
import { type Problem, problemOf, problemsIn } from "../../model/problem.ts";
import type { PreviewedStep } from "../../rondo/analysis/preview-steps.ts";
import type { CallStep } from "../../rondo/plan.ts";
import { Formula } from "../../template/formula.ts";
import { isPending } from "../../template/references.ts";
import type { Scope } from "../../template/scope.ts";
import { bindValue } from "../../template/value.ts";
import { failedWith, NONE, type StepOutcome, skippedFor, unplayedOutcome } from "./outcome.ts";
import { resolveCall, scopeAfterCall, sentBy } from "./resolve-call.ts";

function shownValue({ key, check, value }: Expectation, scope: Scope): string {
  if (value instanceof Formula) return value.expression.source;
  const filled = bindValue(value, scope).value;
  if (check.kind === "error") return textOf(filled);
  return JSON.stringify(isList(filled) && key !== "json" && filled.length === 1 ? filled[0] : filled);
}

function checkProblems({ check, value, options }: Expectation, scope: Scope): Problem[] {
  return problemsIn(() => check.kind === "output" && !isPending(value, scope) && check.resolve(value, scope, options));
}

function previewCall(step: CallStep, previewed: PreviewedStep): StepOutcome {
  const { scope } = previewed;
  const { request, expected, modifiers } = resolveCall(step, previewed);
  const afterCall = scopeAfterCall(step, scope);
  const active = step.expect.filter((expectation) => !isSwitchedOff(expectation, afterCall, expectsError(expected)));
  const problems = active.flatMap((expectation) => checkProblems(expectation, afterCall));
  if (problems.length > 0) return failedWith(...problems);
  const notes = active.flatMap((expectation) => {
    const shown = shownValue(expectation, afterCall);
    return shown === "" ? [] : [`expect ${expectation.key}: ${shown}`];
  });
  if (modifiers.meta && request.params._meta) notes.unshift(`meta: ${JSON.stringify(request.params._meta)}`);
  return { status: "skipped", problems: NONE, notes, target: request.target, sent: sentBy(request) };
}

/**
 * Fills a step in as playing it would, and sends nothing. It fails for a value that could never work.
 * Otherwise it is skipped, and says what it would have done, with captures left as placeholders.
 */
export function previewStep(previewed: PreviewedStep): StepOutcome {
  const { step, scope } = previewed;
  try {
    const unplayed = unplayedOutcome(previewed);
    if (unplayed) return unplayed;
    if (step.kind === "call") return previewCall(step, previewed);
    return skippedFor(step.action.resolve(step.value, step.options, scope).description);
  } catch (error) {
    return failedWith(problemOf(error));
  }
}
