import { type Place, type Problem, problemOf } from "../model/problem.ts";
import type { Formula } from "../template/formula.ts";
import type { Scope } from "../template/scope.ts";
import type { Setting } from "../template/setting.ts";
import type { Template } from "../template/template.ts";
import { isAllBlank, type ValueTemplate } from "../template/value.ts";
import type { Check, Observation } from "./check.ts";
import type { ExpectedError } from "./errors.ts";

export interface Expectation {
  readonly key: string;
  readonly check: Check;
  readonly value: ValueTemplate;
  readonly place: Place;
}

/** A step's `expect`. */
export interface Expectations {
  readonly checks: readonly Expectation[];
  readonly isError?: Setting<boolean>;
  readonly errorCode?: Setting<number | undefined>;
  readonly rule?: Formula;
  readonly message?: Template;
}

export interface Judgement {
  readonly problems: Problem[];
  /** Whether a check on the content was made. */
  readonly contentChecked: boolean;
}

export function expectedError({ isError, errorCode }: Expectations, scope: Scope): ExpectedError {
  return { isError: isError?.resolve(scope) ?? false, code: errorCode?.resolve(scope) };
}

function ruleProblems({ rule, message }: Expectations, seen: Observation): Problem[] {
  const objection = rule?.objection(seen.scope, seen);
  if (!rule || !objection) return [];
  if (!message || objection.broken) return [objection];
  const facts = [["rule", rule.expression.source] as const, ...(objection.facts ?? [])];
  return [{ message: message.renderOrSource(seen.scope), facts }];
}

/** Makes every check that is not switched off, and reports all that fail. */
export function judgeContent(expectations: Expectations, seen: Observation): Judgement {
  const problems: Problem[] = [];
  // A rule that never looks at the answer proves nothing about it.
  let contentChecked = expectations.rule?.readsAnswer(seen.scope) ?? false;
  for (const { check, value } of expectations.checks) {
    try {
      const blank = isAllBlank(value, seen.scope);
      if (blank && (!check.assertsBlank || seen.expectsError)) continue;
      problems.push(...check.judge(value, seen));
      contentChecked ||= check.provesContent && !blank && !check.passesAnything?.(value, seen.scope);
    } catch (error) {
      problems.push(problemOf(error));
    }
  }
  if (expectations.rule) problems.push(...ruleProblems(expectations, seen));
  return { problems, contentChecked };
}
