import { unicodeEscape } from "../../base/words.ts";

/** Characters that YAML can carry only as escapes. */
const NEEDS_ESCAPE = /[^\P{Cc}\n]|[\p{Cs}\u2028\u2029\ufeff\ufffe\uffff]/u;
const LEFT_BY_JSON = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;
/** What a block scalar would lose, or an editor would trim. */
const FRAGILE_SPACE = /^\s|[^\S\n](?:\n|$)|\n\n$/;

/** Escapes the characters that JSON's quoting leaves raw but YAML should not. They must stand inside double quotes. */
export function escapeUnprintable(yaml: string): string {
  return yaml.replace(LEFT_BY_JSON, unicodeEscape);
}

/** Whether single quotes can hold the text on one line, and would spare it some backslashes. */
export function prefersSingleQuotes(text: string): boolean {
  return /["\\]/.test(text) && !/['\n]/.test(text) && !NEEDS_ESCAPE.test(text);
}

/** Whether the text has several lines, which a block scalar would keep exactly. */
export function fitsBlockScalar(text: string): boolean {
  return text.includes("\n") && !NEEDS_ESCAPE.test(text) && !FRAGILE_SPACE.test(text);
}

/** A string that is valid both as JSON and as YAML. */
export function doubleQuoted(text: string): string {
  return escapeUnprintable(JSON.stringify(text));
}

/** A YAML string on one line. */
export function quoted(text: string): string {
  return prefersSingleQuotes(text) ? `'${text}'` : doubleQuoted(text);
}

/** A YAML string that keeps its lines where it can. `indent` goes before each of them. */
export function readable(text: string, indent: string): string {
  if (!fitsBlockScalar(text)) return quoted(text);
  const lines = text.replace(/\n$/, "").replace(/\n(?!\n)/g, `\n${indent}`);
  return `${text.endsWith("\n") ? "|" : "|-"}\n${indent}${lines}`;
}
