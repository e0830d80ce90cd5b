import { formatDuration } from "../../base/duration.ts";
import type { Panel } from "../../base/event.ts";
import type { JsonObject } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import type { CaseResult, StepResult } from "../../base/result.ts";
import { counted, grouped, sortedByKey } from "../../base/words.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { rowLabel, rowValues } from "../../rondo/rows.ts";
import { BAR_LIMITS, type Example, type Figures, type Tally } from "./tally.ts";
import { formatPercent, formatRate, type Threshold } from "./thresholds.ts";

const PERCENTILES = { p50: 50, p90: 90, p95: 95, p99: 99, max: 100 };
const LONGEST_BAR = 40;

function dataOf(figures: Figures): JsonObject {
  const latencies = Object.entries(PERCENTILES).map(([name, at]) => [
    `${name}_ms`,
    figures.hasSamples ? figures.latency(at) : null,
  ]);
  const { calls, failed, errorPercent, rate } = figures;
  return { calls, failed, error_percent: errorPercent, calls_per_second: rate, ...Object.fromEntries(latencies) };
}

function cellsOf(name: string, figures: Figures): string[] {
  const latencies = Object.values(PERCENTILES).map((at) =>
    figures.hasSamples ? formatDuration(figures.latency(at)) : "-",
  );
  return [name, grouped(figures.calls), formatRate(figures.rate), formatPercent(figures.errorPercent), ...latencies];
}

export function figuresPanel({ overall, byTarget, rows, elapsedMs }: Tally, users: number): Panel {
  const targets = sortedByKey(byTarget);
  const tools = targets.map(([tool, figures]) => ({ tool, ...dataOf(figures) }));
  return {
    key: "load",
    title: `Load: ${counted(rows, "iteration")} by ${counted(users, "user")} in ${formatDuration(elapsedMs)}`,
    head: ["tool", "calls", "rate", "errors", ...Object.keys(PERCENTILES)],
    rows: [...targets, ["overall", overall] as const].map(([name, figures]) => ({ cells: cellsOf(name, figures) })),
    data: { vus: users, iterations: rows, duration_ms: elapsedMs, ...dataOf(overall), tools },
  };
}

export function histogramPanel({ bars }: Figures): Panel {
  const shown = [...bars.entries()].slice(bars.findIndex(Boolean), bars.findLastIndex(Boolean) + 1);
  const tallest = Math.max(...bars);
  const rows = shown.map(([index, count]) => {
    const limit = BAR_LIMITS[index];
    return {
      cells: [
        limit ? formatDuration(limit) : "longer",
        grouped(count),
        "█".repeat(Math.ceil((LONGEST_BAR * count) / tallest)),
      ],
    };
  });
  const data = shown.map(([index, calls]) => ({ up_to_ms: BAR_LIMITS[index] ?? null, calls }));
  return { key: "latency_histogram", title: "Latency", head: ["up to", "calls", ""], rows, data };
}

/** A case for each threshold. Unless one of them allows errors, one more that allows none. */
export function gateCases(rondo: Rondo, tally: Tally, thresholds: readonly Threshold[]): CaseResult[] {
  const { overall } = tally;
  const shown = ({ step, row }: Example): StepResult => ({
    ...step,
    name: row ? `${step.name} (row ${row.number}: ${rowLabel(rondo, row, rowValues(rondo, row))})` : step.name,
    callMs: undefined,
    otherCalls: undefined,
  });
  const hard = [...tally.examples.values()].map(shown);
  const all = [...hard, ...tally.clearedExamples.values().map(shown)];
  const basis = (["failed-start", "response"] as const).find((known) => tally.bases.has(known));
  const gateCase = (name: string, breach: Problem | undefined, examples: readonly StepResult[]): CaseResult => {
    const step: StepResult = {
      name,
      status: breach ? "failed" : "passed",
      durationMs: 0,
      problems: breach ? [breach] : [],
      notes: [],
      basis,
    };
    return {
      name,
      suite: rondo.suite,
      status: step.status,
      durationMs: 0,
      steps: breach ? [step, ...examples] : [step],
    };
  };
  const cases = thresholds.map((threshold) =>
    gateCase(`threshold: ${threshold.text}`, threshold.breach(overall), threshold.isAboutErrors ? all : []),
  );
  if (thresholds.some(({ isAboutErrors }) => isAboutErrors) || overall.calls === 0) return cases;
  const failures = {
    message: `${grouped(tally.hardFailures)} of ${counted(overall.calls, "call")} failed`,
    hint: "to allow some, add --threshold 'errors<1%'",
  };
  return [gateCase("no call fails", tally.hardFailures > 0 ? failures : undefined, hard), ...cases];
}
