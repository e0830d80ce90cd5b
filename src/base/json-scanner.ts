// JSON.parse says neither where it stopped nor where a value ends among other text, so this file walks the grammar itself.

const [TAB, LF, CR, SPACE, QUOTE, BACKSLASH] = [9, 10, 13, 32, 34, 92] as const;
const SCALAR = /-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?|true|false|null/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

interface Extent {
  readonly isValid: boolean;
  /** Just past the value or, if it is not valid, at the first thing that JSON does not allow. */
  readonly end: number;
}

function after(pattern: RegExp, text: string, at: number): number {
  pattern.lastIndex = at;
  return pattern.test(text) ? pattern.lastIndex : at;
}

const isSpace = (code: number): boolean => code === SPACE || code === LF || code === CR || code === TAB;

export function afterSpace(text: string, start: number): number {
  let at = start;
  while (at < text.length && isSpace(text.charCodeAt(at))) at++;
  return at;
}

/** Just past the string that opens at `start`, without checking it. Every incoming message may pass through here. */
export function endOfString(json: string, start: number): number {
  for (let quote = json.indexOf('"', start + 1); quote >= 0; quote = json.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (json.charCodeAt(quote - backslashes - 1) === BACKSLASH) backslashes++;
    if (backslashes % 2 === 0) return quote + 1;
  }
  return json.length;
}

/** `start` is at the opening quote. */
function stringExtent(text: string, start: number): Extent {
  let at = start + 1;
  for (let code = text.charCodeAt(at); code >= SPACE; code = text.charCodeAt(at)) {
    if (code === QUOTE) return { isValid: true, end: at + 1 };
    const next = code === BACKSLASH ? after(ESCAPE, text, at) : at + 1;
    if (next === at) break;
    at = next;
  }
  return { isValid: false, end: at };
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

/** How far the JSON value that begins at `start` goes. The walk keeps its own stack, so nesting has no limit. */
export function jsonExtent(text: string, start: number): Extent {
  const closers: string[] = [];
  let at = start;
  for (;;) {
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
