import { type Place, type Problem, problemOf } from "../model/problem.ts";
import type { StepResult } from "../model/result.ts";
import type { WarnOnce } from "../model/warn-once.ts";
import { Formula } from "../template/formula.ts";
import type { Scope } from "../template/scope.ts";
import { isAllBlank, type ValueTemplate } from "../template/value.ts";
import type { CallOutput } from "./call-output.ts";
import type { Check, CheckValue, ExpectedError } from "./check.ts";

/** One check as a step wrote it. */
export interface Expectation {
  readonly key: string;
  readonly check: Check;
  readonly value: CheckValue;
  readonly options: Readonly<Record<string, unknown>>;
  readonly place: Place;
}

export interface Judgement {
  readonly problems: Problem[];
  /** Whether the content was held to something. */
  readonly contentChecked: boolean;
  readonly checks?: StepResult["checks"];
}

function isBlank({ value }: Expectation, scope: Scope): boolean {
  return !(value instanceof Formula) && isAllBlank(value, scope);
}

/** A blank cell switches its check off, except one that asserts blank output of a call that is to succeed. */
export function isSwitchedOff(expectation: Expectation, scope: Scope, expectsError: boolean): boolean {
  const { check } = expectation;
  const assertsBlank = check.kind === "output" && check.assertsBlank && !expectsError;
  return !assertsBlank && isBlank(expectation, scope);
}

/** The error that the step asks for in this row. Throws a ProblemError for a value that could never work. */
export function expectedError(expectations: readonly Expectation[], scope: Scope): ExpectedError {
  const expected = {};
  for (const { check, value } of expectations) {
    if (check.kind === "error") Object.assign(expected, check.resolve(value as ValueTemplate, scope));
  }
  return expected;
}

/** What a step's checks have to warn of before any row is played. */
export function warningsOf(expectations: readonly Expectation[]): Problem[] {
  return expectations.flatMap(({ check, value, place }) => {
    const warnings = check.kind === "output" ? check.warnings?.(value) : undefined;
    return (warnings ?? []).map((warning) => ({ ...warning, place }));
  });
}

/** Makes every check on the output that is not switched off, and reports all that fail. */
export function judgeOutput(
  expectations: readonly Expectation[],
  call: CallOutput,
  scope: Scope,
  expectsError: boolean,
  warn: WarnOnce,
): Judgement {
  const problems: Problem[] = [];
  let contentChecked = false;
  let checks: Judgement["checks"];
  for (const expectation of expectations) {
    const { check, value, options, place } = expectation;
    try {
      // Where a check on errors is blank, it still says that the call is to succeed.
      const isOff = check.kind === "output" && isSwitchedOff(expectation, scope, expectsError);
      checks = isOff ? (checks ?? "blank") : "made";
      if (check.kind !== "output" || isOff) continue;
      const assertion = check.resolve(value, scope, options);
      for (const warning of assertion.warnings ?? []) warn({ ...warning, place });
      problems.push(...assertion.judge(call));
      contentChecked ||= check.provesContent && !assertion.passesAnything && !isBlank(expectation, scope);
    } catch (error) {
      problems.push(problemOf(error));
    }
  }
  return { problems, contentChecked, checks };
}
