import { jsonLine } from "../json-line.ts";
import { spelledOut, visible } from "../paint.ts";

/** The format's number is raised whenever an older Refrain would misread what this one writes. */
export const FORMAT_VERSION = 1;

export const COMMENT_PREFIX = "# refrain ";

type CommentKind = "start" | "suite" | "notice" | "panel" | "tentative" | "steps" | "end";

/** A line that other readers pass over, and from which `refrain report` rebuilds the run. */
export function comment(kind: CommentKind, content: unknown): string {
  return `${COMMENT_PREFIX}${kind} ${jsonLine(content)}\n`;
}

const PLAIN_DESCRIPTION = /^[!"$-[\]-~][ -"$-[\]-~]*$(?<![ {])/;

/** Whether a reader gives this text back unchanged from a test's line. */
export function isPlainDescription(text: string): boolean {
  return PLAIN_DESCRIPTION.test(text);
}

/** Escapes text for a test's line, where `# todo` would turn a failure into a pass and a last `{` would open a subtest. */
export function description(text: string): string {
  if (isPlainDescription(text)) return text;
  return visible(text).trim().replace(/\{$/, "\\x7b").replace(/[\\#]/g, "\\$&");
}

const PLAIN_SCALAR = /^[ !#-[\]-~]*$/;
const ESCAPED = /["\\\p{Cc}\p{Cs}\u2028\u2029\u202a-\u202e\u2066-\u2069\ufeff\ufffe\uffff]/gu;

/** `prove` aborts on a quoted string of about 65,000 bytes. Behind a tag, it takes one as plain text. */
const LONGEST_UNTAGGED_BYTES = 60_000;

/** A string as both YAML and the smaller dialect of `prove` read it. */
export function scalar(text: string): string {
  const quoted = `"${PLAIN_SCALAR.test(text) ? text : text.replace(ESCAPED, spelledOut)}"`;
  const tooLong = quoted.length > LONGEST_UNTAGGED_BYTES / 3 && Buffer.byteLength(quoted) > LONGEST_UNTAGGED_BYTES;
  return tooLong ? `!!str ${quoted}` : quoted;
}

/** YAML allows a key 1,024 characters, escapes included. */
const LONGEST_KEY = 1000;

/** The key under `row` for a column: its name, unless that is too long to be one. */
export function rowKey(column: string, index: number): string {
  return scalar(column).length > LONGEST_KEY ? `${column.slice(0, 100)}… (column ${index + 1})` : column;
}
