import type { LogCopy, RawEvidence } from "../model/evidence.ts";
import { mapStrings } from "../model/json.ts";
import { formatPlace, lineOf, type Problem } from "../model/problem.ts";
import { type CaseResult, isFailure, type StepResult } from "../model/result.ts";
import type { Secrets } from "../model/secrets.ts";
import { counted } from "../model/words.ts";
import { visible } from "../report/printable.ts";
import { failureLines, renderProblem } from "../report/result-text.ts";
import { callFiles, type NamedFile } from "./call-files.ts";

/** A long loop with one bad item would otherwise bury it under thousands of files. */
const MOST_PASSED_CALLS = 50;

/** What is kept of one failure. */
export interface FailureFiles {
  readonly files: Iterable<NamedFile>;
  readonly logs: readonly LogCopy[];
}

/** Masked, but not cut as it is for a report. */
function maskedProblem(
  { message, place, hint, expected, actual, diff, facts, stderr, services }: Problem,
  secrets: Secrets,
): Problem {
  return {
    ...mapStrings({ message, hint, expected, actual, diff, facts }, (text) => secrets.maskEvidence(text)),
    place: place && lineOf(place),
    stderr: stderr && secrets.maskLog(stderr),
    services: services?.map(([name, output]) => [name, secrets.maskLog(output).trimEnd()]),
  };
}

function caseText({ name, suite, status, row, steps, plays }: CaseResult, secrets: Secrets): string[] {
  const masked = <T>(value: T): T => mapStrings(value, (text) => secrets.maskEvidence(text));
  const failed = steps.filter(isFailure).map(({ name, at, status, target, sent, problems }) => ({
    ...masked({ name, target, sent }),
    ...{ at, status, durationMs: 0, notes: [] },
    problems: problems.map((problem) => maskedProblem(problem, secrets)),
  }));
  const whole = { name: masked(name), suite, status, durationMs: 0, row: masked(row), steps: failed, plays };
  return [visible(whole.name), ...failureLines(whole)];
}

function evidenceIn(problems: readonly Problem[]): RawEvidence[] {
  return [...new Set(problems.flatMap(({ evidence, logs }) => evidence ?? (logs ? { calls: [], logs } : [])))];
}

function* filesOf(
  text: readonly string[],
  calls: readonly (readonly [number, RawEvidence["calls"][number]])[],
  secrets: Secrets,
): Generator<NamedFile> {
  yield ["failure.txt", `${text.join("\n")}\n`];
  for (const [number, call] of calls) yield* callFiles(number, call, secrets);
}

function stepTitle({ name, at, status }: StepResult, secrets: Secrets): string {
  return visible([status.padEnd(7), secrets.mask(name), at && formatPlace(lineOf(at))].filter(Boolean).join("  "));
}

/** The whole failure as text, with a list of the case's calls, and the files of each. */
export function caseFiles(result: CaseResult, secrets: Secrets): FailureFiles {
  const evidenceOf = ({ evidence, problems }: StepResult): RawEvidence[] => [
    ...evidenceIn(problems),
    ...(evidence ? [evidence] : []),
  ];
  const all = result.steps
    .flatMap((step) => evidenceOf(step).flatMap(({ calls }) => calls.map((call) => ({ step, call }))))
    .map((entry, index) => ({ ...entry, number: index + 1 }));
  const firstFailure = all.findIndex(({ step }) => isFailure(step));
  const distance = ({ number }: (typeof all)[number]): number =>
    Math.abs(number - 1 - (firstFailure < 0 ? all.length : firstFailure));
  const passed = all.filter(({ step }) => !isFailure(step)).sort((a, b) => distance(a) - distance(b));
  const dropped = new Set(passed.slice(MOST_PASSED_CALLS));
  const kept = all.filter((entry) => !dropped.has(entry));
  const list = [
    ...kept.map(
      ({ number, step, call }) =>
        `  ${number}  ${stepTitle(step, secrets)}${call.isToReference ? "  (the reference)" : ""}`,
    ),
    ...(dropped.size > 0 ? [`  and ${counted(dropped.size, "call")} that passed, further from the failure`] : []),
  ];
  const text = [...caseText(result, secrets), ...(list.length > 0 ? ["", "calls", ...list] : [])];
  return {
    files: filesOf(
      text,
      kept.map(({ number, call }) => [number, call]),
      secrets,
    ),
    logs: result.steps.flatMap(evidenceOf).flatMap(({ logs }) => logs),
  };
}

/** The same for the problems that ended a run early. */
export function stopFiles(
  problems: readonly Problem[],
  secrets: Secrets,
): FailureFiles & { readonly hasCalls: boolean } {
  const evidence = evidenceIn(problems);
  const calls = evidence.flatMap(({ calls }) => calls).map((call, index) => [index + 1, call] as const);
  const text = problems.map((problem) => renderProblem("error", maskedProblem(problem, secrets)));
  return {
    files: filesOf(text, calls.slice(-MOST_PASSED_CALLS - 1), secrets),
    logs: evidence.flatMap(({ logs }) => logs),
    hasCalls: calls.length > 0,
  };
}
