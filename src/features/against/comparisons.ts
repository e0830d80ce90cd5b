import type { Panel } from "../../model/event.ts";
import type { Problem } from "../../model/problem.ts";
import { formatPlace, lineOf } from "../../model/problem.ts";
import type { ActionStep } from "../../rondo/plan.ts";
import type { Run } from "../../run/context.ts";
import { type Remedy, remedyId } from "../../snapshot/noise/remedy.ts";
import { quoted } from "../../yaml/scalars.ts";
import type { Contrast } from "./contrast.ts";

/** Patterns take words from the text, and so may differ in every row. */
const MOST_REMEDIES = 20;

const ONLY_SHARED_ERRORS: Problem = {
  message: "every call that was compared got the same error from both servers, so nothing was checked",
  hint: "check the arguments and what the servers need; if the error is the point, expect it with is_error",
};

class StepNoise {
  readonly remedies = new Map<string, Remedy>();
  hasUncompared = false;

  constructor(
    readonly at: string,
    readonly name: string,
  ) {}

  valuesOf(key: Remedy["key"]): string[] {
    return [...this.remedies.values()].filter((remedy) => remedy.key === key).map(({ value }) => value);
  }

  /** Each as it would be written in the step. */
  lines(): string[] {
    const written = (key: Remedy["key"]): string[] => {
      const values = this.valuesOf(key).map((value) =>
        /^[a-z_](?:[\w.#-]*\w)?$/i.test(value) ? value : quoted(value),
      );
      return values.length > 0 ? [`${key}: [${values.join(", ")}]`] : [];
    };
    return [
      ...written("mask"),
      ...written("unordered"),
      ...this.valuesOf("none").map((reason) => `none: ${reason}`),
      ...(this.hasUncompared ? ["none: a whole output was noise, and was not compared"] : []),
    ];
  }
}

/** What the calls of a run under `--against` have come to. */
export class Comparisons {
  readonly #noise = new Map<string, StepNoise>();

  constructor(private readonly emit: Run["emit"]) {}

  /** Both servers have given an error that the step did not expect. */
  addSharedError(): void {
    this.emit({ type: "unchecked", why: ONLY_SHARED_ERRORS });
  }

  add(step: ActionStep, { isCompared, isMasked, remedies }: Contrast): void {
    if (isMasked || (isCompared && remedies.length === 0)) return;
    const at = formatPlace(lineOf(step.at));
    const noise = this.#noise.getOrInsertComputed(formatPlace(step.at), () => new StepNoise(at, step.name.source));
    noise.hasUncompared ||= !isCompared;
    for (const remedy of remedies)
      if (noise.remedies.size < MOST_REMEDIES) noise.remedies.set(remedyId(remedy), remedy);
  }

  /** Tells the run what was ignored. */
  report(): void {
    if (this.#noise.size > 0) this.emit({ type: "panel", panel: this.#panel() });
  }

  #panel(): Panel {
    const steps = [...this.#noise.values()];
    return {
      key: "noise",
      title: "Ignored as noise",
      head: ["step", "at", "the key that would do the same"],
      rows: steps.flatMap((step) => step.lines().map((line) => ({ cells: [step.name, step.at, line] }))),
      data: steps.map((step) => ({
        step: step.name,
        at: step.at,
        mask: step.valuesOf("mask"),
        unordered: step.valuesOf("unordered"),
        not_compared: step.hasUncompared,
      })),
    };
  }
}
