import { isList, isObject, type Json, numberFrom, textOf, tryParseJson } from "../../base/json.ts";

/** A punctuation mark, or else a value. `end` is where the next token may start. */
export type Token = { mark: string; end: number } | { mark?: undefined; value: Json; end: number };

const TOKEN = /\s*(?:([[\]{}(),:])|u?(['"])|(None|True|False)|(-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?))/y;
const ESCAPE = /\\(?:x([\da-fA-F]{2})|u([\da-fA-F]{4})|U(00(?:0[\da-fA-F]|10)[\da-fA-F]{4})|([0-7]{1,3})|(.))/gs;

const CONSTANTS: Record<string, Json> = { None: null, True: true, False: false };
const ESCAPED: Record<string, string> = {
  a: "\x07",
  b: "\b",
  f: "\f",
  n: "\n",
  r: "\r",
  t: "\t",
  v: "\v",
  "\n": "",
  "\\": "\\",
  "'": "'",
  '"': '"',
};

/** The token at `start`, or undefined if there is none. */
function readToken(text: string, start: number): Token | undefined {
  TOKEN.lastIndex = start;
  const match = TOKEN.exec(text);
  if (match === null) return undefined;
  const [, mark, quote, constant, digits = ""] = match;
  const end = TOKEN.lastIndex;
  if (mark !== undefined) return { mark, end };
  if (quote !== undefined) return readString(text, end, quote);
  return { value: constant === undefined ? numberFrom(digits) : (CONSTANTS[constant] as Json), end };
}

// A loop, because a regular expression gives up on a string of many megabytes.
function readString(text: string, start: number, quote: string): Token | undefined {
  for (let at = start; at < text.length && text[at] !== "\n"; at += text[at] === "\\" ? 2 : 1) {
    if (text[at] === quote) return { value: text.slice(start, at).replace(ESCAPE, decode), end: at + 1 };
  }
  return undefined;
}

function decode(whole: string, x?: string, u?: string, wide?: string, octal?: string, letter = ""): string {
  const hex = x ?? u ?? wide;
  if (hex !== undefined) return String.fromCodePoint(Number.parseInt(hex, 16));
  if (octal !== undefined) return String.fromCodePoint(Number.parseInt(octal, 8));
  return ESCAPED[letter] ?? whole;
}

/** A list, tuple or dict that is still open. A dict's items are its keys and values in turn. */
interface Open {
  readonly closer: string;
  readonly items: Json[];
  wantsValue: boolean;
}

const CLOSERS: Record<string, string> = { "[": "]", "(": ")", "{": "}" };

/** Reads what Python prints for a list, tuple or dict. It keeps its own stack, so nesting has no limit. */
function parsePython(text: string): Json | undefined {
  const stack: Open[] = [];
  for (let token = readToken(text, 0); token !== undefined; token = readToken(text, token.end)) {
    const open = stack.at(-1);
    const closer = token.mark && CLOSERS[token.mark];
    if (closer) stack.push({ closer, items: [], wantsValue: true });
    else if (open === undefined) return undefined;
    else if (token.mark === open.closer) {
      stack.pop();
      const [value, parent] = [close(open), stack.at(-1)];
      if (parent === undefined) return text.slice(token.end).trim() === "" ? value : undefined;
      if (value === undefined || !add(parent, value)) return undefined;
    } else if (!(token.mark === undefined ? add(open, token.value) : separate(open, token.mark))) return undefined;
  }
  return undefined;
}

function add(open: Open, value: Json): boolean {
  const isKey = open.closer === "}" && open.items.length % 2 === 0;
  if (!open.wantsValue || (isKey && (isList(value) || isObject(value)))) return false;
  open.items.push(value);
  open.wantsValue = false;
  return true;
}

function separate(open: Open, mark: string): boolean {
  if (open.wantsValue || mark !== (followsKey(open) ? ":" : ",")) return false;
  open.wantsValue = true;
  return true;
}

function followsKey(open: Open): boolean {
  return open.closer === "}" && open.items.length % 2 === 1;
}

function close(open: Open): Json | undefined {
  const { closer, items, wantsValue } = open;
  // A tuple of one is printed `(1,)`, so `(1)` is only prose.
  if (followsKey(open) || (closer === ")" && items.length === 1 && !wantsValue)) return undefined;
  if (closer !== "}") return items;
  const fields: [string, Json][] = [];
  for (let at = 0; at < items.length; at += 2) fields.push([textOf(items[at] as Json), items[at + 1] as Json]);
  return Object.fromEntries(fields);
}

let latest: { readonly text: string; readonly json: Json | undefined }[] = [];

/**
 * `tryParseJson` that remembers the last two texts. An output and its baseline are each read several times, to be
 * masked, compared and shown, and a large one would otherwise fill the memory with copies.
 */
export function recentJson(text: string): Json | undefined {
  const known = latest.find((each) => each.text === text);
  latest = latest.filter((each) => each !== known).slice(-1);
  const entry = known ?? { text, json: tryParseJson(text) };
  latest.push(entry);
  return entry.json;
}

/** Reads JSON, or a list, tuple or dict as Python prints it. Undefined for any other text. */
export function parseData(text: string): Json | undefined {
  const json = recentJson(text);
  return json === undefined ? parsePython(text) : json;
}
