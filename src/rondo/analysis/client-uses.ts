import type { ClientUses } from "../../mcp/session.ts";
import { Formula } from "../../template/formula.ts";
import { referencesIn } from "../../template/references.ts";
import type { CallStep, Step } from "../plan.ts";

const NOTIFICATIONS = "notifications";

/** Whether a formula that sees the step's call names `notifications`. A key of that name may still hide them. */
export function namesNotifications({ expect, retry }: CallStep): boolean {
  return referencesIn([retry, ...expect.map(({ value }) => value)]).some(
    (reference) => reference instanceof Formula && reference.expression.variables.includes(NOTIFICATIONS),
  );
}

/** What these steps need of their servers' sessions. */
export function clientUsesOf(steps: readonly Step[]): ClientUses {
  const calls = steps.filter((step) => step.kind === "call");
  return {
    // An empty list of answers invites questions too, in order to show that none comes.
    elicitation: calls.some(({ answers }) => answers?.length === 0 || answers?.some((answer) => "action" in answer)),
    sampling: calls.some(({ answers }) => answers?.some((answer) => "sample" in answer)),
    notifications: calls.some(
      (step) => namesNotifications(step) || step.expect.some(({ key }) => key === NOTIFICATIONS),
    ),
  };
}
