import { type Expectation, isSwitchedOff } from "../../check/expectations.ts";
import type { Problem } from "../../model/problem.ts";
import { Formula } from "../../template/formula.ts";
import { isBlankCell, pendingBinding, type Scope } from "../../template/scope.ts";
import { leavesOf } from "../../template/value.ts";
import type { ActionStep } from "../plan.ts";

function idleParts(expectation: Expectation, scope: Scope): Problem[] {
  const { key, check, value, place } = expectation;
  if (check.kind !== "output" || value instanceof Formula) return [];
  const hint = "fill in the column, or remove the check";
  if (isSwitchedOff(expectation, scope, false))
    return [{ message: `${key} is blank in every row of the table, so it checks nothing`, place, hint }];
  return leavesOf(check.skipsBlankParts ? value : undefined).flatMap((template) => {
    const binding = template.bind(scope);
    if (binding && !isBlankCell(binding)) return [];
    const why = binding ? "is blank in every row of the table" : "never has a value";
    return [
      {
        message: `${template.source} ${why}, so that part of ${key} checks nothing`,
        place: template.place,
        hint: binding && hint,
      },
    ];
  });
}

/** The checks of a step, and the parts of them, that every row switches off. `outer` stands for any row. */
export function idleChecks({ expect, loop }: ActionStep, outer: Scope): Problem[] {
  const scope = loop ? outer.with("item", pendingBinding("item")) : outer;
  return expect.flatMap((expectation) => idleParts(expectation, scope));
}
