import type { CelError } from "@bufbuild/cel";
import type { JsonPath } from "../../base/json.ts";
import { listed } from "../../base/words.ts";
import { formatPath } from "../query/json-path.ts";
import { type CallExpression, callOf, childrenOf, type Expr, literalOf, nameOf, nodesOf } from "./library.ts";

/** A free name with the literal fields and indexes after it, such as `output.items[0].n`. */
export interface Reference {
  readonly name: string;
  readonly path: JsonPath;
  /** Under `has`, which asks only whether the path exists. */
  readonly tested: boolean;
}

const TYPE_NAMES = new Set("int uint double bool string bytes list map null_type type google".split(" "));

/** Every reference, in the order of the source. `bound` holds the variables of the macros around `expr`. */
export function referencesOf(expr: Expr, bound: readonly string[] = []): Reference[] {
  const reference = asReference(expr);
  if (reference !== undefined) return bound.includes(reference.name) ? [] : [reference];
  const { exprKind: kind } = expr;
  if (kind.case === "comprehensionExpr") {
    const inner = [...bound, kind.value.iterVar, kind.value.accuVar];
    return childrenOf(expr).flatMap((child) => referencesOf(child, child === kind.value.iterRange ? bound : inner));
  }
  const children = kind.case === "callExpr" ? operandsOf(expr, kind.value) : childrenOf(expr);
  return children.flatMap((child) => referencesOf(child, bound));
}

/** `type`, `list` and `string` make good column names, so they are types only when compared with `type(x)`. */
function operandsOf(expr: Expr, call: CallExpression): Expr[] {
  const comparesTypes =
    /^(?:_[=!]=_|@in)$/.test(call.function) && call.args.some((arg) => callOf(arg)?.function === "type");
  if (!comparesTypes) return childrenOf(expr);
  const operands = call.args.flatMap((arg) => (arg.exprKind.case === "listExpr" ? childrenOf(arg) : [arg]));
  return operands.filter((operand) => !TYPE_NAMES.has(asReference(operand)?.name ?? ""));
}

function asReference(expr: Expr | undefined): Reference | undefined {
  const name = nameOf(expr);
  if (name !== undefined) return { name, path: [], tested: false };
  if (expr?.exprKind.case === "selectExpr") {
    const { operand, field, testOnly } = expr.exprKind.value;
    return extend(operand, field, testOnly);
  }
  const call = callOf(expr);
  const index = call?.function === "_[_]" ? literalOf(call.args[1]) : undefined;
  return index === undefined ? undefined : extend(call?.args[0], index, false);
}

function extend(operand: Expr | undefined, part: string | number, tested: boolean): Reference | undefined {
  const parent = asReference(operand);
  return parent && { name: parent.name, path: [...parent.path, part], tested };
}

export interface Fault {
  readonly message: string;
  readonly hint?: string;
}

// Errors are told apart by their words, which are all that the library keeps of one inside && or ||.
const TEXT_COMPARISON = /^cannot compare (text with )?a (number|boolean)(?: with text)?( in a)?/;
const NO_OVERLOAD = /^found no matching overload for '?(.+?)'? applied to '(?:(.+)\.)?\((.*)\)'$/;
const REWORDINGS: readonly [RegExp, string][] = [
  [/^field not found: (.*)$/s, 'no field named "$1"'],
  [/^index (\S+) out of bounds.*/, "no item at index $1"],
  [/^type mismatch: expected bool, got (.*)/, "&& and || need true or false, not a value of type $1"],
  [/^type mismatch: iterable vs (.*)/, "cannot go through a value of type $1, only a list or a map"],
  [/^u?int (?:divide|modulus) by zero/, "cannot divide by zero"],
];

/** An error of the library, in the words of someone who writes rondos. */
export function explain(error: CelError, root: Expr): Fault {
  const [, textFirst, other, inside] = TEXT_COMPARISON.exec(error.message) ?? [];
  if (other !== undefined) {
    const text = inside ? undefined : operands(error, root)[textFirst ? 0 : 1];
    return explainComparison(error.message, text, other);
  }
  const [, name, target, types] = NO_OVERLOAD.exec(error.message) ?? [];
  if (name !== undefined) return explainOverload(name, [target, ...(types?.split(", ") ?? [])]);
  const [pattern, wording] = REWORDINGS.find(([known]) => known.test(error.message)) ?? [];
  if (pattern && wording) return { message: error.message.replace(pattern, wording) };
  return { message: error.message.replace(/^[A-Z](?=[a-z])/, (letter) => letter.toLowerCase()) };
}

function operands(error: CelError, root: Expr): readonly Expr[] {
  return callOf(nodesOf(root).find((node) => node.id === error.exprId))?.args ?? [];
}

function explainComparison(message: string, text: Expr | undefined, other: string): Fault {
  const reference = asReference(text);
  const label = reference === undefined ? "…" : formatPath([reference.name, ...reference.path]);
  const converted = other === "boolean" ? `bool(${label})` : `int(${label}) or double(${label})`;
  return {
    message: reference === undefined ? message : `${label} is text, so it cannot be compared with a ${other}`,
    hint: `write ${converted}, or put the ${other} in quotes`,
  };
}

function explainOverload(name: string, given: readonly (string | undefined)[]): Fault {
  const types = given.filter((type): type is string => Boolean(type));
  const operator = name === "_?_:_" ? "? :" : name.replace(/^[_@]|_$/g, "");
  const converts = /^[a-z]/.test(name)
    ? /^(?:math\.|lists\.range$|slice$|flatten$|charAt$|substring$)/.test(name)
    : types.includes("string");
  return {
    message: `cannot apply ${operator} to ${listed(types)}`,
    hint: converts ? "convert a value with int(), double(), bool() or string()" : undefined,
  };
}
