import { ProblemError } from "../../model/problem.ts";
import { type Separator, withoutSpaces } from "./cells.ts";

/** Where a header splits equally well at several, the first wins: a name holds a comma sooner than a tab. */
export const USUAL_DELIMITERS: readonly string[] = ["\t", ";", "|", ","];

const NAMED_DELIMITERS = new Map([
  ["\\t", "\t"],
  ["tab", "\t"],
  ["comma", ","],
  ["semicolon", ";"],
  ["space", " "],
]);

/** The delimiter that a value of this flag or key stands for. */
export function delimiterOf(value: string, setting: string): string {
  const delimiter = NAMED_DELIMITERS.get(value.toLowerCase()) ?? value;
  if (/^[^\p{L}\p{N}"\r\n\ufeff]+$/u.test(delimiter)) return delimiter;
  throw new ProblemError({
    message: `${setting} ${JSON.stringify(value)} cannot separate cells`,
    hint: "give a sign other than a quote or a line break, such as ':' or tab",
  });
}

/** The delimiter that a `sep=;` line declares. A spreadsheet that saves such a line again may quote and pad it. */
export function declaredDelimiter(line: string): string | undefined {
  return /^("?)sep=([^\p{L}\p{N}"])\1[\s,;|]*$/iu.exec(line)?.[2];
}

/** The separator of a table that has this header line. */
export function separatorIn(header: string, delimiter: string): Separator {
  const line = header.trimEnd();
  return {
    delimiter,
    spaced: delimiter !== " " && line.includes(`${delimiter} `) && withoutSpaces(line, delimiter) !== line,
  };
}
