import { isList, isObject, type Json, type JsonObject, tryParseJson } from "../model/json.ts";
import { type Place, type Problem, ProblemError } from "../model/problem.ts";
import { compiledAt } from "../query/compiled-at.ts";
import { compileExpression, type Evaluation, type Expression } from "../query/expression.ts";
import type { Scope } from "./scope.ts";

/** What `rule` and `until` see of a call. */
export interface CallValues {
  readonly output: string;
  readonly text: string;
  readonly response: JsonObject;
}

export const CALL_VARIABLES: readonly string[] = ["output", "text", "response"];

function parsedOutput(output: string): Json {
  const parsed = tryParseJson(output);
  return isObject(parsed) || isList(parsed) ? parsed : output;
}

/** A CEL expression in its place in a rondo, evaluated over a scope's keys. */
export class Formula {
  readonly expression: Expression;

  constructor(
    /** The key that holds it, such as `when`. */
    readonly role: string,
    source: string,
    readonly place?: Place,
  ) {
    this.expression = compiledAt(place, compileExpression, source);
  }

  /** Whether it reads a value that only a run can tell. */
  isPending(scope: Scope): boolean {
    return this.expression.variables.some((name) => scope.find(name)?.pending);
  }

  /** Whether it looks at the call at all. A key named `text` or `response` hides the call's. */
  readsCall(scope: Scope): boolean {
    return this.expression.variables.some(
      (name) => name === "output" || (CALL_VARIABLES.includes(name) && !scope.find(name)),
    );
  }

  /** Throws a ProblemError that shows the values it read. */
  value(scope: Scope): Json {
    return this.#valueOf(this.expression.evaluate(this.#lookup(scope)));
  }

  holds(scope: Scope): boolean {
    return this.#valueOf(this.expression.holds(this.#lookup(scope))) === true;
  }

  /** Why it does not hold for this call; undefined where it does. */
  objection(scope: Scope, call: CallValues): (Problem & { readonly broken: boolean }) | undefined {
    const evaluation = this.expression.holds(this.#lookup(scope, call));
    if (evaluation.error) return { ...this.#problem(evaluation), broken: true };
    if (evaluation.value === true) return undefined;
    return { message: `${this.role} is false: ${this.expression.source}`, facts: evaluation.reads(), broken: false };
  }

  #valueOf(evaluation: Evaluation): Json {
    if (evaluation.error) throw new ProblemError(this.#problem(evaluation));
    return evaluation.value;
  }

  #problem(evaluation: Evaluation): Problem {
    return {
      message: `${this.role} could not be evaluated: ${evaluation.error?.message}`,
      place: this.place,
      hint: evaluation.error?.hint,
      facts: [[this.role, this.expression.source], ...evaluation.reads()],
    };
  }

  #lookup(scope: Scope, call?: CallValues): (name: string) => Json | undefined {
    const { variables, columns } = this.expression;
    return (name) => {
      if (call && name === "output") return parsedOutput(call.output);
      const binding = scope.find(name);
      if (binding) return binding.value;
      if (name === "row")
        return { ...(variables.includes("row") ? scope.source.row() : {}), ...scope.source.row(columns) };
      return name === "text" || name === "response" ? call?.[name] : undefined;
    };
  }
}
