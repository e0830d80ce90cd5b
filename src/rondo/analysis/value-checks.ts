import type { RoutePlan } from "../../apis/routes.ts";
import { previewRoutes } from "../../apis/routes.ts";
import { REQUESTS } from "../../language/template/formula.ts";
import { isPending, settingsIn, templatesIn } from "../../language/template/references.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { Template } from "../../language/template/template.ts";
import { type Expectation, isSwitchedOff } from "../../steps/checks/expectations.ts";
import type { ActionStep, Plan, Step } from "../plan.ts";
import { scopeAfter, stepsOf } from "./walk.ts";

/** Tries a piece of a rondo that some values could never work in, such as a pattern, a duration or a file's path. */
export interface ValueCheck {
  readonly templates: readonly Template[];
  /** Whether the value is filled in before its step starts, as a loop is. */
  readonly isAhead?: boolean;
  /** Throws a ProblemError for such a value. */
  attempt(scope: Scope): unknown;
}

/** A file is decoded only once its value is asked for. */
const filling = (template: Template): ValueCheck => ({
  templates: [template],
  attempt: (scope) => template.bind(scope)?.value,
});

/** The settings and the filters, anywhere in a piece of a rondo, that read a value. With `anyKey`, every placeholder may. */
export function valueChecksIn(piece: unknown, anyKey = false): ValueCheck[] {
  const settings = settingsIn(piece).filter(({ template }) => !template.isLiteral);
  return [
    ...templatesIn(piece)
      .filter(({ mayReject, isLiteral }) => mayReject || (anyKey && !isLiteral))
      .map(filling),
    ...settings.map(
      (setting): ValueCheck => ({ templates: [setting.template], attempt: (scope) => setting.resolve(scope) }),
    ),
  ];
}

export function routeChecks(routes: readonly RoutePlan[] = []): ValueCheck[] {
  return routes.map((route) => ({ templates: templatesIn(route), attempt: (scope) => previewRoutes([route], scope) }));
}

function ofCheck(expectation: Expectation, anyKey: boolean): ValueCheck[] {
  const { check, value, options } = expectation;
  if (check.kind === "error" || !check.mayReject) return valueChecksIn([value, options], anyKey);
  const templates = templatesIn(value).filter(({ isLiteral }) => !isLiteral);
  const attempt = (scope: Scope): unknown =>
    isPending(value, scope) || isSwitchedOff(expectation, scope, false) || check.resolve(value, scope, options);
  return templates.length > 0 || expectation.key === REQUESTS ? [{ templates, attempt }] : [];
}

function ofAction(step: ActionStep, anyKey: boolean): ValueCheck[] {
  const { name: _name, loop: _loop, expect, routes, ...rest } = step;
  const checks = expect.flatMap((expectation) => ofCheck(expectation, anyKey));
  return [
    ...valueChecksIn(rest, anyKey),
    ...routeChecks(routes),
    ...checks.map(({ templates, attempt }) => ({
      templates,
      attempt: (scope: Scope) => attempt(scopeAfter(step, scope)),
    })),
  ];
}

/** The pieces of each step that are to be tried. A key's default may hold such a filter too, which any placeholder may then lead to. */
export function valueChecksOfSteps(plan: Plan): Map<Step, ValueCheck[]> {
  const steps = stepsOf(plan);
  const keys = [plan.keys, steps.map((step) => step.kind === "motif" && step.keys)];
  const anyKey = templatesIn(keys).some(({ mayReject }) => mayReject);
  const ofStep = (step: Step): ValueCheck[] => {
    if (step.kind === "block") return [];
    const ahead = valueChecksIn(step.kind === "motif" ? step.with : step.loop, anyKey).map((each) => ({
      ...each,
      isAhead: true,
    }));
    return step.kind === "motif" ? ahead : [...ahead, ...ofAction(step, anyKey)];
  };
  return new Map(steps.map((step) => [step, ofStep(step)]));
}
