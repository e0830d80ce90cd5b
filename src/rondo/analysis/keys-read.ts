import { referencesIn } from "../../template/references.ts";
import { Template } from "../../template/template.ts";
import type { Step } from "../plan.ts";

/** The keys that a step reads itself, as against the steps in it. */
export function keysReadBy(step: Step): string[] {
  const pieces = step.kind === "action" ? step : [step.when, step.kind === "motif" && step.with];
  return referencesIn(pieces)
    .flatMap((read) =>
      read instanceof Template ? read.placeholders.map(({ name }) => name) : read.expression.variables,
    )
    .map((name) => name.split(".")[0] as string);
}
