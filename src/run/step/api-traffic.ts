// A step's part in the fake APIs of its environment.

import type { FakeApis } from "../../apis/fake-apis.ts";
import { resolveRoutes } from "../../apis/routes.ts";
import type { Traffic } from "../../apis/traffic.ts";
import { textsIn } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import { unlessProblem } from "../../base/problem.ts";
import { randomPartsOf, withoutCredentials } from "../../base/secrets/credentials.ts";
import type { Deadline } from "../../base/system/wait.ts";
import { timeLeft, within } from "../../base/system/wait.ts";
import { templatesIn } from "../../language/template/references.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { ValueTemplate } from "../../language/template/value.ts";
import { scopeAfter } from "../../rondo/analysis/walk.ts";
import type { ActionStep } from "../../rondo/plan.ts";
import type { ApiRequest } from "../../steps/checks/api-request.ts";
import { requests, requestsInOrder, wantedRequests } from "../../steps/checks/requests.ts";
import type { ActionContext } from "../hooks.ts";
import type { Resolved } from "./resolve.ts";

/** What reaches the arguments from a variable, a flag or a file may be a credential that nobody has listed. */
export function argumentTest(
  { step, request }: Resolved,
  { run, rondo, scope }: ActionContext,
): (value: string) => boolean {
  const lowered = (texts: readonly unknown[]): string => texts.join("\n").toLowerCase();
  const sent = lazy(() => lowered(textsIn(withoutCredentials(request?.params ?? {}, "field", () => ""))));
  const fromOutside = lazy(() => {
    const files = templatesIn([rondo.plan.keys, step.options]).filter((template) => template.uses("file"));
    return lowered([
      ...Object.values(process.env),
      ...[...rondo.layers.overrides.values()].flatMap(({ value }) => textsIn(value)),
      ...files.map((template) => template.renderOrSource(scope)),
    ]);
  });
  const isOwn = (part: string): boolean => sent().includes(part) && !fromOutside().includes(part);
  return (value) =>
    run.secrets.mask(value) === value && randomPartsOf(value).every((part) => isOwn(part.toLowerCase()));
}

/** A step that no rondo has written has no name among the traffic. */
export function trafficOf({ id, routes }: ActionStep, apis: FakeApis, context: ActionContext): Traffic {
  const { rondo, row, phase, path, item, sessions, scope } = context;
  const step = path ? `${[...path, id].join(" > ")}${item === undefined ? "" : ` [${item}]`}` : "";
  const position = { rondo, phase: phase ?? "row", row: row ?? apis.ownRow, step } as const;
  const traffic = apis.trafficAt(position, sessions);
  traffic.routes = routes ? resolveRoutes(routes, scope) : (context.routes ?? []);
  return traffic;
}

/** Waits for as long as the step's `requests` would hold if the server gave up what it still has open. */
export async function awaitAborts(traffic: Traffic, step: ActionStep, scope: Scope, deadline: Deadline): Promise<void> {
  if (!traffic.exchanges.some(({ isOpen }) => isOpen)) return;
  const value = step.expect.find(({ check }) => check === requests)?.value as ValueTemplate | undefined;
  const wanted = (value && unlessProblem(() => wantedRequests(value, scopeAfter(step, scope)))) ?? [];
  const holds = (came: readonly ApiRequest[]): boolean => requestsInOrder(wanted, came).found === wanted.length;
  const givenUp = (): ApiRequest[] =>
    traffic.exchanges.map(({ request, isOpen }) => (isOpen ? { ...request, aborted: true } : request));
  while (!holds(traffic.requests) && holds(givenUp())) {
    const { promise, resolve } = Promise.withResolvers<void>();
    traffic.onSettled = resolve;
    if (!(await within(timeLeft(deadline), promise, deadline.signal))) return;
  }
}
