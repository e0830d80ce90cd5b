import type { JsonObject } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import type { Scope } from "../template/scope.ts";
import type { ValueTemplate } from "../template/value.ts";

/** What a call gave, as its checks see it. */
export interface Observation {
  /** After `grab`, where the step has one. */
  readonly output: string;
  /** The result's text, where that is a second place to look: it differs from the output and is not empty. */
  readonly fallback?: string;
  readonly text: string;
  readonly response: JsonObject;
  readonly durationMs: number;
  readonly expectsError: boolean;
  readonly scope: Scope;
}

/** One key under `expect`. */
export interface Check {
  readonly doc: string;
  /** How its value is read from the rondo. */
  readonly takes: "text" | "texts" | "json";
  /** Whether passing says something about the content, which is what coverage asks for. */
  readonly provesContent: boolean;
  /** Whether a blank cell is something to check for, rather than the way to switch the check off. */
  readonly assertsBlank?: boolean;
  /** Whether this value would let any output pass, and so proves nothing after all. */
  passesAnything?(value: ValueTemplate, scope: Scope): boolean;
  /** Throws a ProblemError for a value that could never work. Called as the rondo is read. */
  verify?(value: ValueTemplate): void;
  /** Empty where it holds. May throw a ProblemError. */
  judge(value: ValueTemplate, seen: Observation): Problem[];
}

export function holdsEither({ output, fallback }: Observation, holds: (text: string) => boolean): boolean {
  return holds(output) || (fallback !== undefined && holds(fallback));
}

/** The output for a failure, and beside it the text where that was looked at too. */
export function actualOf({ output, fallback }: Observation): Pick<Problem, "actual" | "facts"> {
  return { actual: output, facts: fallback === undefined ? undefined : [["text", fallback]] };
}
