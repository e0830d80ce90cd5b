import type { CelValue, parse } from "@bufbuild/cel";
import { lazy } from "../../base/lazy.ts";

export type Parsed = ReturnType<typeof parse>;
export type Expr = Parsed["expr"];
export type CallExpression = Extract<Expr["exprKind"], { case: "callExpr" }>["value"];

export const cel: () => typeof import("@bufbuild/cel") = lazy(() => require("@bufbuild/cel"));
export const extensions: () => typeof import("@bufbuild/cel/ext") = lazy(() => require("@bufbuild/cel/ext"));

export function callOf(expr: Expr | undefined): CallExpression | undefined {
  return expr?.exprKind.case === "callExpr" ? expr.exprKind.value : undefined;
}

/** A call that stands where `origin` stood in the source. */
export function callNode(origin: Expr, name: string, args: Expr[]): Expr {
  return {
    ...origin,
    exprKind: { case: "callExpr", value: { $typeName: "cel.expr.Expr.Call", function: name, args } },
  };
}

export function nameOf(expr: Expr | undefined): string | undefined {
  return expr?.exprKind.case === "identExpr" ? expr.exprKind.value.name : undefined;
}

/** The value of a literal string or int. */
export function literalOf(expr: Expr | undefined): string | number | undefined {
  const constant = expr?.exprKind.case === "constExpr" ? expr.exprKind.value.constantKind : undefined;
  if (constant?.case === "int64Value") return Number(constant.value);
  return constant?.case === "stringValue" ? constant.value : undefined;
}

export function childrenOf({ exprKind: kind }: Expr): Expr[] {
  let children: (Expr | undefined)[] = [];
  if (kind.case === "selectExpr") children = [kind.value.operand];
  if (kind.case === "callExpr") children = [kind.value.target, ...kind.value.args];
  if (kind.case === "listExpr") children = kind.value.elements;
  if (kind.case === "comprehensionExpr") children = [kind.value.iterRange, kind.value.loopStep];
  if (kind.case === "structExpr") {
    children = kind.value.entries.flatMap(({ keyKind, value }) =>
      keyKind.case === "mapKey" ? [keyKind.value, value] : [value],
    );
  }
  return children.filter((child) => child !== undefined);
}

/** The expression and everything inside it. */
export function nodesOf(expr: Expr): Expr[] {
  const nodes = [expr];
  for (const node of nodes) for (const child of childrenOf(node)) nodes.push(child);
  return nodes;
}

export const TIMESTAMP = "google.protobuf.Timestamp";
export const DURATION = "google.protobuf.Duration";

/** The protobuf message that stands for a timestamp or a duration. */
export interface TimeMessage {
  readonly $typeName: typeof TIMESTAMP | typeof DURATION;
  readonly seconds: bigint;
  readonly nanos: number;
}

/** A timestamp or a duration, as the library hands it to a function. */
export interface Time {
  readonly message: TimeMessage;
}

export function isTime(value: CelValue): value is CelValue & Time {
  const name = (value as Partial<Time> | null)?.message?.$typeName;
  return name === TIMESTAMP || name === DURATION;
}

export function nanosecondsOf({ message }: Time): bigint {
  return message.seconds * 1_000_000_000n + BigInt(message.nanos);
}

/** The value of an int, a uint or a double. */
export function numberIn(value: CelValue): number | bigint | undefined {
  if (typeof value === "number" || typeof value === "bigint") return value;
  return cel().isCelUint(value) ? value.value : undefined;
}

export function typeNameOf(value: CelValue): string {
  return cel().celType(value).name;
}
