import type { CelFunc, CelList, CelMap, CelValue } from "@bufbuild/cel";
import { callNode, callOf, cel, type Expr, nameOf, nodesOf } from "./library.ts";
import { addLimits, checkSize, sizeOf } from "./limits.ts";

const APPEND = "@append";
const KEEP_NULLS = "@keepNulls";

/** Routes what the library evaluates badly through `repairFunctions`. It changes the expression in place. */
export function repair(expr: Expr): void {
  for (const node of nodesOf(expr)) {
    const call = callOf(node);
    const grows = call?.function === "_+_" && nameOf(call.args[0]) === "@result";
    if (grows && call.args[1]?.exprKind.case === "listExpr") call.function = APPEND;
    if (node.exprKind.case === "structExpr") Object.assign(node, callNode(node, KEEP_NULLS, [{ ...node }]));
  }
  addLimits(expr);
}

export function repairFunctions(): CelFunc[] {
  const { celFunc, CelScalar } = cel();
  const { DYN } = CelScalar;
  return [
    celFunc(APPEND, [DYN, DYN], DYN, (list, more) => append(list as CelList, more as CelList)),
    celFunc(KEEP_NULLS, [DYN], DYN, (map) => keepNulls(map as CelMap)),
  ];
}

/** Makes `map` and `filter` grow one array. The library nests a list per item, and long lists overflow the stack. */
function append(list: CelList & { items?: CelValue[]; bytes?: number }, more: CelList): CelList {
  const bytes = (list.bytes ?? sizeOf(list)) + sizeOf(more);
  checkSize(bytes);
  if (list.items === undefined) {
    const items = [...list, ...more];
    return Object.assign(cel().celList(items), { items, bytes });
  }
  list.items.push(...more);
  list.bytes = bytes;
  return list;
}

/** In a map that an expression spells out, the library takes a null field for a missing one. */
function keepNulls(map: CelMap): CelMap {
  map.has = (key) => map.get(key) !== undefined;
  return map;
}
