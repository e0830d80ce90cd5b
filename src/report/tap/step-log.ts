import type { CaseResult, StepResult } from "../../model/result.ts";
import { SINK_BUFFER } from "../../system/streams/sink.ts";
import { jsonLine } from "../json-line.ts";
import { roundedMs } from "../outcome.ts";
import { COMMENT_PREFIX, isPlainDescription } from "./syntax.ts";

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
