import { recent } from "../../query/recent.ts";
import { translatePattern } from "./translate.ts";

/** A class that holds half of a surrogate pair was written for an engine that counts UTF-16 units. */
const HALF_A_PAIR = /\\ud[89ab][\da-f]{2}[-\]]/i;

/**
 * A schema's pattern, or why it cannot be read. JSON Schema asks for ECMAScript in Unicode mode, so that reading comes
 * first. But servers publish whatever their own language accepts.
 */
export const readPattern: (source: string) => RegExp | SyntaxError = recent((source) => {
  const standard = attempt(() => new RegExp(source, HALF_A_PAIR.test(source) ? "" : "u"));
  return standard instanceof RegExp ? standard : attempt(() => new RegExp(translatePattern(source), "v"));
});

function attempt(compile: () => RegExp): RegExp | SyntaxError {
  try {
    return compile();
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return new SyntaxError(error.message.replace(/^Invalid regular expression: /, ""));
  }
}
