import type { JsonPath } from "../../model/json.ts";
import { type CallExpression, callOf, childrenOf, type Expr, literalOf, nameOf } from "./library.ts";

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

export function asReference(expr: Expr | undefined): Reference | undefined {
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
