import { isList, type Json, sortedJson } from "../../base/json.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { counted } from "../../base/words.ts";
import type { Formula } from "../../language/template/formula.ts";
import { type Binding, isBlankCell, type Scope } from "../../language/template/scope.ts";
import { leavesOf, type ValueTemplate } from "../../language/template/value.ts";
import { mistake } from "../../language/yaml/node.ts";
import { type Fields, mapped, oneOrMany, type Reader, type ValuesOf, wrongShape } from "../../language/yaml/readers.ts";
import { jsonValue, textValue } from "../../language/yaml/template-readers.ts";
import type { CallOutput } from "./call-output.ts";

/** A check with one row's values filled in. */
interface Assertion {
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
  /** Whether it looks at something else than the output, and so is made also of a refusal that `graceful` allows. */
  readonly ignoresOutput?: boolean;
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
  /** Of an HTTP error. */
  readonly status?: number;
  /** A clear refusal will do as well as an answer. */
  readonly graceful?: boolean;
  /** Those of the step's server. */
  readonly refusals?: readonly number[];
}

/** A key under `expect` that asks for an error. It is filled in before the call, which may then break the schema. */
interface ErrorCheck<V extends ValueTemplate = ValueTemplate> {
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

export const textOrTexts: Reader<ValueTemplate> = mapped(oneOrMany(textValue), (items, node, key) => {
  if (items.length === 0) throw mistake(node, `${key} is an empty list, so it checks nothing`);
  return { kind: "list", items };
});

export const writtenJson: Reader<ValueTemplate> = mapped(jsonValue, (value, node, key) => {
  if (node.kind === "scalar" && node.absent) throw wrongShape(node, key, "a value");
  return value;
});

/** Spelled as the output would be, so that a JSON cell can equal it. */
export function expectedText(binding: Binding | undefined): string {
  const value = binding?.value ?? "";
  return typeof value === "string" ? value : sortedJson(value);
}

/** The texts of a check that takes one or a list. A blank cell among them stands for no text. */
export function expectedTexts(check: string, value: ValueTemplate, scope: Scope): string[] {
  return leavesOf(value).flatMap((template) => {
    const binding = template.bind(scope);
    if (isBlankCell(binding)) return [];
    const texts = isList(binding?.value)
      ? binding.value.map((item) => expectedText({ value: item }))
      : [expectedText(binding)];
    if (texts.length > 0 && !texts.includes("")) return texts;
    const hint = "only a blank table cell switches a check off";
    throw new ProblemError({ message: `${check} is empty, so it checks nothing`, place: template.place, hint });
  });
}

const MOST_SHOWN = 20;

/** The last of these, a line each. */
export function shownLines<T>(items: readonly T[], lineOf: (item: T) => string): string {
  const earlier = items.length - MOST_SHOWN;
  const lines = items.slice(-MOST_SHOWN).map(lineOf);
  return [...(earlier > 0 ? [`(${counted(earlier, "earlier one")})`] : []), ...lines].join("\n") || "(none came)";
}
