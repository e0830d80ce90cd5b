import { formatPlace, lineOf, type Place, type Problem } from "../base/problem.ts";
import { type CaseResult, isFailure, type StepResult } from "../base/result.ts";
import { counted } from "../base/words.ts";
import { callText, playsText } from "./outcome.ts";
import { type Paint, PLAIN, visible } from "./printable.ts";

type Labelled = readonly [label: string, value: string];

const EXCERPT_WIDTH = 120;
/** The end of a request's line, where the fake API gave an error or no answer. */
const UNHAPPY_ANSWER = /→ (?:[45]\d\d|[a-z]+)$/;

/** Labels in one column and their values in the next. A value's further lines stay under its first, behind a bar. */
function labelledLines(entries: readonly Labelled[], paint: Paint): string[] {
  const width = Math.max(...entries.map(([label]) => label.length));
  return entries.flatMap(([label, value]) =>
    value.split("\n").map((line, index) => {
      const head = index === 0 ? visible(label).padEnd(width) : "|".padStart(width);
      return `${paint.dim(head)}  ${paintValue(label, visible(line), paint)}`;
    }),
  );
}

/** A message's further lines stand behind a bar, so that none can pass for a line of the report. */
function messageLines(message: string, paint: Paint): string[] {
  const [first = "", ...rest] = message.trimEnd().split(/\r?\n/);
  return [paint.bold(visible(first)), ...rest.map((line) => `${paint.dim("  |")}  ${visible(line)}`)];
}

function paintValue(label: string, line: string, paint: Paint): string {
  if (label === "expected" || (label === "diff" && line.startsWith("-"))) return paint.green(line);
  if (label === "actual" || (label === "diff" && line.startsWith("+"))) return paint.red(line);
  if (label === "requests") return line.replace(UNHAPPY_ANSWER, paint.yellow);
  return label === "hint" || label === "rerun" ? paint.cyan(line) : line;
}

/** All that a problem says besides its message and place. */
function problemDetails(problem: Problem): Labelled[] {
  const shown = (value: string | undefined): string | undefined => (value === "" ? "(empty)" : value);
  const entries: (readonly [string, string | undefined])[] = [
    ["expected", shown(problem.expected)],
    ["actual", shown(problem.actual)],
    ["diff", problem.diff],
    ...(problem.facts ?? []),
    ["stderr", problem.stderr?.trimEnd() || undefined],
    ...(problem.services ?? []).map(([name, output]) => [`service ${name}`, output] as const),
    ["hint", problem.hint],
  ];
  return entries.filter((entry): entry is Labelled => entry[1] !== undefined);
}

function excerptLines(place: Place & { excerpt: string }, hint: string | undefined, paint: Paint): string[] {
  const start = (place.column ?? 1) - 1;
  const from = start > EXCERPT_WIDTH - 30 ? start - 30 : 0;
  const shown = (begin: number, end: number): string => visible(place.excerpt.slice(begin, end).replaceAll("\t", " "));
  const lead = from > 0 ? "…" : "";
  const end = from + EXCERPT_WIDTH;
  const gutter = (label: string): string => paint.dim(` ${label.padStart(String(place.line).length)} |`);
  const line = `${gutter(String(place.line))} ${lead}${shown(from, end)}${place.excerpt.length > end ? "…" : ""}`;
  if (place.column === undefined) return [gutter(""), line];
  const indent = " ".repeat(Bun.stringWidth(lead + shown(from, start)));
  const carets = "^".repeat(Math.max(1, Bun.stringWidth(shown(start, Math.min(end, start + (place.length ?? 1))))));
  return [
    gutter(""),
    line,
    `${gutter("")} ${indent}${paint.red(carets)}${hint ? ` ${paint.cyan(visible(hint))}` : ""}`,
  ];
}

/** A problem that stands alone, with its source line and a caret under the mistake. */
export function renderProblem(level: "error" | "warning" | "note", problem: Problem, paint: Paint = PLAIN): string {
  const { place } = problem;
  const colour = { error: paint.red, warning: paint.yellow, note: paint.cyan }[level];
  const lines = [
    `${paint.bold(colour(`${level}:`))} ${level === "note" ? visible(problem.message) : paint.bold(visible(problem.message))}`,
  ];
  const hintAtCaret = place?.excerpt !== undefined && place.column !== undefined;
  if (place) lines.push(`${paint.dim("  -->")} ${visible(formatPlace(place))}`);
  if (place?.excerpt !== undefined)
    lines.push(...excerptLines({ ...place, excerpt: place.excerpt }, problem.hint, paint));
  const details = problemDetails(hintAtCaret ? { ...problem, hint: undefined } : problem);
  return [...lines, ...labelledLines(details, paint).map((line) => `  ${line}`)].join("\n");
}

