import { afterSpace, jsonExtent } from "../../model/json-scanner.ts";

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
