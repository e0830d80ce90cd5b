// Steps and checks that the rest of their rondo keeps from working. Most of them could then not fail.

import type { Problem } from "../../base/problem.ts";
import { CHANGES, NOTIFICATIONS, REQUESTS, STDERR } from "../../language/template/formula.ts";
import { group } from "../../steps/actions/group.ts";
import { run } from "../../steps/actions/run.ts";
import { start } from "../../steps/actions/start.ts";
import { FREE_OF } from "../../steps/checks/free-of.ts";
import type { ActionStep, Plan, ServerPlan } from "../plan.ts";
import { serversHeardBy } from "../servers.ts";
import { readsBeside } from "./client-uses.ts";
import type { Visit } from "./walk.ts";

type Objection = readonly [message: string, hint: string];

function inTogether({ step, scope }: Visit<ActionStep>): Objection | undefined {
  const ofGroup = step.routes
    ? "routes"
    : ([REQUESTS, CHANGES, STDERR] as const).find((name) => readsBeside(step, name, scope));
  if (ofGroup) return [`inside together, no step has ${ofGroup} of its own`, "move that to the group"];
  const alone = step.answers
    ? "answers"
    : step.watchesConduct
      ? FREE_OF
      : readsBeside(step, NOTIFICATIONS, scope) && NOTIFICATIONS;
  const hint = "play it before or after the group";
  if (alone) return [`a step with ${alone} needs the session to itself, so it cannot stand in together`, hint];
  return step.action === start ? ["start would end the other steps of its together", hint] : undefined;
}

function objectionTo(
  visit: Visit<ActionStep>,
  plan: Plan,
  servers: ReadonlyMap<string, ServerPlan>,
): Objection | undefined {
  const { step, scope, within } = visit;
  if (plan.apis.size === 0 && (step.routes || readsBeside(step, REQUESTS, scope)))
    return [
      `${step.routes ? "routes need" : "requests needs"} a fake API, and the rondo has none`,
      "name one under apis, and give the server <<apis.NAME.url>>",
    ];
  if (!plan.workspace && readsBeside(step, CHANGES, scope))
    return [
      "changes needs a workspace, and the rondo has none",
      "add workspace: {}, and give the server <<workspace>>",
    ];
  const heard = serversHeardBy(step, { servers, defaultServer: [...servers.keys()][0] ?? "" });
  const isRemote = (name: string): boolean => Boolean(servers.get(name)?.url && !servers.get(name)?.command);
  if (readsBeside(step, STDERR, scope) && step.action !== run && heard.every(isRemote))
    return ["stderr needs a server that Refrain starts", "give the server a command"];
  if (step.action === start && plan.before.includes(within[0]?.step ?? step))
    return ["start cannot stand in before, which is played after each start", "make it the rondo's first step"];
  const groups = within.filter((outer) => outer.step.kind === "block" && outer.step.together);
  return groups.length > (step.action === group ? 1 : 0) ? inTogether(visit) : undefined;
}

export function misplacedStep(
  visit: Visit<ActionStep>,
  plan: Plan,
  servers: ReadonlyMap<string, ServerPlan>,
): Problem[] {
  const [message, hint] = objectionTo(visit, plan, servers) ?? [];
  return message === undefined ? [] : [{ message, hint, place: visit.step.at }];
}
