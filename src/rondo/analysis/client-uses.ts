import { Formula } from "../../language/template/formula.ts";
import { referencesIn } from "../../language/template/references.ts";
import type { ClientUses } from "../../mcp/session.ts";
import { type CallStep, isCall, type Step } from "../plan.ts";

/** How a step reads something that came beside its response, such as `notifications`. */
export function sideUseOf(
  name: string,
  { expect, retry }: Pick<CallStep, "expect" | "retry">,
): CallStep["notifications"] {
  const isNamed = referencesIn([retry, ...expect.map(({ value }) => value)]).some(
    (reference) => reference instanceof Formula && reference.expression.variables.includes(name),
  );
  if (isNamed) return "named";
  return expect.some(({ key }) => key === name) ? "checked" : undefined;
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
