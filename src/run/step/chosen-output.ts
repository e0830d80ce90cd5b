import { grabbed, parsed } from "../../action/choose-output.ts";
import type { Parser } from "../../action/parse-output.ts";
import type { CallOutput } from "../../check/call-output.ts";
import { type Problem, problemOf } from "../../model/problem.ts";
import type { Formula } from "../../template/formula.ts";
import type { Scope } from "../../template/scope.ts";
import type { ResolvedCall } from "./resolve-call.ts";

/** The output that the checks see, after `parse` and `grab`. With a `problem`, it is as far as those got. */
export function chosenOutput(
  { modifiers, grab }: ResolvedCall,
  whole: CallOutput,
): { chosen: CallOutput; problem?: Problem } {
  const { parse, unordered, tolerance } = modifiers;
  let chosen = unordered || tolerance ? { ...whole, leniency: modifiers } : whole;
  try {
    if (parse) chosen = parsed(chosen, parse);
    return { chosen: grab ? grabbed(chosen, grab) : chosen };
  } catch (error) {
    return { chosen, problem: problemOf(error) };
  }
}

/** A text that cannot be parsed yet, such as "still running", is a reason to try again. */
export function untilObjection(
  until: Formula,
  output: CallOutput,
  parse: Parser | undefined,
  scope: Scope,
): Problem | undefined {
  try {
    return until.objection(scope, parse ? parsed(output, parse) : output);
  } catch (error) {
    return problemOf(error);
  }
}
