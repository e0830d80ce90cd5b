import type { CaseResult } from "../../model/result.ts";
import { clip, counted } from "../../model/words.ts";
import { failureParts } from "../failure-text.ts";
import { withClippedRow } from "../outcome.ts";
import { outputText } from "../step-text.ts";
import { code, codeBlock } from "./syntax.ts";

const MOST_STEPS = 8;
const ROOM_FOR_STEPS = 2400;
const LONGEST_VALUE = 200;
const LONGEST_OUTPUT = 1000;
const LONGEST_FAILURE = 8000;

/** Each part is cut by itself, so that one long message hides neither the next step nor the rerun command. */
export function failureItem(result: CaseResult): string {
  const { lead, steps, context } = failureParts(withClippedRow(result, LONGEST_VALUE));
  const shown = steps.slice(0, MOST_STEPS);
  const output = outputText(result);
  const lines = [
    ...lead,
    ...shown.map((step) => clip(step.join("\n"), Math.floor(ROOM_FOR_STEPS / shown.length))),
    ...(steps.length > shown.length ? [`and ${counted(steps.length - shown.length, "more failed step")}`] : []),
    ...context,
    ...(output === undefined ? [] : ["", clip(output, LONGEST_OUTPUT)]),
  ];
  return `✗ ${code(result.name)}\n\n${codeBlock(lines, LONGEST_FAILURE)}`;
}
