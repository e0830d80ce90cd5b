import { QueryError } from "../error.ts";
import { compilePattern } from "../pattern.ts";
import { checkSignature, joinNamespace } from "./calls.ts";
import { callOf, cel, type Expr, literalOf, nodesOf, type Parsed } from "./library.ts";
import { expandMacro } from "./macros.ts";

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
