import { tryParseJson } from "../../base/json.ts";
import { afterSpace, endOfString, jsonExtent } from "../../base/json-scanner.ts";
import { grouped } from "../../base/words.ts";

/** An object or list in a text, or something that was meant to be one. */
interface Embedded {
  readonly start: number;
  /** Just past it or, where it is broken, at the first thing that JSON does not allow. */
  readonly end: number;
  readonly isValid: boolean;
}

/** How an object or a list begins, in JSON or as Python, JavaScript and the like print one. */
const MEANT_AS_DATA =
  /\{\s*(?:["']|[\w$:.-]+\s*[:=])|\[\s*(?:[[{("']|(?:-?[\d.][\w.+-]*|-?infinity|true|false|null|none|nil|nan|undefined)\s*,)/iy;
/** What follows a part of a value whose beginning was cut off. */
const REST_OF_DATA = /\s*(?:[\]}]|,\s*["'][^"'\n]{0,200}["']\s*:)/y;
const FENCE = /^[ \t]*(`{3,}|~{3,})[ \t]*(\w*)[^\n`]*$/gm;

function standsAt(pattern: RegExp, text: string, at: number): boolean {
  pattern.lastIndex = at;
  return pattern.test(text);
}

/** Just past the bracket that closes the one at `start`, or the text's end. Its strings need not be JSON's. */
function afterBrackets(text: string, start: number): number {
  let depth = 0;
  let quote: string | undefined;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (quote) {
      if (char === "\\") at++;
      else if (char === quote) quote = undefined;
    } else if (char === '"' || (char === "'" && !/\w/.test(text.charAt(at - 1)))) quote = char;
    else if (char === "{" || char === "[") depth++;
    else if ((char === "}" || char === "]") && --depth === 0) return at + 1;
  }
  return text.length;
}

/**
 * The first object or list among prose that is no part of something larger. Failing that, the first broken one.
 * A bracket that is neither data nor ever closed, as in a terminal's colour code, is prose.
 */
function firstInProse(text: string): Embedded | undefined {
  const bracket = /[[\]{}]/g;
  let depth = 0;
  let broken: Embedded | undefined;
  let lastOpened: Embedded | undefined;
  /** A sound value behind brackets that are still open. It is a part if one of them closes. */
  let held: { readonly value: Embedded; readonly depth: number; readonly outer?: Embedded } | undefined;
  for (let found = bracket.exec(text); found; found = bracket.exec(text)) {
    const start = found.index;
    if (found[0] === "]" || found[0] === "}") {
      depth = Math.max(0, depth - 1);
      if (!held || depth >= held.depth) continue;
      broken ??= held.outer;
      held = undefined;
      continue;
    }
    const value = { start, ...jsonExtent(text, start) };
    bracket.lastIndex = value.end;
    if (value.isValid) {
      if (depth > 0) held ??= { value, depth, outer: lastOpened };
      else if (standsAt(REST_OF_DATA, text, value.end)) return broken ?? { ...value, isValid: false };
      else return value;
    } else if (standsAt(MEANT_AS_DATA, text, start)) {
      broken ??= value;
      bracket.lastIndex = afterBrackets(text, start);
    } else {
      lastOpened = value;
      depth++;
    }
  }
  return held?.value ?? broken;
}

