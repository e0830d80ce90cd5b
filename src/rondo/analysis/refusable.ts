import { type Expectation, isSwitchedOff } from "../../check/expectations.ts";
import { isPending, settingsIn, templatesIn } from "../../template/references.ts";
import { pendingBinding, type Scope } from "../../template/scope.ts";
import type { Template } from "../../template/template.ts";
import type { CallStep, Plan, Step } from "../plan.ts";
import { stepsOf } from "./walk.ts";

/** A piece of a rondo that some values could never work in, such as a pattern, a duration or a file's path. */
export interface Refusable {
  readonly templates: readonly Template[];
  /** It is filled in before the step starts, as its loop is. */
  readonly isAhead?: boolean;
  /** Throws a ProblemError for such a value. */
  attempt(scope: Scope): unknown;
}

/** A file is decoded only once its value is asked for. */
const filling = (template: Template): Refusable => ({
  templates: [template],
  attempt: (scope) => template.bind(scope)?.value,
});

/** The settings and the filters, anywhere in a piece of a rondo, that read a value. With `anyKey`, every placeholder may. */
export function refusablesIn(piece: unknown, anyKey = false): Refusable[] {
  const settings = settingsIn(piece).filter(({ template }) => !template.isLiteral);
  return [
    ...templatesIn(piece)
      .filter(({ mayRefuse, isLiteral }) => mayRefuse || (anyKey && !isLiteral))
      .map(filling),
    ...settings.map(
      (setting): Refusable => ({ templates: [setting.template], attempt: (scope) => setting.resolve(scope) }),
    ),
  ];
}

function ofCheck(expectation: Expectation, anyKey: boolean): Refusable[] {
  const { check, value, options } = expectation;
  if (check.kind === "error" || !check.mayRefuse) return refusablesIn([value, options], anyKey);
  const templates = templatesIn(value).filter(({ isLiteral }) => !isLiteral);
  const attempt = (scope: Scope): unknown =>
    isPending(value, scope) || isSwitchedOff(expectation, scope, false) || check.resolve(value, scope, options);
  return templates.length > 0 ? [{ templates, attempt }] : [];
}

function ofCall(step: CallStep, anyKey: boolean): Refusable[] {
  const { name: _name, loop: _loop, expect, echo, ...rest } = step;
  const afterCall = (scope: Scope): Scope => (echo === undefined ? scope : scope.with(echo, pendingBinding(echo)));
  const checks = expect.flatMap((expectation) => ofCheck(expectation, anyKey));
  return [
    ...refusablesIn(rest, anyKey),
    ...checks.map(({ templates, attempt }) => ({ templates, attempt: (scope: Scope) => attempt(afterCall(scope)) })),
  ];
}

/** What each step may refuse. A key's default may hold such a filter too, which any placeholder may then lead to. */
export function refusablesOfSteps(plan: Plan): Map<Step, Refusable[]> {
  const steps = stepsOf(plan);
  const keys = [plan.keys, steps.map((step) => step.kind === "motif" && step.keys)];
  const anyKey = templatesIn(keys).some(({ mayRefuse }) => mayRefuse);
  const ofStep = (step: Step): Refusable[] => {
    if (step.kind === "block") return [];
    const ahead = refusablesIn(step.kind === "motif" ? step.with : step.loop, anyKey).map((each) => ({
      ...each,
      isAhead: true,
    }));
    if (step.kind === "motif") return ahead;
    return [
      ...ahead,
      ...(step.kind === "call" ? ofCall(step, anyKey) : refusablesIn([step.value, step.options], anyKey)),
    ];
  };
  return new Map(steps.map((step) => [step, ofStep(step)]));
}
