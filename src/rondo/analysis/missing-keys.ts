import { type Problem, problemOf } from "../../model/problem.ts";
import { suggest } from "../../model/words.ts";
import { CALL_VARIABLES, type Formula } from "../../template/formula.ts";
import { pendingBinding, type Scope } from "../../template/scope.ts";
import type { Template } from "../../template/template.ts";
import { isAllBlank, templatesIn } from "../../template/value.ts";
import type { CallStep, Step } from "../plan.ts";
import { templatesOf } from "./step-templates.ts";
import { isLeaf } from "./walk.ts";

export function templateProblems(templates: readonly Template[], scope: Scope): Problem[] {
  return templates.flatMap((template) =>
    template.placeholders.flatMap((placeholder) => {
      try {
        template.resolve(placeholder, scope);
        return [];
      } catch (error) {
        return [problemOf(error)];
      }
    }),
  );
}

export function formulaProblems(
  { expression, place }: Formula,
  scope: Scope,
  supplied: readonly string[] = [],
): Problem[] {
  scope.source.row(expression.variables.includes("row") ? undefined : expression.columns);
  for (const [written, name = ""] of expression.source.matchAll(/(?:<<|\{\{) *([\w.-]+) *(?:>>|\}\})/g)) {
    if (scope.find(name))
      return [
        { message: `${written} is not filled in inside an expression`, place, hint: `write ${name}, without quotes` },
      ];
  }
  return expression.variables.flatMap((name) => {
    try {
      if (scope.find(name) || name === "row" || supplied.includes(name)) return [];
    } catch (error) {
      return [problemOf(error)];
    }
    const hint = CALL_VARIABLES.includes(name)
      ? `only rule and until see ${name}; capture it with echo`
      : scope.explain(name);
    return [{ message: `no key named "${name}"`, place, hint }];
  });
}

function checkProblems({ expect }: CallStep, scope: Scope): Problem[] {
  return expect.checks.flatMap(({ key, check, value, place }) => {
    const missing = templateProblems(templatesIn(value), scope);
    if (missing.length > 0 || !check.provesContent || check.assertsBlank || !isAllBlank(value, scope)) return missing;
    return [
      {
        message: `${key} is blank in every row of the table, so it checks nothing`,
        place,
        hint: "fill in the column, or remove the check",
      },
    ];
  });
}

function callProblems(step: CallStep, scope: Scope, servers: readonly string[]): Problem[] {
  const { server, echo, expect } = step;
  const problems = templateProblems(expect.message ? [expect.message] : [], scope);
  if (server && !servers.includes(server.name)) {
    problems.push({
      message: `no server named "${server.name}"`,
      place: server.place,
      hint: suggest(server.name, servers, "servers"),
    });
  }
  problems.push(...(step.retry?.until ? formulaProblems(step.retry.until, scope, CALL_VARIABLES) : []));
  // The checks come after the capture, and may read it.
  if (echo !== undefined && !scope.find(echo)) scope.capture(echo, pendingBinding(echo));
  return [
    ...problems,
    ...checkProblems(step, scope),
    ...(expect.rule ? formulaProblems(expect.rule, scope, CALL_VARIABLES) : []),
  ];
}

/** What is wrong with one step that can be known before any call. */
export function stepProblems(step: Step, outer: Scope, servers: readonly string[]): Problem[] {
  const loop = isLeaf(step) ? step.loop : undefined;
  const scope = loop ? outer.withItem(pendingBinding("item")) : outer;
  const problems = [
    ...templateProblems(templatesIn(loop), outer),
    ...(step.when ? formulaProblems(step.when, scope) : []),
    ...templateProblems(templatesOf(step), scope),
  ];
  if (step.kind === "call") return [...problems, ...callProblems(step, scope, servers)];
  for (const [key, formula] of step.kind === "set" ? step.values : []) {
    problems.push(...formulaProblems(formula, scope));
    scope.capture(key, pendingBinding(key));
  }
  return problems;
}
