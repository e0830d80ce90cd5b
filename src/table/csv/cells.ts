import type Papa from "papaparse";
import { badInput, type FatalError } from "../../base/fatal.ts";
import { lazy } from "../../base/lazy.ts";
import { type Place, ProblemError } from "../../base/problem.ts";

const papa = lazy((): typeof Papa => require("papaparse"));

export interface Separator {
  /** There is none in a one-column table, which is never split. */
  readonly delimiter?: string;
  /** Whether a space after the delimiter belongs to the separator. */
  readonly spaced?: boolean;
}

interface Split {
  /** The cells of each record, up to the first fault. A line break in a cell is `\n`. */
  readonly records: string[][];
  /** What is wrong with the quotes of the next record. */
  readonly fault?: "unclosed" | "stray";
}

// The parser insists on a delimiter, and decoded text never holds two high surrogates in a row.
const NO_DELIMITER = "\ud800\ud800";

/** Where the quoted cell that opens at `open` ends. */
export function afterQuoted(text: string, open: number): number {
  let quote = text.indexOf('"', open + 1);
  while (quote >= 0 && text[quote + 1] === '"') quote = text.indexOf('"', quote + 2);
  return quote < 0 ? text.length : quote + 1;
}

/** Drops one space after each delimiter outside quotes. The parser would not see a quote that follows a space. */
function withoutSpaces(text: string, delimiter: string): string {
  const opening = new RegExp(`(?<=^|\\n|${RegExp.escape(delimiter)} ?)"`, "g");
  let result = "";
  for (let from = 0; from < text.length; from = opening.lastIndex) {
    const open = opening.exec(text)?.index ?? text.length;
    opening.lastIndex = afterQuoted(text, open);
    result += text.slice(from, open).split(`${delimiter} `).join(delimiter) + text.slice(open, opening.lastIndex);
  }
  return result;
}

/** Splits whole lines into records, at most `most` of them. */
export function splitCells(lines: readonly string[], { delimiter, spaced }: Separator, most?: number): Split {
  // The empty first line keeps the parser from taking a cell's leading U+FEFF for a byte-order mark.
  const text = `\n${lines.join("\n")}\n`;
  const { data, errors } = papa().parse<string[]>(delimiter && spaced ? withoutSpaces(text, delimiter) : text, {
    delimiter: delimiter ?? NO_DELIMITER,
    newline: "\n",
    fastMode: false,
    preview: most && most + 1,
  });
  const [error] = errors;
  if (!error) return { records: data.slice(1, most ? most + 1 : -1) };
  return { records: data.slice(1, error.row), fault: error.code === "MissingQuotes" ? "unclosed" : "stray" };
}

const UNCLOSED_HINT = 'close the quote; a quote that is part of the text is written twice, as in "5"" disk"';

export function quoteError(fault: NonNullable<Split["fault"]>, place: Place): FatalError {
  if (fault === "unclosed") return badInput({ message: "a quote is never closed", place, hint: UNCLOSED_HINT });
  return badInput({
    message: "a quote is not closed at the end of its cell",
    place,
    hint: 'quote the whole cell, and write each quote inside it twice, as in "say ""hi"" again"',
  });
}

/** How many lines a record takes. */
export function heightOf(cells: readonly string[]): number {
  let height = 1;
  for (const cell of cells) {
    for (let at = cell.indexOf("\n"); at >= 0; at = cell.indexOf("\n", at + 1)) height++;
  }
  return height;
}

/** A cell that a spreadsheet would run as a formula. A signed number is harmless. */
export const FORMULA: RegExp = /^(?![+-]\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?$)(?:\s*[=+\-@＝＋－＠]|[\t\r])/;

export function isFilled(cell: string): boolean {
  return cell.trim() !== "";
}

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
