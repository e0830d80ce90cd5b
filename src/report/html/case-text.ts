import type { CaseResult, StepResult } from "../../model/result.ts";
import { failureLines } from "../failure-text.ts";
import { notesOf, showsFailure } from "../outcome.ts";
import { type Paint, visible } from "../paint.ts";
import { hasOutputs, outputLines } from "../step-text.ts";

function noteLine(note: string, paint: Paint): string {
  return `${paint.dim("note")}  ${visible(note)}`;
}

/** Only a dry run has kept what a step that did not fail would send. */
function stepLines({ name, status, target, sent, notes }: StepResult, paint: Paint): string[] {
  const call = sent === undefined ? [] : [paint.cyan(visible(`${target ?? ""} ${sent}`.trim()))];
  const heading = [visible(name), ...(status === "passed" ? [] : [paint.dim(status)]), ...call].join("  ");
  return [heading, ...notes.map((note) => `  ${noteLine(note, paint)}`)];
}

/** What an open case shows: its whole failure, or else its steps. The command that reruns it stands apart. */
export function caseText(result: CaseResult, paint: Paint): string {
  const failure = showsFailure(result) ? failureLines({ ...result, rerun: undefined }, paint) : [];
  if (failure.length === 0 && !hasOutputs(result))
    return result.steps.flatMap((step) => stepLines(step, paint)).join("\n");
  const notes = notesOf(result).map((note) => noteLine(note, paint));
  const blocks = [[...failure, ...notes], outputLines(result, paint)];
  return blocks.flatMap((lines) => lines.join("\n") || []).join("\n\n");
}
