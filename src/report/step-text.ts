import type { CaseResult, StepResult } from "../model/result.ts";
import { callText } from "./outcome.ts";
import { type Paint, PLAIN, visible } from "./paint.ts";
import { labelledLines } from "./problem-text.ts";

/** Whether `--verbose` has kept anything of this case. */
export function hasOutputs({ steps }: CaseResult): boolean {
  return steps.some((step) => step.output !== undefined);
}

function exchangeLines(step: StepResult, paint: Paint): string[] {
  const { target, output } = step;
  if (output === undefined) return [];
  const call = target === undefined ? [] : [["sent", callText(step)] as const];
  return labelledLines([...call, ["output", output.replace(/\r?\n$/, "") || "(empty)"]], paint);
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
