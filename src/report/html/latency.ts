import { createHistogram, type RecordableHistogram } from "node:perf_hooks";
import { formatDuration } from "../../model/duration.ts";
import type { CaseResult } from "../../model/result.ts";
import { grouped } from "../../model/words.ts";

/** A table can name a different tool on every row. */
const MOST_TARGETS = 200;
const OTHER_TARGETS = "(all others)";
const LONGEST_MICROSECONDS = 2 ** 42;

/** How long each tool took to answer, to within one percent. */
export class Latency {
  readonly #targets = new Map<string, RecordableHistogram>();

  add({ steps }: CaseResult): void {
    for (const { target, callMs } of steps) {
      if (target === undefined || callMs === undefined) continue;
      const key = this.#targets.has(target) || this.#targets.size < MOST_TARGETS ? target : OTHER_TARGETS;
      const histogram = this.#targets.getOrInsertComputed(key, () =>
        createHistogram({ highest: LONGEST_MICROSECONDS, figures: 2 }),
      );
      histogram.record(Math.min(LONGEST_MICROSECONDS, Math.max(1, Math.round(callMs * 1000))));
    }
  }

  /** A row for each tool, the slowest first. */
  rows(): object[] {
    const ms = (histogram: RecordableHistogram, percentile: number): number => histogram.percentile(percentile) / 1000;
    const sorted = [...this.#targets].sort(([, a], [, b]) => ms(b, 95) - ms(a, 95));
    const slowest = Math.max(...sorted.map(([, histogram]) => ms(histogram, 95)));
    const width = (time: number): string => `${Math.max(1, (100 * time) / slowest).toFixed(1)}%`;
    return sorted.map(([target, histogram]) => ({
      target,
      figures: [
        grouped(histogram.count),
        ...[50, 95, 100].map((percentile) => formatDuration(ms(histogram, percentile))),
      ],
      median: width(ms(histogram, 50)),
      p95: width(ms(histogram, 95)),
    }));
  }
}
