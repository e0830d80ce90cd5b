import type { Json } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import type { Formula } from "../template/formula.ts";
import type { Scope } from "../template/scope.ts";
import type { ValueTemplate } from "../template/value.ts";
import type { Fields, Reader, ValuesOf } from "../yaml/readers.ts";
import type { CallOutput } from "./call-output.ts";

/** A check with one row's values filled in. */
export interface Assertion {
  /** Any output would pass, so passing proves nothing about the content. */
  readonly passesAnything?: boolean;
  /** What the user should hear of these values, such as a part of them that checks nothing. */
  readonly warnings?: readonly Problem[];
  /** Empty where it holds. */
  judge(call: CallOutput): Problem[];
}

export type CheckValue = ValueTemplate | Formula;

/** A key under `expect` that judges the output. It is filled in after the call, so it may read the step's own `echo`. */
export interface OutputCheck<V extends CheckValue = CheckValue, O extends Fields = Fields> {
  readonly kind: "output";
  readonly value: Reader<V>;
  /** Further keys under `expect` that only qualify this one. */
  readonly options?: O;
  /** Whether passing says something about the content, which is what coverage asks for. */
  readonly provesContent: boolean;
  /** Whether a blank cell is something to check for, rather than the way to switch the check off. */
  readonly assertsBlank?: boolean;
  /** Whether a blank cell switches off just its own field or item. */
  readonly skipsBlankParts?: boolean;
  /** Whether its value must be read, as a pattern must. Every row's is then tried before the first call. */
  readonly mayReject?: boolean;
  /** What it looks at in a call, if not the output's text. */
  actual?(call: CallOutput): Json;
  /** The warnings that need no row, and so come before the run. */
  warnings?(value: V): readonly Problem[];
  /** Throws a ProblemError for a value that could never work. */
  resolve(value: V, scope: Scope, options: ValuesOf<O>): Assertion;
}

export interface ExpectedError {
  readonly isError?: boolean;
  readonly code?: number;
  /** Of an HTTP refusal. */
  readonly status?: number;
  /** A clear refusal will do as well as an answer. */
  readonly graceful?: boolean;
}

/** A key under `expect` that asks for an error. It is filled in before the call, which may then break the schema. */
export interface ErrorCheck<V extends ValueTemplate = ValueTemplate> {
  readonly kind: "error";
  readonly value: Reader<V>;
  readonly options?: never;
  /** What it looks at in a call. */
  actual(call: CallOutput): Json;
  /** Throws a ProblemError for a value that could never work. */
  resolve(value: V, scope: Scope): ExpectedError;
}

export type Check = OutputCheck | ErrorCheck;

export function outputCheck<V extends CheckValue, O extends Fields>(
  check: Omit<OutputCheck<V, O>, "kind">,
): OutputCheck<V, O> {
  return { kind: "output", ...check };
}

export function errorCheck<V extends ValueTemplate>(check: Omit<ErrorCheck<V>, "kind">): ErrorCheck<V> {
  return { kind: "error", ...check };
}
