import type { Beside } from "../../language/template/formula.ts";
import { BESIDE, Formula } from "../../language/template/formula.ts";
import { referencesIn } from "../../language/template/references.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { ClientUses } from "../../mcp/session.ts";
import type { ActionStep, SideUses } from "../plan.ts";
import { isCall, type Step } from "../plan.ts";

export function sideUsesOf({ expect, retry }: Pick<ActionStep, "expect" | "retry">): SideUses {
  const named = referencesIn([retry, ...expect.map(({ value }) => value)]).flatMap((reference) =>
    reference instanceof Formula ? reference.expression.variables : [],
  );
  const useOf = (name: Beside): SideUses[Beside] =>
    named.includes(name) ? "named" : expect.some(({ key }) => key === name) ? "checked" : undefined;
  return Object.fromEntries(BESIDE.map((name) => [name, useOf(name)]));
}

/** Whether the step reads this of what comes beside its response, and not a key with the same name. */
export function readsBeside(step: ActionStep, name: Beside, scope: Scope): boolean {
  return step[name] !== undefined && (step.expect.some(({ key }) => key === name) || !scope.find(name));
}

/** What these steps need of their servers' sessions. */
export function clientUsesOf(steps: readonly Step[]): ClientUses {
  const calls = steps.filter(isCall);
  return {
    // An empty list of answers invites questions too, in order to show that none comes.
    elicitation: calls.some(({ answers }) => answers?.length === 0 || answers?.some((answer) => "action" in answer)),
    sampling: calls.some(({ answers }) => answers?.some((answer) => "sample" in answer)),
    notifications: calls.some(({ notifications }) => notifications),
  };
}
