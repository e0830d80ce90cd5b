import { unlessProblem } from "../../base/problem.ts";
import type { Beside } from "../../language/template/formula.ts";
import { NOTIFICATIONS } from "../../language/template/formula.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { ValueTemplate } from "../../language/template/value.ts";
import type { HasAllNotifications } from "../../mcp/session.ts";
import { scopeAfter } from "../../rondo/analysis/walk.ts";
import type { CallAction } from "../../steps/actions/action.ts";
import { callOutputOf, type ServerResponse } from "../../steps/actions/call-output.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";
import { isSwitchedOff } from "../../steps/checks/expectations.ts";
import { expectsError } from "../../steps/checks/expected-error.ts";
import { notifications as check, countInOrder, wantedNotifications } from "../../steps/checks/notifications.ts";
import { choose, untilObjection } from "./output.ts";
import type { Resolved } from "./resolve.ts";

const AT_ONCE: HasAllNotifications = () => true;

/**
 * The keys that a step's checks will see of this output, where the step is to wait for something that comes beside it.
 * An output that fails the step, or is to be tried again, is not waited on.
 */
export function scopeForWaiting(
  resolved: Resolved,
  whole: CallOutput,
  scope: Scope,
  awaited: Beside,
): Scope | undefined {
  const { step, expected } = resolved;
  const { output: chosen, problem, unexpected } = choose({ resolved }, whole);
  if (problem || unexpected || (expectsError(expected) && !whole.isError)) return undefined;
  const readsOthersOnly = step.retry?.until?.expression.variables.includes(awaited) === false;
  if (readsOthersOnly && untilObjection(resolved, whole, scope)) return undefined;
  const captured = { value: chosen.output, original: chosen.data ?? chosen.output };
  return step.echo === undefined ? scope : scope.with(step.echo, captured);
}

function waitAfter(response: ServerResponse, call: Resolved, value: ValueTemplate, outer: Scope): HasAllNotifications {
  const { step, modifiers } = call;
  const scope = scopeForWaiting(call, callOutputOf(step.action as CallAction, response, 0), outer, NOTIFICATIONS);
  if (!scope) return AT_ONCE;
  const wanted = unlessProblem(() => wantedNotifications(value, scope)) ?? [];
  const count = countInOrder(wanted, modifiers);
  return (notifications) => count(notifications) === wanted.length;
}

/** How long one try of a call gathers notifications. Undefined where nothing reads them in this row. */
export function notificationWait(call: Resolved, scope: Scope): HasAllNotifications | undefined {
  const { step, expected } = call;
  const expectation = step.expect.find((each) => each.check === check);
  const afterCall = scopeAfter(step, scope);
  if (!expectation || isSwitchedOff(expectation, afterCall, expectsError(expected)))
    return step.notifications === "named" && !scope.find(NOTIFICATIONS) ? AT_ONCE : undefined;
  let wait: HasAllNotifications | undefined;
  return (notifications, response) => {
    wait ??= waitAfter(response, call, expectation.value as ValueTemplate, scope);
    return wait(notifications, response);
  };
}
