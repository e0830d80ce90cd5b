// The first stage of a step. A preview goes no further.

import { previewRoutes, routeLine } from "../../apis/routes.ts";
import { formatDuration } from "../../base/duration.ts";
import { isList, type JsonObject, objectOrEmpty, textOf } from "../../base/json.ts";
import { type Problem, problemOf, problemsIn } from "../../base/problem.ts";
import { failedWith, NONE, type StepOutcome, skippedFor } from "../../base/result.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { Formula } from "../../language/template/formula.ts";
import { isPending } from "../../language/template/references.ts";
import type { Scope } from "../../language/template/scope.ts";
import { bindValue } from "../../language/template/value.ts";
import type { Answer } from "../../mcp/session.ts";
import type { Iteration } from "../../rondo/analysis/iterations.ts";
import type { PreviewedStep } from "../../rondo/analysis/preview-steps.ts";
import { scopeAfter } from "../../rondo/analysis/walk.ts";
import { type Defaults, type ResolvedModifiers, resolveModifiers, UNMODIFIED } from "../../rondo/modifiers.ts";
import type { ActionStep } from "../../rondo/plan.ts";
import { type ActionRequest, hasOutput, type LocalTask, type RequestContext } from "../../steps/actions/action.ts";
import type { Selector } from "../../steps/actions/choose-output.ts";
import type { ExpectedError } from "../../steps/checks/check.ts";
import { type Expectation, expectedError, isSwitchedOff } from "../../steps/checks/expectations.ts";
import { expectsError, toleratesError } from "../../steps/checks/expected-error.ts";
import { answerOf } from "./answers.ts";

/** An action's step with one row's values filled in. It has a `request` or a `task`. */
export interface Resolved {
  readonly step: ActionStep;
  readonly request?: ActionRequest;
  readonly task?: LocalTask;
  readonly expected: ExpectedError;
  readonly grab?: Selector;
  readonly answers?: readonly Answer[];
  readonly modifiers: ResolvedModifiers;
  readonly retryDelayMs?: number;
  readonly cancelAfterMs?: number;
}

/** A `_meta` that a step wrote among its `params` goes on top. */
function withMeta(request: ActionRequest, meta: JsonObject | undefined): ActionRequest {
  if (!meta) return request;
  const _meta = { ...meta, ...objectOrEmpty(request.params._meta) };
  return Object.keys(_meta).length === 0 ? request : { ...request, params: { ...request.params, _meta } };
}

/** Throws a ProblemError for a value that could never work. */
export function resolveStep(
  step: ActionStep,
  { scope, defaults }: { readonly scope: Scope; readonly defaults: Defaults },
  { tools, safe, warn, secrets }: Pick<RequestContext, "tools" | "safe" | "warn" | "secrets"> = {},
  expected: ExpectedError = expectedError(step.expect, scope),
): Resolved {
  const { action, value, options } = step;
  const given = {
    scope,
    tools,
    safe,
    warn,
    secrets,
    expectsError: toleratesError(expected),
    expectsHttpError: expected.status !== undefined,
  };
  const request = action.kind === "call" ? action.request(value, options, given) : undefined;
  const task = action.kind === "local" ? action.resolve(value, options, given) : undefined;
  const modifiers = hasOutput(action) ? resolveModifiers(step.modifiers, scope, defaults) : UNMODIFIED;
  return {
    step,
    expected,
    request: request && withMeta(request, modifiers.meta),
    task,
    grab: step.grab?.resolve(scope),
    answers: step.answers?.map((answer) => answerOf(answer, scope, expectsError(expected))),
    modifiers,
    retryDelayMs: step.retry?.delay?.resolve(scope),
    cancelAfterMs: step.cancelAfter?.resolve(scope),
  };
}

/** What reports show as sent. */
export function sentBy({ request, task }: Resolved): string | undefined {
  if (!request) return task?.sent;
  return request.sent ? request.sent() : JSON.stringify(request.params);
}

function shownValue({ key, check, value }: Expectation, scope: Scope): string {
  if (value instanceof Formula) return value.expression.source;
  const filled = bindValue(value, scope).value;
  if (check.kind === "error") return textOf(filled);
  return JSON.stringify(isList(filled) && key !== "json" && filled.length === 1 ? filled[0] : filled);
}

function checkProblems({ check, value, options }: Expectation, scope: Scope): Problem[] {
  return problemsIn(() => check.kind === "output" && !isPending(value, scope) && check.resolve(value, scope, options));
}

function previewAction(previewed: PreviewedStep, secrets: Secrets): StepOutcome {
  const { step } = previewed;
  const resolved = resolveStep(step, previewed, { secrets });
  const { request, task, expected, modifiers } = resolved;
  const scope = scopeAfter(step, previewed.scope);
  const active = step.expect.filter((expectation) => !isSwitchedOff(expectation, scope, expectsError(expected)));
  const problems = active.flatMap((expectation) => checkProblems(expectation, scope));
  if (problems.length > 0) return failedWith(...problems);
  const notes = active.flatMap((expectation) => {
    const shown = shownValue(expectation, scope);
    return shown === "" ? [] : [`expect ${expectation.key}: ${shown}`];
  });
  if (modifiers.meta && request?.params._meta) notes.unshift(`meta: ${JSON.stringify(request.params._meta)}`);
  notes.unshift(...previewRoutes(step.routes ?? NONE, previewed.scope).map(routeLine));
  if (task && task.sent === undefined) notes.unshift(task.description);
  if (resolved.cancelAfterMs !== undefined) notes.unshift(`cancel after ${formatDuration(resolved.cancelAfterMs)}`);
  return { status: "skipped", problems: NONE, notes, target: request?.target, sent: sentBy(resolved) };
}

/** The outcome of an iteration that never starts. Undefined for one that does. */
export function unplayedOutcome({ skipped, problem }: Iteration): StepOutcome | undefined {
  if (problem) return failedWith(problem);
  return skipped === undefined ? undefined : skippedFor(skipped);
}

/**
 * Fills a step in as playing it would, and performs nothing. It fails for a value that could never work.
 * Otherwise it is skipped, and says what it would have done, with captures left as placeholders.
 */
export function previewStep(previewed: PreviewedStep, secrets: Secrets): StepOutcome {
  try {
    return unplayedOutcome(previewed) ?? previewAction(previewed, secrets);
  } catch (error) {
    return failedWith(problemOf(error));
  }
}
