import { isList, isObject, type Json, parseJson, sortedJson, tryParseJson } from "../../base/json.ts";
import { ProblemError } from "../../base/problem.ts";
import { splitLines } from "../../base/system/streams/lines.ts";
import { grouped } from "../../base/words.ts";
import { parseData } from "../../language/query/data.ts";
import type { Grab } from "../../language/query/grab.ts";
import {
  breakAt,
  firstEmbedded,
  parseHint,
  whyNotJson,
  withStringsDecoded,
} from "../../language/query/json-in-text.ts";
import type { Pattern } from "../../language/query/pattern.ts";
import { notJsonProblem, valueIn } from "../../language/template/formula.ts";
import { choiceOf } from "../../language/yaml/readers.ts";
import { type CallOutput, innerJsonHint, otherValuesOf, wrappedTextHint } from "../checks/call-output.ts";

/** Makes data of a result's blocks. Throws a ProblemError where they hold none. */
export type Parser = (blocks: readonly string[]) => Json;

function embedded(blocks: readonly string[]): Json {
  const text = blocks.join("\n");
  const found = firstEmbedded(text);
  if (found?.isValid) return parseJson(text.slice(found.start, found.end));
  const why = found ? `the parse stopped at ${breakAt(text, found.end)}` : "it has no object or array";
  throw new ProblemError({ message: `parse: embedded found no JSON in the text: ${why}`, actual: text });
}

function lines(blocks: readonly string[]): Json {
  const text = blocks.join("\n");
  return splitLines(text, "any").flatMap((line, index) => {
    const value = tryParseJson(line);
    if (value !== undefined) return [value];
    if (line.trim() === "") return [];
    throw new ProblemError({
      message: `parse: lines found no JSON on line ${grouped(index + 1)}: ${whyNotJson(line).replace("line 1, ", "")}`,
      actual: line,
      hint: parseHint(text, blocks),
    });
  });
}

const PARSERS = { blocks: (blocks) => blocks.map(valueIn), embedded, lines } satisfies Record<string, Parser>;

export const PARSE_CHOICES: readonly string[] = [...Object.keys(PARSERS), "none"];

/** Undefined for `none` or a blank, with which a step sets a default aside. */
export function asParser(text: string): Parser | undefined {
  const name = text.trim() === "" ? "none" : choiceOf("parse", PARSE_CHOICES, text.trim());
  return name === "none" ? undefined : PARSERS[name as keyof typeof PARSERS];
}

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
      hint: wrappedTextHint(call) ?? innerJsonHint(whole),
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