/** Each object and list that fills a Markdown code fence, and each fence marked json that holds a broken one. */
function* fencedIn(text: string): Generator<Embedded> {
  let open: { readonly mark: string; readonly language: string; readonly end: number } | undefined;
  for (const { 0: line, 1: mark = "", 2: language = "", index } of text.matchAll(FENCE)) {
    if (!open) {
      open = { mark, language, end: index + line.length };
    } else if (mark.startsWith(open.mark) && language === "") {
      const start = afterSpace(text, open.end);
      const extent = /[[{]/.test(text.charAt(start)) ? jsonExtent(text, start) : undefined;
      if (extent?.isValid ? afterSpace(text, extent.end) >= index : extent && /^json$/i.test(open.language))
        yield { start, end: extent?.end ?? start, isValid: extent?.isValid === true };
      open = undefined;
    }
  }
}

/** The first sound object or list, and a fenced one before any other. Failing that, the first broken one. */
export function firstEmbedded(text: string): Embedded | undefined {
  let broken: Embedded | undefined;
  for (const fenced of fencedIn(text)) {
    if (fenced.isValid) return fenced;
    broken ??= fenced;
  }
  return broken ?? firstInProse(text);
}

/** JSON in a string in JSON, as a server that wraps another's response sends it. */
const DEEPEST = 4;

function decodedSpan(json: string, depth: number): string {
  let decoded = "";
  let read = 0;
  for (let start = json.indexOf('"'); start >= 0; start = json.indexOf('"', read)) {
    const end = endOfString(json, start);
    const written = json.slice(start, end);
    const plain = written.includes("\\") ? `"${withStringsDecoded(JSON.parse(written), depth + 1)}"` : written;
    decoded += json.slice(read, start) + plain;
    read = end;
  }
  return decoded + json.slice(read);
}

/** The text as it reads once the escapes in its JSON are undone, wherever in it that JSON stands. */
export function withStringsDecoded(text: string, depth = 0): string {
  if (depth > DEEPEST || !text.includes("\\")) return text;
  const whole = jsonExtent(text, 0);
  if (whole.isValid && afterSpace(text, whole.end) === text.length) return decodedSpan(text, depth);
  let decoded = "";
  let read = 0;
  const opener = /[[{]/g;
  for (let found = opener.exec(text); found; found = opener.exec(text)) {
    const start = found.index;
    const { end, isValid } = jsonExtent(text, start);
    opener.lastIndex = end;
    if (!isValid) continue;
    decoded += text.slice(read, start) + decodedSpan(text.slice(start, end), depth);
    read = end;
  }
  return decoded + text.slice(read);
}

/** Words that other languages write into JSON. Any other word is not quoted, since it may be part of a secret. */
const FOREIGN_WORD = /-?Infinity\b|NaN\b|undefined\b|None\b|True\b|False\b/y;

export function positionOf(text: string, at: number): string {
  const before = text.slice(0, at);
  let line = 1;
  for (let end = before.indexOf("\n"); end >= 0; end = before.indexOf("\n", end + 1)) line++;
  return `line ${grouped(line)}, column ${grouped(at - before.lastIndexOf("\n"))}`;
}

/** Where JSON that was going well broke off, such as `NaN (line 1, column 7)`. */
export function breakAt(text: string, at: number): string {
  if (at >= text.length) return "its end, which comes too early";
  FOREIGN_WORD.lastIndex = at;
  const word = FOREIGN_WORD.exec(text)?.[0];
  return word ? `${word} (${positionOf(text, at)}), which JSON does not have` : positionOf(text, at);
}

function stopOf(text: string, blocks: readonly string[]): string {
  const start = afterSpace(text, 0);
  const { isValid, end } = jsonExtent(text, start);
  const isContainer = /[[{]/.test(text.charAt(start));
  if (blocks.length > 1 && tryParseJson(blocks[0] as string) !== undefined) return "its second block";
  if (!isValid && isContainer) return breakAt(text, end);
  const next = isValid && isContainer ? afterSpace(text, end) : start;
  if (next > start) return `${jsonExtent(text, next).isValid ? "a second value" : "prose"} (${positionOf(text, next)})`;
  FOREIGN_WORD.lastIndex = start;
  return FOREIGN_WORD.test(text) ? breakAt(text, start) : `prose (${positionOf(text, start)})`;
}

const isContainerText = (text: string): boolean => /^\s*[[{]/.test(text) && tryParseJson(text) !== undefined;

/** The `parse` that would make data of a text, if one would. */
export function parseHint(text: string, blocks: readonly string[] = [text]): string | undefined {
  if (
    blocks.filter(isContainerText).length > 1 ||
    (blocks.length > 1 && blocks.every((block) => tryParseJson(block) !== undefined))
  )
    return "parse: blocks gives a list, with an item for each block";
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  if (lines.length > 1 && lines.every((line) => tryParseJson(line) !== undefined))
    return "parse: lines gives a list, with an item for each line";
  return firstEmbedded(text)?.isValid ? "parse: embedded takes the JSON out of the text around it" : undefined;
}

/** Why a text is not JSON, as a clause. `blocks` are the content blocks that it was joined from. */
export function whyNotJson(text: string, blocks: readonly string[] = [text]): string {
  return text.trim() === "" ? "it is empty" : `the parse stopped at ${stopOf(text, blocks)}`;
}
