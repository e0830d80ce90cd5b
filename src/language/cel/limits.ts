import type { CelFunc, CelList, CelMap, CelValue } from "@bufbuild/cel";
import { formatDuration } from "../../base/duration.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import type { Fault } from "./explain.ts";
import { callNode, callOf, cel, type Expr, nameOf, nodesOf } from "./library.ts";

const IN_TIME = "@inTime";
const IN_SIZE = "@inSize";
/** The functions whose result can be many times as large as any of their arguments. */
const GROWING = new Set(["_+_", "format", "join", "replace", "split"]);

/** A short timeout is meant for the server, and must not fail an ordinary expression on a busy machine. */
const LEAST_MS = 1000;
export const ITEM_BYTES = 32;
/** The sizes of smaller lists and maps are cheaper to add up again than to keep. */
const KEPT_FROM_BYTES = 4096;

const sizes = new WeakMap<object, number>();
/** The deadline of the evaluation that is under way. There is only one, since evaluating is synchronous. */
let deadline = Number.POSITIVE_INFINITY;
let isLate = false;

/** Has each turn of a loop look at the clock, and each growing value be measured. It changes the expression in place. */
function addLimits(expr: Expr): void {
  for (const node of nodesOf(expr)) {
    const kind = node.exprKind;
    if (kind.case === "comprehensionExpr" && kind.value.loopCondition)
      kind.value.loopCondition = callNode(node, IN_TIME, [kind.value.loopCondition]);
    const holdsSeveral = kind.case === "structExpr" || (kind.case === "listExpr" && kind.value.elements.length > 1);
    if (holdsSeveral || GROWING.has(callOf(node)?.function ?? ""))
      Object.assign(node, callNode(node, IN_SIZE, [{ ...node }]));
  }
}

export function limitFunctions(): CelFunc[] {
  const { celFunc, CelScalar } = cel();
  const { DYN } = CelScalar;
  return [
    celFunc(IN_TIME, [DYN], DYN, (goesOn) => {
      isLate ||= performance.now() > deadline;
      return !isLate && goesOn;
    }),
    celFunc(IN_SIZE, [DYN], DYN, (value) => {
      checkSize(sizeOf(value));
      return value;
    }),
  ];
}

/** Past the time, every loop stops short. What `evaluate` gives is then wrong, and a fault takes its place. */
export function inTime<T>(timeoutMs: number | undefined, evaluate: () => T): T | { readonly error: Fault } {
  const limitMs = Math.min(Math.max(timeoutMs ?? LIMITS.expressionMs, LEAST_MS), LIMITS.expressionMs);
  deadline = performance.now() + limitMs;
  isLate = false;
  const result = evaluate();
  if (!isLate) return result;
  const hint = "loops inside loops multiply; sets.contains(), distinct() and sort() need none";
  return { error: { message: `it timed out after ${formatDuration(limitMs)}`, hint } };
}

export function checkSize(bytes: number): void {
  if (bytes > LIMITS.expressionValueBytes)
    throw new Error(`it makes a value of more than ${formatBytes(LIMITS.expressionValueBytes)}`);
}

/** About the bytes that a value takes once it is written out. A part that it holds twice counts twice. */
export function sizeOf(value: CelValue): number {
  if (typeof value === "string" || value instanceof Uint8Array) return value.length;
  const { isCelList, isCelMap } = cel();
  if (!isCelList(value) && !isCelMap(value)) return 0;
  // A view of JSON is made anew each time that it is read.
  const identity = (value as { json?: object }).json ?? value;
  let bytes = sizes.get(identity);
  if (bytes !== undefined) return bytes;
  bytes = value.size * ITEM_BYTES;
  checkSize(bytes);
  if (isCelMap(value)) for (const key of value.keys()) bytes += sizeOf(key);
  for (const item of value.values()) bytes += sizeOf(item);
  if (bytes >= KEPT_FROM_BYTES) sizes.set(identity, bytes);
  return bytes;
}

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
