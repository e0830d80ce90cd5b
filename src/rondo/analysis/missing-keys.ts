import { type Problem, problemOf, problemsIn } from "../../base/problem.ts";
import { suggest } from "../../base/words.ts";
import { NOW } from "../../language/query/expression.ts";
import { CALL_VARIABLES, type Formula } from "../../language/template/formula.ts";
import { referencesIn } from "../../language/template/references.ts";
import { pendingBinding, type Scope } from "../../language/template/scope.ts";
import { Template } from "../../language/template/template.ts";
import type { Check } from "../../steps/checks/check.ts";
import { type Expectation, isSwitchedOff } from "../../steps/checks/expectations.ts";
import type { ActionStep, Step } from "../plan.ts";

const CALL_NAMES = [...CALL_VARIABLES.keys()];

function templateProblems(template: Template, scope: Scope): Problem[] {
  return template.placeholders.flatMap((placeholder) => problemsIn(() => template.resolve(placeholder, scope)));
}

function formulaProblems({ expression, place }: Formula, scope: Scope, supplied: readonly string[] = []): Problem[] {
  scope.source.row(expression.variables.includes("row") ? undefined : expression.columns);
  for (const [written, name = ""] of expression.source.matchAll(/(?:<<|\{\{) *([\w.-]+) *(?:>>|\}\})/g)) {
    if (scope.find(name))
      return [
        { message: `${written} is not filled in inside an expression`, place, hint: `write ${name}, without quotes` },
      ];
  }
  return expression.variables.flatMap((name) => {
    try {
      if (scope.find(name) || name === "row" || name === NOW || supplied.includes(name)) return [];
    } catch (error) {
      return [problemOf(error)];
    }
    const hint = CALL_VARIABLES.has(name)
      ? `only rule and until see ${name}; capture it with echo`
      : scope.explain(name);
    return [{ message: `no key named "${name}"`, place, hint }];
  });
}

/** What is wrong with the keys that a piece of a rondo reads. `supplied` are names that its formulas see besides. */
export function keyProblems(piece: unknown, scope: Scope, supplied?: readonly string[]): Problem[] {
  return referencesIn(piece).flatMap((reference) =>
    reference instanceof Template ? templateProblems(reference, scope) : formulaProblems(reference, scope, supplied),
  );
}

function expectationProblems(expectation: Expectation, scope: Scope): Problem[] {
  const { key, check, value, options, place } = expectation;
  const missing = keyProblems([value, options], scope, CALL_NAMES);
  const isIdle =
    missing.length === 0 && check.kind === "output" && check.provesContent && isSwitchedOff(expectation, scope, false);
  if (!isIdle) return missing;
  return [
    {
      message: `${key} is blank in every row of the table, so it checks nothing`,
      place,
      hint: "fill in the column, by hand or with --fill, or remove the check",
    },
  ];
}

export function serverProblems({ server }: Pick<ActionStep, "server">, servers: readonly string[]): Problem[] {
  if (!server || servers.includes(server.name)) return [];
  const { name, place } = server;
  return [{ message: `no server named "${name}"`, place, hint: suggest(name, servers, "servers") }];
}

function actionProblems(step: ActionStep, scope: Scope, servers: readonly string[]): Problem[] {
  const { name: _name, when: _when, loop: _loop, action, value, options, expect, ...modifiers } = step;
  const inPhase = (kind: Check["kind"]): Problem[] =>
    expect.filter(({ check }) => check.kind === kind).flatMap((expectation) => expectationProblems(expectation, scope));
  const beforeCall = [
    ...keyProblems([action.captures ? undefined : value, options], scope),
    ...keyProblems(modifiers, scope, CALL_NAMES),
    ...inPhase("error"),
    ...serverProblems(step, servers),
  ];
  // Each key may read those that were set before it.
  for (const [key, source] of action.captures?.(value) ?? []) {
    beforeCall.push(...keyProblems(source, scope));
    scope.capture(key, pendingBinding(key));
  }
  // The checks on the output come after the capture, and may read it.
  if (step.echo !== undefined && !scope.find(step.echo)) scope.capture(step.echo, pendingBinding(step.echo));
  return [...beforeCall, ...inPhase("output")];
}

/** What is wrong with one step that can be known without a row. */
export function stepProblems(step: Step, outer: Scope, servers: readonly string[]): Problem[] {
  const loop = step.kind === "action" ? step.loop : undefined;
  const scope = loop ? outer.with("item", pendingBinding("item")) : outer;
  const ahead = [...keyProblems(loop, outer), ...keyProblems(step.when, scope)];
  if (step.kind === "action") return [...ahead, ...actionProblems(step, scope, servers)];
  return [...ahead, ...keyProblems(step.kind === "motif" && step.with, scope)];
}
