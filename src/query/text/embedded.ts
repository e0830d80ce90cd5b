import { afterSpace, jsonExtent, stringExtent } from "./json-extent.ts";

/** An object or list in a text, or something that was meant to be one. */
export interface Embedded {
  readonly start: number;
  /** Just past it or, where it is broken, at the first thing that JSON does not allow. */
  readonly end: number;
  readonly isValid: boolean;
}

const MEANT_AS_JSON = /\{\s*"[^"\n]{0,200}"\s*:|\[\s*[[{"]|\[\s*-?[\d.]{1,30}\s*,/y;
const FENCE = /^[ \t]*(`{3,}|~{3,})[ \t]*(\w*)[^\n`]*$/gm;

/** Just past the bracket that closes the one at `start`, or the text's end. */
function afterBrackets(text: string, start: number): number {
  let depth = 0;
  for (let at = start; at < text.length; at++) {
    const char = text[at];
    if (char === '"') at = stringExtent(text, at).end - 1;
    else if (char === "{" || char === "[") depth++;
    else if ((char === "}" || char === "]") && --depth === 0) return at + 1;
  }
  return text.length;
}

/** Each object and list among prose. The parts of a broken one are passed over, since none of them is the whole. */
export function* embeddedIn(text: string): Generator<Embedded> {
  const opener = /[[{]/g;
  for (let found = opener.exec(text); found; found = opener.exec(text)) {
    const start = found.index;
    const extent = jsonExtent(text, start);
    MEANT_AS_JSON.lastIndex = start;
    const isBroken = !extent.isValid && MEANT_AS_JSON.test(text);
    if (extent.isValid || isBroken) yield { start, ...extent };
    opener.lastIndex = isBroken ? afterBrackets(text, start) : extent.end;
  }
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
  for (const candidates of [fencedIn(text), embeddedIn(text)]) {
    let broken: Embedded | undefined;
    for (const candidate of candidates) {
      if (candidate.isValid) return candidate;
      broken ??= candidate;
    }
    if (broken) return broken;
  }
  return undefined;
}