const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

/** A step that failed, in parts that a format can cut one by one. */
export interface FailedStep {
  /** Empty where the case's name says all. */
  readonly heading: readonly string[];
  /** The lines of each problem. */
  readonly problems: readonly (readonly string[])[];
  readonly moreProblems: number;
  readonly sent: readonly string[];
}

function failedStep(step: StepResult, result: CaseResult, paint: Paint): FailedStep {
  const title = step.name === result.name ? [] : [visible(step.name)];
  const where = step.at ? [paint.dim(visible(formatPlace(lineOf(step.at))))] : [];
  const heading = [...title, ...where].join("  ");
  const problems = step.problems.map((problem, index) => {
    // Many problems of one kind need what they share only once.
    const before = step.problems[index - 1];
    const hint = before?.hint === problem.hint ? undefined : problem.hint;
    const facts = Bun.deepEquals(before?.facts, problem.facts) ? undefined : problem.facts;
    const elsewhere = problem.place && problem.place.file !== step.at?.file ? formatPlace(problem.place) : undefined;
    const details = [
      ...(elsewhere ? [["at", elsewhere] as const] : []),
      ...problemDetails({ ...problem, hint, facts }),
    ];
    return [...messageLines(problem.message, paint), ...indented(labelledLines(details, paint))];
  });
  const sent = step.sent === undefined ? [] : labelledLines([["sent", callText(step)]], paint);
  return { heading: heading === "" ? [] : [heading], problems, moreProblems: step.moreProblems ?? 0, sent };
}

export function stepLines({ heading, problems, moreProblems, sent }: FailedStep): string[] {
  const body = [...problems.flat(), ...(moreProblems > 0 ? [`and ${counted(moreProblems, "more problem")}`] : [])];
  return [...heading, ...(heading.length > 0 ? indented(body) : body), ...indented(sent)];
}

interface FailureParts {
  readonly lead: readonly string[];
  readonly steps: readonly FailedStep[];
  /** The row's values, and the way to play it again. */
  readonly context: readonly string[];
}

export function failureParts(result: CaseResult, paint: Paint = PLAIN): FailureParts {
  const { row, suite, rerun } = result;
  const steps = result.steps.filter(isFailure).map((step) => failedStep(step, result, paint));
  const values = suite.columns.map((column, index) => visible(`${column}=${row?.values[index]}`));
  const context: [string, string][] = row
    ? [
        ["table", row.source],
        ["values", values.join(values.join().length > 100 ? "\n" : ", ")],
      ]
    : [];
  if (result.artifacts) context.push(["artifacts", result.artifacts.folder]);
  if (rerun) context.push(["rerun", rerun]);
  const lead = result.plays ? [paint.yellow(playsText(result.plays))] : [];
  return { lead, steps, context: labelledLines(context, paint) };
}

/** The whole of a failure. Every format shows this. */
export function failureLines(result: CaseResult, paint: Paint = PLAIN): string[] {
  const { lead, steps, context } = failureParts(result, paint);
  return [...lead, ...steps.flatMap(stepLines), ...context];
}

/** Whether `--verbose` has kept anything of this case. */
export function hasOutputs({ steps }: CaseResult): boolean {
  return steps.some((step) => step.output !== undefined);
}

function exchangeLines(step: StepResult, paint: Paint): string[] {
  const { target, output } = step;
  if (output === undefined) return [];
  const call = (target ?? step.sent) === undefined ? [] : [["sent", callText(step)] as const];
  const requests = step.requests === undefined ? [] : [["requests", step.requests] as const];
  return labelledLines([...call, ...requests, ["output", output.replace(/\r?\n$/, "") || "(empty)"]], paint);
}

/** Each step of a case, with what it sent and its output. Empty unless the run was `--verbose`. */
export function outputLines(result: CaseResult, paint: Paint = PLAIN): string[] {
  if (!hasOutputs(result)) return [];
  const [only] = result.steps;
  if (only && !result.row && result.steps.length === 1) return exchangeLines(only, paint);
  return result.steps.flatMap((step) => [
    step.status === "passed" ? visible(step.name) : `${visible(step.name)}  ${paint.dim(step.status)}`,
    ...exchangeLines(step, paint).map((line) => `  ${line}`),
  ]);
}

/** The steps' lines as one text, for a format that has one field for it. */
export function outputText(result: CaseResult): string | undefined {
  return hasOutputs(result) ? outputLines(result).join("\n") : undefined;
}
