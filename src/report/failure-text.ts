import { formatPlace, lineOf } from "../model/problem.ts";
import { type CaseResult, isFailure, type StepResult } from "../model/result.ts";
import { callText, playsText } from "./outcome.ts";
import { type Paint, PLAIN, visible } from "./paint.ts";
import { labelledLines, messageLines, problemDetails } from "./problem-text.ts";

const indented = (lines: readonly string[]): string[] => lines.map((line) => `  ${line}`);

function stepLines(step: StepResult, result: CaseResult, paint: Paint): string[] {
  const title = step.name === result.name ? [] : [visible(step.name)];
  const where = step.at ? [paint.dim(visible(formatPlace(lineOf(step.at))))] : [];
  const heading = [...title, ...where].join("  ");
  const body = step.problems.flatMap((problem) => {
    const elsewhere = problem.place && problem.place.file !== step.at?.file ? formatPlace(problem.place) : undefined;
    const details = [...(elsewhere ? [["at", elsewhere] as const] : []), ...problemDetails(problem)];
    return [...messageLines(problem.message, paint), ...indented(labelledLines(details, paint))];
  });
  return heading === "" ? body : [heading, ...indented(body)];
}

interface FailureParts {
  readonly lead: readonly string[];
  /** The lines of each step that failed. */
  readonly steps: readonly (readonly string[])[];
  /** The row's values, and the way to play it again. */
  readonly context: readonly string[];
}

export function failureParts(result: CaseResult, paint: Paint = PLAIN): FailureParts {
  const { row, suite, rerun } = result;
  const steps = result.steps.filter(isFailure).map((step) => {
    const sent = step.sent === undefined ? [] : labelledLines([["sent", callText(step)]], paint);
    return [...stepLines(step, result, paint), ...indented(sent)];
  });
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
  return [...lead, ...steps.flat(), ...context];
}
