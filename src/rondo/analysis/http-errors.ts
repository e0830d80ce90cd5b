// What can be told before a run about the steps that expect an HTTP error.

import { ProblemError, problemsIn } from "../../base/problem.ts";
import type { Row } from "../../base/row.ts";
import { isPending, templatesIn } from "../../language/template/references.ts";
import type { Scope } from "../../language/template/scope.ts";
import { start } from "../../steps/actions/start.ts";
import { httpStatus } from "../../steps/checks/errors.ts";
import { type Expectation, expectedError } from "../../steps/checks/expectations.ts";
import { expectsError } from "../../steps/checks/expected-error.ts";
import { type ActionStep, isCall, type Step } from "../plan.ts";
import type { Rondo } from "../rondo.ts";
import { serverOf, serversCalledBy } from "../servers.ts";
import { previewOf } from "./preview-steps.ts";
import type { ValueCheck } from "./value-checks.ts";
import { stepsOf } from "./walk.ts";

const NONE: ReadonlySet<string> = new Set();

export function httpStatusOf(step: Step): Expectation | undefined {
  return isCall(step) ? step.expect.find(({ check }) => check === httpStatus) : undefined;
}

/** Whether the step expects an HTTP error in this scope, or only a run can tell. A bad status is reported elsewhere. */
export function mayExpectHttpError(step: Step, scope: Scope): boolean {
  const expectation = httpStatusOf(step);
  if (!expectation) return false;
  let may = true;
  problemsIn(() => {
    may = isPending(expectation.value, scope) || expectedError([expectation], scope).status !== undefined;
  });
  return may;
}

function isStart(step: Step): step is ActionStep {
  return step.kind === "action" && step.action === start;
}

/** For each row, the servers that it expects to refuse all of its calls, or to exit. It cannot ask those for their tools. */
export function refusingServers(rondo: Rondo): (row: Row | undefined) => ReadonlySet<string> {
  if (!stepsOf(rondo.plan).some((step) => httpStatusOf(step) || isStart(step))) return () => NONE;
  const preview = previewOf(rondo);
  return (row) => {
    const [refusing, admitting] = [new Set<string>(), serversCalledBy(rondo.plan.before, rondo)];
    for (const { step, scope, skipped } of preview.row(row)) {
      if (skipped !== undefined) continue;
      if (isCall(step)) (mayExpectHttpError(step, scope) ? refusing : admitting).add(serverOf(step, rondo));
      else if (isStart(step))
        problemsIn(() => expectsError(expectedError(step.expect, scope)) && refusing.add(serverOf(step, rondo)));
    }
    return refusing.difference(admitting);
  };
}

/** A server on stdio can give no status. It would only run the tool that the row wants refused. */
export function statusesWithoutHttp(step: Step, rondo: Rondo): ValueCheck[] {
  const expectation = httpStatusOf(step);
  const server = isCall(step) ? rondo.servers.get(serverOf(step, rondo)) : undefined;
  if (!expectation || !server?.command || server.url) return [];
  const attempt = (scope: Scope): void => {
    if (expectedError([expectation], scope).status !== undefined)
      throw new ProblemError({ message: "http_status needs a server with a url", place: expectation.place });
  };
  return [{ templates: templatesIn(expectation.value), attempt }];
}
