import { isList, isObject, type Json, type JsonObject, tryParseJson } from "../../base/json.ts";
import { type Place, type Problem, ProblemError } from "../../base/problem.ts";
import { parseData } from "../query/data.ts";
import { compiledAt } from "../query/error.ts";
import { compileExpression, type Evaluation, type Expression, type Lookup } from "../query/expression.ts";
import { parseHint, whyNotJson } from "../query/json-in-text.ts";
import { RONDO_DIR, type Scope } from "./scope.ts";

/** What `rule` and `until` see of a call. */
export interface CallValues {
  /** The output as text. Where there is `data`, this is only a view of it. */
  readonly output: string;
  /** The output with its JSON type. Absent for plain text, which has none. */
  readonly data?: Json;
  /** The result's text, and the blocks that it is joined from. */
  readonly text: string;
  readonly blocks: readonly string[];
  readonly response: JsonObject;
  /** The notifications, each as `{method, params}`, are gathered only for a step that reads them. */
  readonly notifications?: readonly JsonObject[];
  /** What the server sent to the fake APIs during the step. */
  readonly requests?: readonly JsonObject[];
  /** The paths of the workspace that changed during the step, and what the server wrote. Only where the step reads them. */
  readonly changes?: readonly string[];
  readonly stderr?: string;
  /** Set once `parse` or `grab` has chosen the output, after which no other value stands in for it. */
  readonly isChosen?: boolean;
  /** The step's own `timeout`, which also ends an expression about the call. */
  readonly timeoutMs?: number;
}

/** The JSON that a text spells, or else the text. */
export function valueIn(text: string): Json {
  const spelled = parseData(text);
  return spelled === undefined ? text : spelled;
}

export function typedOutput(call: CallValues): Json {
  return call.data === undefined ? valueIn(call.output) : call.data;
}

/** For something that needs data, and has met plain text. */
export function notJsonProblem({ output, text, blocks, isChosen }: CallValues): Problem {
  const parts = output === text ? blocks : undefined;
  return {
    message: `the output is not JSON: ${whyNotJson(output, parts)}`,
    actual: output,
    hint: isChosen ? undefined : parseHint(output, parts),
  };
}

/** An object or a list, also one that a string spells. Anything else but null is text. */
function outputOf(call: CallValues): Json {
  const { data } = call;
  if (data === null) return null;
  const value = isObject(data) || isList(data) ? data : tryParseJson(call.output);
  return isObject(value) || isList(value) ? value : call.output;
}

export const NOTIFICATIONS = "notifications";
export const REQUESTS = "requests";
export const CHANGES = "changes";
export const STDERR = "stderr";

/** What happens beside a response. Each is a check, and a name in expressions. */
export const BESIDE = [NOTIFICATIONS, REQUESTS, CHANGES, STDERR] as const;
export type Beside = (typeof BESIDE)[number];

/** The names under which an expression sees a call. */
export const CALL_VARIABLES: ReadonlyMap<string, (call: CallValues) => Json> = new Map([
  ["output", outputOf],
  ["value", typedOutput],
  ["text", ({ text }) => text],
  ["response", ({ response }) => response],
  [NOTIFICATIONS, ({ notifications = [] }) => notifications],
  [REQUESTS, ({ requests = [] }) => requests],
  [CHANGES, ({ changes = [] }) => changes],
  [STDERR, ({ stderr = "" }) => stderr],
]);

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
      (name) =>
        name === "output" || (CALL_VARIABLES.has(name) && !BESIDE.includes(name as Beside) && !scope.find(name)),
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
