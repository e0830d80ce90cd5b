import { QueryError } from "../error.ts";
import { type CallExpression, callNode, callOf, cel, type Expr, nameOf, nodesOf } from "./library.ts";
import { SORT_PAIRS } from "./lists.ts";

/** How each macro is written, for the message about one that is not. */
export const MACROS: ReadonlyMap<string, string> = new Map([
  ["has", "has(output.field)"],
  ...["all", "exists", "exists_one", "filter"].map((name) => [name, `list.${name}(x, x > 0)`] as const),
  ...["map", "sortBy"].map((name) => [name, `list.${name}(x, x.id)`] as const),
  ...["math.greatest", "math.least"].map((name) => [name, `${name}(a, b) or ${name}(list)`] as const),
]);

/** Expands, in place, a call of one of the macros that the library's parser does not know. */
export function expandMacro(node: Expr, offset: number | undefined): void {
  const call = callOf(node);
  if (call?.function === "sortBy") expandSortBy(node, call);
  if (call?.function === "math.greatest" || call?.function === "math.least") gatherNumbers(node, call, offset);
}

function listNode(origin: Expr, elements: Expr[]): Expr {
  const value = { $typeName: "cel.expr.Expr.CreateList" as const, elements, optionalIndices: [] };
  return { ...origin, exprKind: { case: "listExpr", value } };
}

/** `list.sortBy(x, key)` sorts the pairs that `list.map(x, [key, x])` gives. */
function expandSortBy(node: Expr, { target, args }: CallExpression): void {
  const [variable, key] = args;
  const name = nameOf(variable);
  if (!target || !variable || !key || name === undefined || args.length > 2) return;
  const pairs = cel().parse("items.map(item, pair)").expr;
  const parts = new Map([
    ["items", target],
    ["pair", listNode(node, [key, variable])],
  ]);
  for (const part of nodesOf(pairs)) Object.assign(part, parts.get(nameOf(part) ?? "") ?? { id: node.id });
  if (pairs.exprKind.case === "comprehensionExpr") pairs.exprKind.value.iterVar = name;
  Object.assign(node, callNode(node, SORT_PAIRS, [pairs]));
}

/** Several arguments become one list. One that is plainly no number is rejected before the run. */
function gatherNumbers(node: Expr, call: CallExpression, offset: number | undefined): void {
  if (call.args.length > 1) call.args = [listNode(node, call.args)];
  const given = call.args[0]?.exprKind;
  const items = given?.case === "listExpr" ? given.value.elements : call.args;
  if (items.length > 0 && items.every(mayBeNumber)) return;
  const hint = `write ${MACROS.get(call.function)}`;
  throw new QueryError(`${call.function} takes numbers, or one list of them`, { offset, hint });
}

function mayBeNumber({ exprKind: kind }: Expr): boolean {
  if (kind.case === "constExpr") return /^(?:u?int64|double)Value$/.test(kind.value.constantKind.case ?? "");
  return kind.case !== "listExpr" && kind.case !== "structExpr";
}
