import { type Basis, isFailure, type StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import { Figures } from "./figures.ts";

/** Tool names may come from a table, so there may be any number of them. */
const MOST_TARGETS = 100;
const MOST_EXAMPLES = 3;

export interface Example {
  readonly step: StepResult;
  readonly row?: Row;
}

/** All that a load test keeps of its rows. */
export class Tally {
  readonly overall = new Figures(() => this.elapsedMs);
  readonly byTarget = new Map<string, Figures>();
  /** The first failure of the first few steps that failed. */
  readonly examples = new Map<string, Example>();
  readonly clearedExamples = new Map<string, Example>();
  /** What the steps rested on. The cases that sum them up carry it to the verdict. */
  readonly bases = new Set<Basis>();
  rows = 0;
  /** Those that no `ignore_errors` or `rescue` has cleared. */
  hardFailures = 0;
  #started?: number;
  #ended?: number;

  get elapsedMs(): number {
    return this.#started === undefined ? 0 : (this.#ended ?? performance.now()) - this.#started;
  }

  start(): void {
    this.#started = performance.now();
  }

  stop(): void {
    this.#ended ??= performance.now();
  }

  add(row: Row | undefined, steps: readonly StepResult[]): void {
    this.rows++;
    for (const step of steps) {
      const failed = isFailure(step) || step.cleared !== undefined;
      this.hardFailures += Number(isFailure(step));
      if (step.basis) this.bases.add(step.basis);
      const wasSent = step.basis === "response" || step.basis === "fault";
      if (!wasSent && !failed) continue;
      // A call that timed out took at least that long. Leaving it out would flatter the percentiles.
      const latencyMs = wasSent ? (step.callMs ?? step.durationMs) : undefined;
      const target = step.target ?? step.name;
      const key = this.byTarget.size < MOST_TARGETS || this.byTarget.has(target) ? target : "others";
      this.overall.add(failed, latencyMs);
      this.byTarget.getOrInsertComputed(key, () => new Figures(() => this.elapsedMs)).add(failed, latencyMs);
      if (failed) this.#keepExample(key, step, row);
    }
  }

  #keepExample(key: string, step: StepResult, row: Row | undefined): void {
    const examples = step.cleared ? this.clearedExamples : this.examples;
    if (examples.size >= MOST_EXAMPLES || examples.has(key)) return;
    examples.set(key, {
      step: step.cleared ? { ...step, status: "failed", problems: step.cleared, notes: [] } : step,
      row,
    });
  }
}
