import type { ActionRequest, RequestContext } from "../../action/action.ts";
import type { Selector } from "../../action/choose-output.ts";
import type { ExpectedError } from "../../check/check.ts";
import { expectedError } from "../../check/expectations.ts";
import { expectsError, toleratesError } from "../../check/expected-error.ts";
import type { Answer } from "../../mcp/session.ts";
import { type JsonObject, objectOrEmpty } from "../../model/json.ts";
import { type Defaults, type ResolvedModifiers, resolveModifiers } from "../../rondo/modifiers.ts";
import type { CallStep } from "../../rondo/plan.ts";
import type { Scope } from "../../template/scope.ts";
import { pendingBinding } from "../../template/scope.ts";
import { answerOf } from "./answers.ts";

/** A call step with one row's values filled in. */
export interface ResolvedCall {
  readonly step: CallStep;
  readonly request: ActionRequest;
  readonly expected: ExpectedError;
  readonly grab?: Selector;
  readonly answers?: readonly Answer[];
  readonly modifiers: ResolvedModifiers;
  readonly retryDelayMs?: number;
}

/** A `_meta` that a step wrote among its `params` goes on top. */
export function withMeta(request: ActionRequest, meta: JsonObject): ActionRequest {
  const _meta = { ...meta, ...objectOrEmpty(request.params._meta) };
  return Object.keys(_meta).length === 0 ? request : { ...request, params: { ...request.params, _meta } };
}

/**
 * Fills in all that a call needs before it is sent, for playing and for previews alike.
 * Throws a ProblemError for a value that could never work.
 */
export function resolveCall(
  step: CallStep,
  { scope, defaults }: { readonly scope: Scope; readonly defaults: Defaults },
  { tools, safe, warn }: Pick<RequestContext, "tools" | "safe" | "warn"> = {},
  expected: ExpectedError = expectedError(step.expect, scope),
): ResolvedCall {
  const request = step.action.request(step.value, step.options, {
    scope,
    tools,
    safe,
    warn,
    expectsError: toleratesError(expected),
    expectsRefusal: expected.status !== undefined,
  });
  const modifiers = resolveModifiers(step.modifiers, scope, defaults);
  return {
    step,
    expected,
    request: modifiers.meta ? withMeta(request, modifiers.meta) : request,
    grab: step.grab?.resolve(scope),
    answers: step.answers?.map((answer) => answerOf(answer, scope, expectsError(expected))),
    modifiers,
    retryDelayMs: step.retry?.delay?.resolve(scope),
  };
}

/** The keys that a step's checks will see, before its response has come. */
export function scopeAfterCall({ echo }: CallStep, scope: Scope): Scope {
  return echo === undefined ? scope : scope.with(echo, pendingBinding(echo));
}

export function sentBy(request: ActionRequest): string | undefined {
  return request.sent ? request.sent() : JSON.stringify(request.params);
}
