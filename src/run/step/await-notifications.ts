import { ProblemError } from "../../base/problem.ts";
import { NOTIFICATIONS } from "../../language/template/formula.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { ValueTemplate } from "../../language/template/value.ts";
import type { HasAllNotifications } from "../../mcp/session.ts";
import { scopeAfter } from "../../rondo/analysis/walk.ts";
import type { CallAction } from "../../steps/actions/action.ts";
import { callOutputOf, type ServerResponse } from "../../steps/actions/call-output.ts";
import { isSwitchedOff } from "../../steps/checks/expectations.ts";
import { expectsError } from "../../steps/checks/expected-error.ts";
import { notifications as check, countInOrder, wantedNotifications } from "../../steps/checks/notifications.ts";
import type { Wanted } from "../../steps/checks/wanted.ts";
import { choose, untilObjection } from "./output.ts";
import type { Resolved } from "./resolve.ts";

const AT_ONCE: HasAllNotifications = () => true;

/** Empty where the value could never work, which the step reports when it is judged. */
function wantedOrNone(value: ValueTemplate, scope: Scope): readonly Wanted[] {
  try {
    return wantedNotifications(value, scope);
  } catch (error) {
    if (error instanceof ProblemError) return [];
    throw error;
  }
}

/** A response that fails the step, or is to be tried again, is not waited on. */
function waitAfter(response: ServerResponse, call: Resolved, value: ValueTemplate, scope: Scope): HasAllNotifications {
  const { step, expected, modifiers } = call;
  const whole = callOutputOf(step.action as CallAction, response, 0);
  const { output: chosen, problem, unexpected } = choose({ resolved: call }, whole);
  if (problem || unexpected || (expectsError(expected) && !whole.isError)) return AT_ONCE;
  const readsResponseOnly = step.retry?.until?.expression.variables.includes(NOTIFICATIONS) === false;
  if (readsResponseOnly && untilObjection(call, whole, scope)) return AT_ONCE;
  const captured = { value: chosen.output, original: chosen.data ?? chosen.output };
  const wanted = wantedOrNone(value, step.echo === undefined ? scope : scope.with(step.echo, captured));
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
