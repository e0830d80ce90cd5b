import type { Document, YAMLError } from "yaml";
import { LIMITS } from "../model/limits.ts";
import { type Problem, ProblemError } from "../model/problem.ts";
import { composeYaml } from "./compose.ts";
import type { Source } from "./source.ts";

export function tooDeep(source: Source, offset: number): ProblemError {
  return new ProblemError({
    message: `the rondo is nested deeper than the limit of ${LIMITS.rondoDepth} levels`,
    place: source.place(offset),
  });
}

/** What an editor or a paste leaves in a line, where it is hard to see. */
const STRAYS: readonly (readonly [RegExp, string])[] = [
  [/\r(?!\n|$)/, "its lines end in a carriage return alone; save the file with LF or CRLF"],
  [/^ *\u00a0|[:-]\u00a0/, "this line has a no-break space; type a plain one in its place"],
  [/^```/, "remove the Markdown fence around the text"],
];

function strayHint({ text }: Source, offset: number): string | undefined {
  const [line = ""] = text.slice(text.lastIndexOf("\n", offset - 1) + 1).split("\n", 1);
  return STRAYS.find(([pattern]) => pattern.test(line))?.[1];
}

function syntaxProblem(source: Source, { code, message, pos: [start, end] }: YAMLError): Problem {
  if (code === "NON_STRING_KEY" && source.text.startsWith("{{", start - 1)) {
    const place = source.place(start - 1, Math.max(end, source.text.indexOf("}}", start) + 2));
    return { message: "YAML reads an unquoted {{ as a map", place, hint: "write <<key>>, or put the value in quotes" };
  }
  const hints: Partial<Record<YAMLError["code"], string>> = {
    BLOCK_AS_IMPLICIT_KEY: 'if the value holds ": ", put it in quotes; otherwise check the indentation',
    TAB_AS_INDENT: "indent with spaces",
    BAD_DQ_ESCAPE: "use single quotes for text with backslashes",
    BAD_SCALAR_START: "put the value in quotes",
  };
  const clause = source.conceal(message, start).replace(/^./, (first) => first.toLowerCase());
  return {
    message: `this is not valid YAML: ${clause}`,
    place: source.place(start, end),
    hint: strayHint(source, start) ?? hints[code],
  };
}

/** The file's one document, free of syntax errors. */
export function parseYaml(source: Source): Document.Parsed {
  const [document, second] = composeYaml(source.text, (offset) => tooDeep(source, offset));
  const [error] = document.errors;
  if (error) throw new ProblemError(syntaxProblem(source, error));
  if (!second) return document;
  const place = source.place(second.range[0], second.range[0] + 3);
  throw new ProblemError({
    message: "a rondo is one YAML document, but a second starts here",
    place,
    hint: "give it a file of its own",
  });
}
