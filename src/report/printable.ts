import { unicodeEscape } from "../base/words.ts";

const CODES = { bold: [1, 22], dim: [2, 22], red: [31, 39], green: [32, 39], yellow: [33, 39], cyan: [36, 39] };

export type Paint = Readonly<Record<keyof typeof CODES, (text: string) => string>>;

function palette(wrap: (text: string, codes: number[]) => string): Paint {
  const entries = Object.entries(CODES).map(([name, codes]) => [name, (text: string) => wrap(text, codes)]);
  return Object.fromEntries(entries);
}

export const PLAIN: Paint = palette((text) => text);
export const COLOUR: Paint = palette((text, [on, off]) => `\x1b[${on}m${text}\x1b[${off}m`);

// Controls other than tab, lone surrogates, line separators, and the marks that reorder text.
const UNSAFE = /[^\P{Cc}\t]|[\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufffe\uffff]/gu;
const NAMED: Readonly<Record<string, string>> = { '"': '\\"', "\\": "\\\\", "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** A character as an escape that YAML reads too. */
export function spelledOut(char: string): string {
  const code = char.charCodeAt(0);
  return NAMED[char] ?? (code > 0xff ? unicodeEscape(char) : `\\x${code.toString(16).padStart(2, "0")}`);
}

/** One line that cannot move the cursor or start another: whatever could is spelled out. */
export function visible(text: string): string {
  return text.replace(UNSAFE, spelledOut);
}

// What JSON leaves bare, though a terminal would obey it or a line-based reader break at it.
const UNSAFE_IN_JSON = /[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g;

/** JSON as one line that is safe to print. */
export function jsonLine(value: unknown): string {
  return JSON.stringify(value).replace(UNSAFE_IN_JSON, unicodeEscape);
}
