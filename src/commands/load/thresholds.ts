import { DURATION_HINT, formatDuration, parseDuration } from "../../base/duration.ts";
import { badInput } from "../../base/fatal.ts";
import type { Problem } from "../../base/problem.ts";
import type { Figures } from "./tally.ts";

export interface Threshold {
  readonly text: string;
  readonly isAboutErrors: boolean;
  /** Undefined where it holds. */
  breach(figures: Figures): Problem | undefined;
}

interface Metric {
  readonly hint: string;
  limit(text: string): number | undefined;
  measure(figures: Figures): number;
  format(value: number): string;
}

const COMPARISONS: Readonly<Record<string, (measured: number, limit: number) => boolean>> = {
  "<": (measured, limit) => measured < limit,
  "<=": (measured, limit) => measured <= limit,
  ">": (measured, limit) => measured > limit,
  ">=": (measured, limit) => measured >= limit,
};

function numberBefore(unit: string, text: string): number | undefined {
  const digits = new RegExp(String.raw`^(\d+(?:\.\d+)?)${unit}$`).exec(text)?.[1];
  return digits === undefined ? undefined : Number(digits);
}

export const formatPercent = (percent: number): string => `${Number(percent.toPrecision(3))}%`;
export const formatRate = (rate: number): string => `${Number(rate.toFixed(rate < 100 ? 1 : 0))}/s`;

function metricOf(name: string): Metric | undefined {
  if (name === "errors") {
    return {
      hint: "write a percentage, such as errors<1%",
      limit: (text) => numberBefore(" ?%", text),
      measure: (figures) => figures.errorPercent,
      format: formatPercent,
    };
  }
  if (name === "rate") {
    return {
      hint: "write calls a second, such as rate>100",
      limit: (text) => numberBefore("(?:/s)?", text),
      measure: (figures) => figures.rate,
      format: formatRate,
    };
  }
  const percentile = name === "max" ? 100 : Number(/^p(\d{1,2}(?:\.\d+)?)$/.exec(name)?.[1]);
  if (!(percentile > 0)) return undefined;
  return {
    hint: DURATION_HINT,
    limit: parseDuration,
    measure: (figures) => figures.latency(percentile),
    format: formatDuration,
  };
}

export function parseThreshold(text: string): Threshold {
  const [, name = "", operator = "", amount = ""] = /^\s*([\w.]+)\s*([<>]=?)\s*(.*?)\s*$/.exec(text) ?? [];
  const metric = metricOf(name);
  const limit = metric?.limit(amount);
  const holds = COMPARISONS[operator];
  if (!metric || limit === undefined || !holds) {
    throw badInput({
      message: `cannot read the threshold "${text}"`,
      hint: metric?.hint ?? "write it in quotes, such as 'p95<500ms', 'max<2s', 'errors<1%' or 'rate>100'",
    });
  }
  return {
    text: text.trim(),
    isAboutErrors: name === "errors",
    breach(figures) {
      if (!figures.hasSamples) return { message: `there are no samples to hold to ${text}` };
      const measured = metric.measure(figures);
      if (holds(measured, limit)) return undefined;
      return {
        message: `${name} is ${metric.format(measured)}`,
        expected: `${operator} ${amount}`,
        actual: metric.format(measured),
      };
    },
  };
}
