import { createHistogram } from "node:perf_hooks";
import { type Basis, isFailure, type StepResult } from "../../base/result.ts";
import type { Row } from "../../base/row.ts";

/** The upper ends of the bars in the latency histogram, in milliseconds: 0.1, 0.2, 0.5, 1, 2, 5 and so on. */
export const BAR_LIMITS: readonly number[] = [0.1, 1, 10, 100, 1000, 10_000].flatMap((decade) => [
  decade,
  2 * decade,
  5 * decade,
]);

/** The calls of one tool, or of all. Its memory does not depend on how many there are. */
export class Figures {
  calls = 0;
  failed = 0;
  /** One more than there are limits. */
  readonly bars: number[] = new Array(BAR_LIMITS.length + 1).fill(0);
  readonly #microseconds = createHistogram();

  constructor(private readonly elapsedMs: () => number) {}

  /** A step that failed before its call has no latency. */
  add(failed: boolean, latencyMs: number | undefined): void {
    this.calls++;
    if (failed) this.failed++;
    if (latencyMs === undefined) return;
    this.#microseconds.record(Math.max(1, Math.round(latencyMs * 1000)));
    const bar = BAR_LIMITS.findIndex((limit) => latencyMs <= limit);
    (this.bars[bar < 0 ? BAR_LIMITS.length : bar] as number)++;
  }

  get hasSamples(): boolean {
    return this.#microseconds.count > 0;
  }

  get errorPercent(): number {
    return this.calls === 0 ? 0 : (100 * this.failed) / this.calls;
  }

  /** Calls a second. */
  get rate(): number {
    return (1000 * this.#microseconds.count) / Math.max(this.elapsedMs(), 1e-3);
  }

  /** In milliseconds, to three significant digits. */
  latency(percentile: number): number {
    return this.#microseconds.percentile(percentile) / 1000;
  }
}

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
  /** The failures that no `ignore_errors` or `rescue` has cleared. */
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
