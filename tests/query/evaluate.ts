import { member, parseJson } from "../../src/base/json.ts";
import { compileExpression } from "../../src/language/query/expression.ts";

/** Evaluates an expression over keys that are given as JSON text. */
export function evaluate(source, keys = "{}") {
  const scope = parseJson(keys);
  return compileExpression(source).evaluate((name) => member(scope, name));
}

/** The value, or else the error, so that a failed assertion shows it. */
export function outcome(source, keys) {
  const { value, error } = evaluate(source, keys);
  return error ?? value;
}
