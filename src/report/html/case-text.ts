import type { CaseResult, StepResult } from "../../model/result.ts";
import { failureLines } from "../failure-text.ts";
import { callText, headline, notesOf, showsFailure } from "../outcome.ts";
import { type Paint, visible } from "../paint.ts";
import { hasOutputs, outputLines } from "../step-text.ts";

function noteLine(note: string, paint: Paint): string {
  return `${paint.dim("note")}  ${visible(note)}`;
}

/** What a step of a dry run would send. */
function plannedCall(step: StepResult): string | undefined {
  return step.status === "skipped" && step.sent !== undefined ? visible(callText(step)) : undefined;
}

function stepSummary(step: StepResult, paint: Paint): string[] {
  const call = plannedCall(step);
  const remark = call ? [paint.cyan(call)] : step.status === "passed" ? [] : [paint.dim(step.status)];
  return [[visible(step.name), ...remark].join("  "), ...step.notes.map((note) => `  ${noteLine(note, paint)}`)];
}

/** The line beside a case's name. */
export function caseMessage(result: CaseResult): string {
  const planned = result.status === "skipped" && !showsFailure(result) ? result.steps.map(plannedCall) : [];
  return planned.find(Boolean) ?? visible(headline(result));
}

/** What an open case shows: its whole failure, or else its steps. The command that reruns it stands apart. */
export function caseText(result: CaseResult, paint: Paint): string {
  const failure = showsFailure(result) ? failureLines({ ...result, rerun: undefined }, paint) : [];
  if (failure.length === 0 && !hasOutputs(result))
    return result.steps.flatMap((step) => stepSummary(step, paint)).join("\n");
  const notes = notesOf(result).map((note) => noteLine(note, paint));
  const blocks = [[...failure, ...notes], outputLines(result, paint)];
  return blocks.flatMap((lines) => lines.join("\n") || []).join("\n\n");
}
