import { unicodeEscape } from "../model/words.ts";

// What JSON leaves bare, though a terminal would obey it or a line-based reader break at it.
const UNSAFE_IN_JSON = /[\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/g;

/** JSON as one line that is safe to print. */
export function jsonLine(value: unknown): string {
  return JSON.stringify(value).replace(UNSAFE_IN_JSON, unicodeEscape);
}
