import { type CallOutput, otherValuesOf, wrappedTextHint } from "../check/call-output.ts";
import { isList, isObject, type Json, sortedJson } from "../model/json.ts";
import { ProblemError } from "../model/problem.ts";
import { parseData } from "../query/data.ts";
import type { Grab } from "../query/grab.ts";
import { withStringsDecoded } from "../query/json-in-text.ts";
import type { Pattern } from "../query/pattern.ts";
import { notJsonProblem } from "../template/formula.ts";
import type { Parser } from "./parse-output.ts";

/** What a step takes out of its output: the value at a path, or the text that a pattern matches. */
export type Selector = { readonly path: Grab } | { readonly pattern: Pattern };

/** The call with `parse` applied to its text. Throws a ProblemError where that fails, unless the call is an error. */
export function parsed(call: CallOutput, parse: Parser): CallOutput {
  let data: Json;
  try {
    data = parse(call.blocks);
  } catch (error) {
    // Good and bad rows share one table, and a refusal is mostly prose.
    if (call.isError && error instanceof ProblemError) return call;
    throw error;
  }
  const output = sortedJson(data);
  return {
    ...call,
    output,
    data,
    fallback: call.text === "" || call.text === output ? undefined : call.text,
    isChosen: true,
  };
}

function withValue(call: CallOutput, data: Json, grabbedFrom: Json): CallOutput {
  // A part of structured data is written as the whole is, with sorted keys.
  const json = grabbedFrom === call.data ? sortedJson : JSON.stringify;
  const output = typeof data === "string" ? data : data === null ? "" : json(data);
  return { ...call, output, data, grabbedFrom, fallback: undefined, isChosen: true };
}

function atPath(call: CallOutput, path: Grab): CallOutput {
  const whole = call.data === undefined ? parseData(call.output) : call.data;
  const own = whole === undefined ? undefined : path.find(whole);
  if (own !== undefined) return withValue(call, own, whole as Json);
  let hasData = whole !== undefined;
  for (const other of otherValuesOf(call)) {
    if (!isObject(other) && !isList(other)) continue;
    hasData = true;
    const found = path.find(other);
    if (found !== undefined) return withValue(call, found, other);
  }
  if (hasData)
    throw new ProblemError({
      message: `grab found nothing at ${path.path}`,
      actual: call.output,
      hint: wrappedTextHint(call),
    });
  const { message, hint = "grab: { pattern: … } takes a piece of any text", actual } = notJsonProblem(call);
  throw new ProblemError({ message: `grab cannot reach ${path.path}, because ${message}`, actual, hint });
}

function byPattern(call: CallOutput, pattern: Pattern): CallOutput {
  // The text comes first: in the JSON that wraps it, a match would take in its escapes and run past its lines.
  const texts =
    call.fallback === undefined
      ? [call.output]
      : call.isChosen
        ? [call.output, call.fallback]
        : [call.fallback, call.output];
  for (const view of [(text: string): string => text, withStringsDecoded]) {
    for (const text of texts) {
      const output = pattern.firstMatch(view(text));
      if (output !== undefined) return { ...call, output, data: undefined, fallback: undefined, isChosen: true };
    }
  }
  throw new ProblemError({
    message: "grab found no match for its pattern",
    expected: pattern.source,
    actual: texts[0],
  });
}

/** The call with the grabbed value as its output. Throws a ProblemError where there is none. */
export function grabbed(call: CallOutput, selector: Selector): CallOutput {
  return "path" in selector ? atPath(call, selector.path) : byPattern(call, selector.pattern);
}
