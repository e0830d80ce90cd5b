import type { Panel, Summary } from "../base/event.ts";
import { Exit } from "../base/fatal.ts";
import { formatPlace, lineOf, type Problem } from "../base/problem.ts";
import {
  type CaseCounts,
  type CaseResult,
  failuresIn,
  isFailure,
  type Plays,
  type StepResult,
} from "../base/result.ts";
import { clip, grouped } from "../base/words.ts";

/** The first step that failed, and the first thing that was wrong with it. */
export function firstFailure({ steps }: CaseResult): { step?: StepResult; problem?: Problem } {
  const step = steps.find(isFailure);
  return { step, problem: step?.problems[0] };
}

export function notesOf({ steps }: CaseResult): string[] {
  return steps.flatMap((step) => step.notes);
}

/** Whether any step has a note, or an output that `--verbose` has kept. */
export function hasRemarks({ steps }: CaseResult): boolean {
  return steps.some((step) => step.notes.length > 0 || step.output !== undefined);
}

/** What a step called, and with what. */
export function callText({ target = "", sent = "" }: StepResult): string {
  return `${target} ${sent}`.trim();
}

/** How a repeated case fared over its plays. */
export function playsText({ total, failed }: Plays): string {
  const times = (count: number): string => `${grouped(count)} of ${grouped(total)}`;
  return failed < total
    ? `flaky: passed ${times(total - failed)} times, failed ${times(failed)}`
    : `always failed, ${times(failed)} times`;
}

/** One message for a case: why it failed or was skipped, or what was noted as it passed. */
export function headline(result: CaseResult): string {
  if (result.xfail !== undefined) return `known bug ${result.xfail}: ${failureMessage(result)}`;
  return isFailure(result) ? failureMessage(result) : (notesOf(result)[0] ?? "");
}

export function failureMessage(result: CaseResult): string {
  const message = firstFailure(result).problem?.message ?? result.status;
  return result.plays ? `${playsText(result.plays)}: ${message}` : message;
}

/** The same case, with each of its row's values cut after `most` characters. */
export function withClippedRow(result: CaseResult, most: number): CaseResult {
  const { row } = result;
  return row ? { ...result, row: { ...row, values: row.values.map((value) => clip(value, most)) } } : result;
}

/** Whether a case has failed steps to show, which a known bug has too. */
export function showsFailure(result: CaseResult): boolean {
  return isFailure(result) || result.xfail !== undefined;
}

/** `zones.rondo.yaml:9`. */
export function stepPlace({ at }: StepResult): string | undefined {
  return at && formatPlace(lineOf(at));
}

/** A problem's message behind its place, for formats that have one line for it. */
export function placedMessage({ place, message }: Problem): string {
  return place ? `${formatPlace(place)}: ${message}` : message;
}

/** A problem's facts, one to a line, for formats that have one field for them. */
export function factsText({ facts = [] }: Problem): string {
  return facts.map(([label, value]) => `${label}: ${value}`).join("\n");
}

/** What a report must show besides its cases, so that it never passes where the exit code fails. */
export function stopReasons({ stopped, exitCode, counts }: Summary): readonly Problem[] {
  const unexplained = exitCode !== Exit.ok && stopped.length + failuresIn(counts) === 0;
  return unexplained ? [{ message: `the run ended with exit code ${exitCode}` }] : stopped;
}

/** The name of the case that stands for a run's early end, in formats that show nothing but cases. */
export const UNFINISHED_RUN = "the run did not finish";

/** The reasons for an early end, as one line. */
export function stopMessage(reasons: readonly Problem[]): string {
  return reasons.map(placedMessage).join("; ");
}

/** `7 passed, 2 failed (1 flaky)`. */
export function tallyText(counts: CaseCounts, flaky = 0): string {
  const ofFailed = flaky > 0 ? ` (${grouped(flaky)} flaky)` : "";
  const shown = Object.entries(counts).filter(([status, count]) => status === "passed" || count > 0);
  return shown.map(([status, count]) => `${grouped(count)} ${status}${status === "failed" ? ofFailed : ""}`).join(", ");
}

export function totalOf(counts: CaseCounts): number {
  return counts.passed + counts.failed + counts.errored + counts.skipped;
}

export function roundedMs(ms: number): number {
  return Math.round(ms * 100) / 100;
}

type PanelRow = Panel["rows"][number];

/** A row without a status continues the one above it, and so moves with it. */
export function failingFirst(rows: readonly PanelRow[]): PanelRow[] {
  const failing: PanelRow[] = [];
  const others: PanelRow[] = [];
  let group = others;
  for (const row of rows) {
    if (row.status) group = isFailure({ status: row.status }) ? failing : others;
    group.push(row);
  }
  return [...failing, ...others];
}
