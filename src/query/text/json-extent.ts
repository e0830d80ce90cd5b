// JSON.parse says neither where it stopped nor where a value ends among other text, so this walks the grammar itself.

import { limitGarbage } from "../../model/garbage.ts";

const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
/** All but a quote, a backslash and what comes before the space. */
const PLAIN_CHARACTERS = /[ !#-[\]-\uffff]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

export interface Extent {
  readonly isValid: boolean;
  /** Just past the value or, if it is not valid, at the first thing that JSON does not allow. */
  readonly end: number;
}

function after(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}

const isSpace = (code: number): boolean => code === 0x20 || code === 0x0a || code === 0x0d || code === 0x09;

export function afterSpace(text: string, start: number): number {
  let at = start;
  while (at < text.length && isSpace(text.charCodeAt(at))) at++;
  return at;
}

/** `start` is at the opening quote. */
export function stringExtent(text: string, start: number): Extent {
  for (let at = start + 1; ; ) {
    const stop = after(PLAIN_CHARACTERS, text, at);
    if (text[stop] === '"') return { isValid: true, end: stop + 1 };
    at = after(ESCAPE, text, stop);
    if (at === stop) return { isValid: false, end: stop };
  }
}

function scalarExtent(text: string, start: number): Extent {
  if (text[start] === '"') return stringExtent(text, start);
  const end = after(SCALAR, text, start);
  return { isValid: end > start, end };
}

/** A field's name with its colon. */
function nameExtent(text: string, start: number): Extent {
  const name = text[start] === '"' ? stringExtent(text, start) : { isValid: false, end: start };
  if (!name.isValid) return name;
  const colon = afterSpace(text, name.end);
  return text[colon] === ":" ? { isValid: true, end: colon + 1 } : { isValid: false, end: colon };
}

/** How far the JSON value that begins at `start` goes. It keeps its own stack, so nesting has no limit. */
export function jsonExtent(text: string, start: number): Extent {
  const closers: string[] = [];
  let at = start;
  for (;;) {
    limitGarbage();
    if (closers.at(-1) === "}") {
      const name = nameExtent(text, afterSpace(text, at));
      if (!name.isValid) return name;
      at = name.end;
    }
    at = afterSpace(text, at);
    const closer = text[at] === "{" ? "}" : text[at] === "[" ? "]" : undefined;
    if (closer) {
      at = afterSpace(text, at + 1);
      if (text[at] !== closer) {
        closers.push(closer);
        continue;
      }
      at++;
    } else {
      const scalar = scalarExtent(text, at);
      if (!scalar.isValid) return scalar;
      at = scalar.end;
    }
    for (; closers.length > 0 && text[afterSpace(text, at)] === closers.at(-1); closers.pop())
      at = afterSpace(text, at) + 1;
    if (closers.length === 0) return { isValid: true, end: at };
    at = afterSpace(text, at);
    if (text[at] !== ",") return { isValid: false, end: at };
    at++;
  }
}
