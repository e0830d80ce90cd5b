import { type Json, parseJson, tryParseJson } from "../model/json.ts";
import { ProblemError } from "../model/problem.ts";
import { grouped } from "../model/words.ts";
import { breakAt, firstEmbedded, parseHint, whyNotJson } from "../query/json-in-text.ts";
import { splitLines } from "../system/streams/lines.ts";
import { valueIn } from "../template/formula.ts";
import { choiceOf } from "../yaml/readers.ts";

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
