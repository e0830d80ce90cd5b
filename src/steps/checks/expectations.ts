import type { Json } from "../../base/json.ts";
import { type Place, type Problem, problemOf } from "../../base/problem.ts";
import { NONE } from "../../base/result.ts";
import { Formula } from "../../language/template/formula.ts";
import { templatesIn } from "../../language/template/references.ts";
import type { Binding, Scope } from "../../language/template/scope.ts";
import { isAllBlank, type ValueTemplate } from "../../language/template/value.ts";
import type { CallOutput } from "./call-output.ts";
import type { Check, CheckValue, ExpectedError, OutputCheck } from "./check.ts";

/** One check as a step wrote it. */
export interface Expectation {
  readonly key: string;
  readonly check: Check;
  readonly value: CheckValue;
  readonly options: Readonly<Record<string, unknown>>;
  readonly place: Place;
}

/** What came of one check. A key that is no `Expectation`'s names a check that every step has, or a feature's. */
export interface CheckResult {
  readonly key: string;
  /** A check is `blank` where a cell has switched it off, and `skipped` where it could not be made. */
  readonly status: "passed" | "failed" | "blank" | "skipped";
  readonly problems: readonly Problem[];
  readonly warnings?: readonly Problem[];
  /** For the step's notes. */
  readonly note?: string;
  /** Whether it has held the content to something, which is what coverage asks for. */
  readonly provesContent?: boolean;
  /** What the check looked at, and the table cell that is its whole value. Both are worked out on request. */
  actual?(): Json;
  cell?(): Binding["cell"];
}

export function checkResult(key: string, problems: readonly Problem[] = [], provesContent?: boolean): CheckResult {
  return { key, status: problems.length > 0 ? "failed" : "passed", problems, provesContent };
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

function resultOf(
  { key, check, value }: Expectation,
  call: CallOutput,
  scope: Scope,
  status: CheckResult["status"],
  { problems = NONE, warnings, provesContent }: Partial<CheckResult> = {},
): CheckResult {
  const actual = (): Json => (check.actual ? check.actual(call) : call.output);
  const cell = (): Binding["cell"] => {
    const [only, other] = templatesIn(value);
    return only?.isWhole && !other ? only.bind(scope)?.cell : undefined;
  };
  return { key, status, problems, warnings, provesContent, actual, cell };
}

/** The checks on errors stand or fall together. A blank one still says that the call is to succeed. */
export function errorCheckResult(
  expectation: Expectation,
  call: CallOutput,
  scope: Scope,
  holds: boolean,
): CheckResult {
  return resultOf(expectation, call, scope, holds ? "passed" : "failed");
}

export function outputCheckResult(
  expectation: Expectation,
  call: CallOutput,
  scope: Scope,
  expectsError: boolean,
): CheckResult {
  const { value, options, place } = expectation;
  const check = expectation.check as OutputCheck;
  try {
    if (isSwitchedOff(expectation, scope, expectsError)) return resultOf(expectation, call, scope, "blank");
    const assertion = check.resolve(value, scope, options);
    const problems = assertion.judge(call);
    return resultOf(expectation, call, scope, problems.length > 0 ? "failed" : "passed", {
      problems,
      warnings: assertion.warnings?.map((warning) => ({ ...warning, place })),
      provesContent: check.provesContent && !assertion.passesAnything && !isBlank(expectation, scope),
    });
  } catch (error) {
    return resultOf(expectation, call, scope, "failed", { problems: [problemOf(error)] });
  }
}
