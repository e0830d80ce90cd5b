import type { CelInput, CelResult } from "@bufbuild/cel";
import { type Json, typeOf } from "../../base/json.ts";
import { environment, spell } from "../cel/environment.ts";
import { explain, type Fault, type Reference, referencesOf } from "../cel/explain.ts";
import { callOf, cel, type Expr } from "../cel/library.ts";
import { inTime, repair } from "../cel/limits.ts";
import { parseExpression } from "../cel/parse.ts";
import { timestampOf } from "../cel/time.ts";
import { toCel, toJson } from "../cel/values.ts";
import { QueryError } from "./error.ts";
import { follow, formatPath } from "./json-path.ts";

/** The time of the evaluation, unless the lookup has a value of that name. */
export const NOW = "now";

export type Lookup = (name: string) => Json | undefined;

type Outcome = { readonly value: Json; readonly error?: undefined } | { readonly error: Fault };

export type Evaluation = Outcome & {
  /** The values that the expression names, each by its most specific path that exists. */
  reads(): [label: string, json: string][];
};

export interface Expression {
  readonly source: string;
  /** The free bare names. `row` is among them only if it is used for more than `columns`. */
  readonly variables: readonly string[];
  /** The names in `row["name"]` and `row.name`, except those that `has(row.name)` allows to be missing. */
  readonly columns: readonly string[];
  /** The names whose fields or items it reads. */
  readonly containers: readonly string[];
  /** `timeoutMs` can only shorten the time that every expression gets. */
  evaluate(lookup: Lookup, timeoutMs?: number): Evaluation;
  /** Like `evaluate`, but any value other than true or false is an error. */
  holds(lookup: Lookup, timeoutMs?: number): Evaluation;
  /** The conditions that it joins with `&&`, or else itself. They keep its `source`. */
  conjuncts(): Expression[];
}

/** Compiles a CEL expression. Throws a QueryError. */
export function compileExpression(source: string): Expression {
  try {
    return compile(source, parseExpression(source).expr);
  } catch (error) {
    throw error instanceof RangeError ? new QueryError("the expression is nested too deeply") : error;
  }
}

function conjunctsOf(expr: Expr): Expr[] {
  const call = callOf(expr);
  return call?.function === "_&&_" ? call.args.flatMap(conjunctsOf) : [expr];
}

function compile(source: string, expr: Expr): Expression {
  const references = referencesOf(expr);
  const names = namesOf(references);
  repair(expr);
  const program = cel().plan(environment(), expr);
  const evaluate = (lookup: Lookup, timeoutMs?: number): Evaluation => {
    const values = names.map((name) => lookup(name));
    const now = names.includes(NOW) && values[names.indexOf(NOW)] === undefined ? new Date() : undefined;
    const read: Lookup = (name) => (now && name === NOW ? now.toISOString() : values[names.indexOf(name)]);
    const reads = (): [string, string][] => readsOf(references, read);
    try {
      const bindings = bind(names, values);
      if (now) bindings[NOW] = timestampOf(now);
      return { reads, ...inTime(timeoutMs, () => conclude(program(bindings), expr)) };
    } catch (error) {
      return { reads, ...conclude(cel().celError(error), expr) };
    }
  };
  return {
    source,
    variables: namesOf(references.filter((reference) => !isColumn(reference))),
    columns: columnsOf(references),
    containers: namesOf(references.filter(({ path }) => path.length > 0)),
    evaluate,
    holds: (lookup, timeoutMs) => requireBoolean(evaluate(lookup, timeoutMs)),
    // Parsed anew, since `repair` has changed this tree.
    conjuncts: () => conjunctsOf(parseExpression(source).expr).map((part) => compile(source, part)),
  };
}

function namesOf(references: readonly Reference[]): string[] {
  return [...new Set(references.map(({ name }) => name))];
}

function isColumn({ name, path }: Reference): boolean {
  return name === "row" && typeof path[0] === "string";
}

function columnsOf(references: readonly Reference[]): string[] {
  const uses = references.filter(isColumn);
  const columns = new Set(uses.map(({ path }) => String(path[0])));
  for (const { path, tested } of uses) if (tested && path.length === 1) columns.delete(String(path[0]));
  return [...columns];
}

// A missing key is bound to an error, which matters only if the expression gets as far as reading it.
function bind(names: readonly string[], values: readonly (Json | undefined)[]): Record<string, CelInput> {
  const bindings = Object.create(null);
  names.forEach((name, index) => {
    const value = values[index];
    bindings[name] = value === undefined ? cel().celError(`no key named "${name}"`) : toCel(value);
  });
  return bindings;
}

function conclude(result: CelResult, expr: Expr): Outcome {
  return cel().isCelError(result) ? { error: explain(result, expr) } : { value: toJson(result, spell) };
}

function requireBoolean(evaluation: Evaluation): Evaluation {
  if (evaluation.error !== undefined || typeof evaluation.value === "boolean") return evaluation;
  const type = typeOf(evaluation.value);
  const message = `the expression must give true or false, but gave a value of type ${type}`;
  const hint = type === "string" ? 'compare the text, as in key == "yes", or convert it with bool(key)' : undefined;
  return { error: { message, hint }, reads: evaluation.reads };
}

function readsOf(references: readonly Reference[], lookup: Lookup): [string, string][] {
  const reads = new Map<string, string>();
  for (const { name, path } of references) {
    const root = lookup(name);
    if (root === undefined) continue;
    const reached = follow(root, path);
    reads.set(formatPath([name, ...reached.path]), JSON.stringify(reached.value));
  }
  return [...reads];
}
