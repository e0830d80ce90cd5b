import type { CaseResult, StepResult } from "../base/result.ts";
import { SINK_BUFFER } from "../base/system/streams/sink.ts";
import { roundedMs } from "./outcome.ts";
import { jsonLine, spelledOut, visible } from "./printable.ts";

/** The format's number is raised whenever an older Refrain would misread what this one writes. */
export const FORMAT_VERSION = 1;

export const COMMENT_PREFIX = "# refrain ";

type CommentKind = "start" | "suite" | "suite_end" | "server" | "notice" | "panel" | "tentative" | "steps" | "end";

/** A line that other readers pass over, and from which `refrain report` rebuilds the run. */
export function comment(kind: CommentKind, content: unknown): string {
  return `${COMMENT_PREFIX}${kind} ${jsonLine(content)}\n`;
}

const PLAIN_DESCRIPTION = /^[!"$-[\]-~][ -"$-[\]-~]*$(?<![ {])/;

/** Whether a reader gives this text back unchanged from a test's line. */
function isPlainDescription(text: string): boolean {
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

const CASES_PER_COMMENT = 200;

/** Stands for the call time of a step that got no answer. */
export const NO_CALL = -1;

/** Timings are whole numbers of this fraction of a millisecond, which are short and quick to write. */
export const TICKS_PER_MS = 100;

function sameButForTimings(step: StepResult, other: StepResult | undefined): boolean {
  return (
    other !== undefined &&
    step.name === other.name &&
    step.status === other.status &&
    step.target === other.target &&
    step.sent === other.sent &&
    step.span === other.span &&
    step.output === other.output &&
    step.requests === other.requests &&
    step.otherCalls === other.otherCalls &&
    step.at?.file === other.at?.file &&
    step.at?.line === other.at?.line &&
    step.at?.column === other.at?.column &&
    step.problems.length + other.problems.length === 0 &&
    step.notes.length === other.notes.length &&
    step.notes.every((note, index) => note === other.notes[index])
  );
}

function timings({ durationMs, callMs }: StepResult): string {
  const call = callMs === undefined ? NO_CALL : Math.round(callMs * TICKS_PER_MS);
  return `${Math.round(durationMs * TICKS_PER_MS)},${call}`;
}

function whole(step: StepResult): StepResult {
  const { at, durationMs, callMs } = step;
  return {
    ...step,
    at: at && { file: at.file, line: at.line, column: at.column },
    durationMs: roundedMs(durationMs),
    callMs: callMs === undefined ? undefined : roundedMs(callMs),
    otherCalls: step.otherCalls?.map(([target, ms]) => [target, roundedMs(ms)]),
  };
}

/**
 * Gathers the steps of many cases into one comment that follows them, so that their own blocks stay short.
 * A case has one entry: `{name, steps, …}`, or just its timings where its steps are otherwise those of the case
 * before. `name` is there only if the test's line could not hold it exactly.
 */
export class StepLog {
  #entries = "";
  #count = 0;
  #previous: readonly StepResult[] = [];

  add({ name, steps, inPanel, artifacts, search }: CaseResult): void {
    const previous = this.#previous;
    const plainName = isPlainDescription(name);
    const repeats =
      plainName &&
      !inPanel &&
      !artifacts &&
      !search &&
      steps.length === previous.length &&
      steps.every((step, index) => sameButForTimings(step, previous[index]));
    const entry = repeats
      ? `[${steps.map(timings).join()}]`
      : jsonLine({ name: plainName ? undefined : name, inPanel, artifacts, search, steps: steps.map(whole) });
    this.#entries += this.#count++ === 0 ? entry : `,${entry}`;
    this.#previous = steps;
  }

  get isFull(): boolean {
    return this.#count >= CASES_PER_COMMENT || this.#entries.length >= SINK_BUFFER;
  }

  /** The comment for the cases added since the last one; empty if there were none. */
  take(): string {
    const line = this.#count === 0 ? "" : `${COMMENT_PREFIX}steps [${this.#entries}]\n`;
    this.#entries = "";
    this.#count = 0;
    return line;
  }
}
