import type { CelFunc } from "@bufbuild/cel";
import { nearest } from "../../base/words.ts";
import { QueryError } from "../query/error.ts";
import { compilePattern } from "../query/pattern.ts";
import { environment } from "./environment.ts";
import {
  type CallExpression,
  callNode,
  callOf,
  cel,
  type Expr,
  literalOf,
  nameOf,
  nodesOf,
  type Parsed,
} from "./library.ts";
import { SORT_PAIRS } from "./lists.ts";

/** How each macro is written, for the message about one that is not. */
const MACROS: ReadonlyMap<string, string> = new Map([
  ["has", "has(output.field)"],
  ...["all", "exists", "exists_one", "filter"].map((name) => [name, `list.${name}(x, x > 0)`] as const),
  ...["map", "sortBy"].map((name) => [name, `list.${name}(x, x.id)`] as const),
  ...["math.greatest", "math.least"].map((name) => [name, `${name}(a, b) or ${name}(list)`] as const),
]);

/** Expands, in place, a call of one of the macros that the library's parser does not know. */
function expandMacro(node: Expr, offset: number | undefined): void {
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

/** What other languages call some of CEL's functions. */
const OTHER_NAMES = new Map([
  ["len", "size"],
  ["length", "size"],
  ["max", "math.greatest"],
  ["min", "math.least"],
  ["unique", "distinct"],
]);

function overloadsOf(name: string): CelFunc[] {
  return [...(environment().funcs.find(name) ?? [])];
}

function hasOverload({ function: name, target, args }: CallExpression): boolean {
  return overloadsOf(name).some((known) => !known.target === !target && known.arguments.length === args.length);
}

/** `math.abs(x)` is one function, although it parses as a method of `math`. This makes it so, in place. */
function joinNamespace(call: CallExpression): void {
  const qualified = `${nameOf(call.target)}.${call.function}`;
  if (!call.target || overloadsOf(qualified).length === 0) return;
  // `sets.contains("a")` asks about a key named sets, which the library must not take for the namespace.
  if (hasOverload(call)) call.target = callNode(call.target, "dyn", [call.target]);
  else Object.assign(call, { function: qualified, target: undefined });
}

/** Throws a QueryError unless there is a function of that name which takes so many arguments. */
function checkSignature(call: CallExpression, offset: number | undefined): void {
  if (hasOverload(call)) return;
  const { function: name } = call;
  const usages = overloadsOf(name).map(
    (known) => `${known.target ? "x." : ""}${name}(${[..."abc"].slice(0, known.arguments.length).join(", ")})`,
  );
  const usage = MACROS.get(name) ?? [...new Set(usages)].join(" or ");
  if (usage !== "") throw new QueryError(`${name} cannot be called this way`, { offset, hint: `write ${usage}` });
  const known = [...MACROS.keys(), ...Array.from(environment().funcs, (func) => func.name)].filter((each) =>
    /^[a-z]/.test(each),
  );
  const prefix = `${nameOf(call.target)}.`;
  const siblings = known.filter((each) => each.startsWith(prefix));
  const near = OTHER_NAMES.get(name) ?? nearestFunction(name, siblings) ?? nearestFunction(name, known);
  const written = siblings.length > 0 ? prefix + name : name;
  throw new QueryError(`no function named "${written}"`, { offset, hint: near && `did you mean "${near}"?` });
}

/** Namespaces are left out of the comparison, so that `abs` finds `math.abs`. */
function nearestFunction(name: string, known: readonly string[]): string | undefined {
  const lastPart = (each: string): string => each.slice(each.indexOf(".") + 1);
  const near = nearest(name, known.map(lastPart));
  return known.find((each) => each === near) ?? known.find((each) => lastPart(each) === near);
}

const STRING = /\b[rR](?:"[^"]*"|'[^']*')|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'/gs;
const PLACEHOLDER = /<<([^<>]+)>>|\{\{([^{}:]+)\}\}/;

const SYNTAX_HINTS: readonly [RegExp, string][] = [
  [/^=/, "write == to compare and != for not equal"],
  [/^(?:and\b|or\b|not\b|&(?!&)|\|(?!\|))/i, "write && for and, || for or and ! for not"],
  [/^["']/, "check the closing quote, and double any backslash"],
  [/^[\p{L}_]/u, 'a key whose name is not one plain word is written row["first name"]'],
];

/** Parses an expression, expands its macros and checks its calls. Throws a QueryError. */
export function parseExpression(source: string): Parsed {
  if (source.trim() === "") throw new QueryError("the expression is empty");
  const parsed = parseSyntax(source);
  const offsetOf = (node: Expr): number | undefined => parsed.sourceInfo?.positions[String(node.id)];
  // Innermost first, since a macro copies its arguments.
  for (const node of nodesOf(parsed.expr).reverse()) {
    const call = callOf(node);
    if (call) joinNamespace(call);
    expandMacro(node, offsetOf(node));
  }
  for (const node of nodesOf(parsed.expr)) checkNode(node, offsetOf(node));
  return parsed;
}

function parseSyntax(source: string): Parsed {
  try {
    return cel().parse(source);
  } catch (error) {
    if (error instanceof RangeError) throw error;
    const { location } = error as { location?: { start: { offset: number } } };
    throw placeholderError(source) ?? syntaxError(source, location?.start.offset ?? 0, (error as Error).message);
  }
}

function placeholderError(source: string): QueryError | undefined {
  const match = PLACEHOLDER.exec(source.replace(STRING, (text) => " ".repeat(text.length)));
  if (match === null) return undefined;
  const key = (match[1] ?? match[2] ?? "").trim();
  const spelled = /^[A-Za-z_][\w.]*$/.test(key) ? key : `row[${JSON.stringify(key)}]`;
  const hint = `keys are bare names here: write ${spelled}`;
  return new QueryError("an expression cannot hold a placeholder", { hint, offset: match.index });
}

function syntaxError(source: string, offset: number, reason: string): QueryError {
  const rest = source.slice(offset);
  const word = /^(?:[\p{L}\d_]+|\S)/u.exec(rest)?.[0];
  if (word === undefined) return new QueryError("the expression ends too soon", { offset });
  if (reason.endsWith("reserved identifier")) {
    return new QueryError(`"${word}" is a reserved word`, { offset, hint: `write row["${word}"] for a column` });
  }
  const hint = SYNTAX_HINTS.find(([pattern]) => pattern.test(rest))?.[1];
  return new QueryError(`the expression is not valid from ${JSON.stringify(word)} on`, { offset, hint });
}

function checkNode(node: Expr, offset: number | undefined): void {
  if (node.exprKind.case === "structExpr" && node.exprKind.value.messageName !== "") {
    throw new QueryError(`unexpected { after ${node.exprKind.value.messageName}`, { offset });
  }
  const call = callOf(node);
  if (call === undefined || !/^[\w.]+$/.test(call.function)) return;
  checkSignature(call, offset);
  const pattern = call.function === "matches" ? literalOf(call.args.at(-1)) : undefined;
  try {
    if (typeof pattern === "string") compilePattern(pattern);
  } catch (error) {
    throw error instanceof QueryError ? new QueryError(error.message, { hint: error.hint, offset }) : error;
  }
}
