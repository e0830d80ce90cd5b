import { isList, isObject, type Json, tryParseJson } from "../model/json.ts";
import { type Place, type Problem, ProblemError } from "../model/problem.ts";
import { compiledAt } from "../query/compiled-at.ts";
import { compileExpression, type Evaluation, type Expression, type Lookup } from "../query/expression.ts";
import { whyNotJson } from "../query/text/not-json.ts";
import { CALL_VARIABLES, type CallValues, NOTIFICATIONS, notJsonProblem } from "./call-values.ts";
import { RONDO_DIR, type Scope } from "./scope.ts";

/** Why a name whose fields are read holds text instead, and what would make data of it. */
function textInPlaceOfData(name: string, text: string, call?: CallValues): Pick<Problem, "message" | "hint"> {
  const spelled = tryParseJson(text);
  if (isObject(spelled) || isList(spelled))
    return { message: `${name} is text, which has no fields`, hint: `json(${name}) reads the JSON in it` };
  if (call && text === call.output && spelled === undefined) return notJsonProblem(call);
  return {
    message: spelled === undefined ? `${name} is not JSON: ${whyNotJson(text)}` : `${name} is no object or list`,
  };
}

/** A CEL expression in its place in a rondo, evaluated over a scope's keys. */
export class Formula {
  readonly expression: Expression;

  constructor(
    /** The key that holds it, such as `when`. */
    readonly role: string,
    source: string | Expression,
    readonly place?: Place,
    /** What `rondo_dir` means in a base file. */
    private readonly rondoDir?: string,
  ) {
    this.expression = typeof source === "string" ? compiledAt(place, compileExpression, source) : source;
  }

  /** The conditions that it joins with `&&`, or else itself. */
  conjuncts(): Formula[] {
    return this.expression.conjuncts().map((part) => new Formula(this.role, part, this.place, this.rondoDir));
  }

  /** Whether it reads a value that only a run can tell. */
  isPending(scope: Scope): boolean {
    return this.expression.variables.some((name) => scope.find(name)?.pending);
  }

  /** Whether it looks at the response at all. A key hides any of the call's names but `output`. */
  readsCall(scope: Scope): boolean {
    return this.expression.variables.some(
      (name) => name === "output" || (CALL_VARIABLES.has(name) && name !== NOTIFICATIONS && !scope.find(name)),
    );
  }

  /** Throws a ProblemError that shows the values it read. */
  value(scope: Scope): Json {
    const lookup = this.#lookup(scope);
    return this.#valueOf(this.expression.evaluate(lookup), lookup);
  }

  holds(scope: Scope): boolean {
    const lookup = this.#lookup(scope);
    return this.#valueOf(this.expression.holds(lookup), lookup) === true;
  }

  /** Why it does not hold; undefined where it does. `message` replaces the usual words for an expression that is false. */
  objection(scope: Scope, call?: CallValues, message?: () => string): Problem | undefined {
    const { role, expression } = this;
    const lookup = this.#lookup(scope, call);
    const evaluation = expression.holds(lookup, call?.timeoutMs);
    if (evaluation.error) return this.#problem(evaluation, lookup, call);
    if (evaluation.value === true) return undefined;
    if (message) return { message: message(), facts: [[role, expression.source], ...evaluation.reads()] };
    return { message: `${role} is false: ${expression.source}`, facts: evaluation.reads() };
  }

  #valueOf(evaluation: Evaluation, lookup: Lookup): Json {
    if (evaluation.error) throw new ProblemError(this.#problem(evaluation, lookup));
    return evaluation.value;
  }

  #problem(evaluation: Evaluation, lookup: Lookup, call?: CallValues): Problem {
    const textual = this.expression.containers.find((name) => typeof lookup(name) === "string");
    const cause = textual ? textInPlaceOfData(textual, lookup(textual) as string, call) : evaluation.error;
    return {
      message: `${this.role} could not be evaluated: ${cause?.message}`,
      place: this.place,
      hint: cause?.hint,
      facts: [[this.role, this.expression.source], ...evaluation.reads()],
    };
  }

  #lookup(scope: Scope, call?: CallValues): Lookup {
    const { variables, columns } = this.expression;
    return (name) => {
      if (name === RONDO_DIR && this.rondoDir !== undefined) return this.rondoDir;
      const binding = call && name === "output" ? undefined : scope.find(name);
      if (binding) return binding.value;
      if (name === "row")
        return { ...(variables.includes("row") ? scope.source.row() : {}), ...scope.source.row(columns) };
      return call && CALL_VARIABLES.get(name)?.(call);
    };
  }
}
