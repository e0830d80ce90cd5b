import { type Place, ProblemError } from "../../base/problem.ts";
import { suggest } from "../../base/words.ts";
import { FILTERS } from "./filters.ts";

export interface Placeholder {
  /** As written, delimiters included. */
  readonly written: string;
  readonly name: string;
  readonly filters: readonly { readonly name: string; readonly text: string }[];
  /** The text is a placeholder only if its key exists, and otherwise plain text. */
  readonly tentative: boolean;
}

export type Part = string | Placeholder;

/** Finds a piece of a template in the file that holds it. */
export type Locate = (written?: string) => Place | undefined;

// Every repetition is bounded, so scanning takes linear time whatever the text.
const QUOTED = String.raw`"(?:[^"\\\n]|\\.){0,1000}"|'[^'\n]{0,1000}'`;
const FILTER = String.raw`\| {0,9}(\w{1,30})(?: {1,9}(${QUOTED}|[^\s<>{}|"']{1,200}))? {0,9}`;
const INSIDE = String.raw`[^<>{}|\n]{1,256}(?:${FILTER}){0,9}`;
const CANDIDATE = new RegExp(String.raw`<<${INSIDE}>>|\{\{${INSIDE}\}\}`, "g");
const FILTER_CALL = new RegExp(FILTER, "g");
const NAME = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_ .-]*$/u;

function unquote(text: string): string {
  if (text.startsWith('"')) return text.slice(1, -1).replace(/\\(["\\])/g, "$1");
  return text.startsWith("'") ? text.slice(1, -1) : text;
}

function filterMistake(name: string, text: string | undefined): { message: string; hint?: string } | undefined {
  const filter = FILTERS.get(name);
  if (!filter) return { message: `no filter named "${name}"`, hint: suggest(name, [...FILTERS.keys()], "filters") };
  if (filter.takesText && text === undefined) return { message: `${name} needs a value`, hint: `write ${name} "x"` };
  return !filter.takesText && text !== undefined ? { message: `the filter ${name} takes no value` } : undefined;
}

function readPlaceholder(written: string, locate: Locate, kept: readonly string[]): Part {
  const inside = written.slice(2, -2);
  const [head = ""] = inside.split("|", 1);
  const name = head.trim();
  const tentative = inside !== inside.trim() || !NAME.test(name);
  const filters = [];
  for (const [, filterName = "", text] of inside.slice(head.length).matchAll(FILTER_CALL)) {
    const mistake = filterMistake(filterName, text);
    if (mistake && tentative) return written;
    if (mistake) throw new ProblemError({ ...mistake, place: locate(written) });
    filters.push({ name: filterName, text: unquote(text ?? "") });
  }
  return name === "" || kept.includes(name) ? written : { written, name, filters, tentative };
}

/** Splits a template into its plain texts and placeholders. Those of the `kept` keys count as plain text. */
export function scan(source: string, locate: Locate, kept: readonly string[] = []): Part[] {
  const parts: Part[] = [];
  let read = 0;
  for (const { 0: written, index } of source.matchAll(CANDIDATE)) {
    parts.push(source.slice(read, index), readPlaceholder(written, locate, kept));
    read = index + written.length;
  }
  return [...parts, source.slice(read)].filter((part) => part !== "");
}
