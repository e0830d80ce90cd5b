import { ProblemError } from "./problem.ts";

const UNIT_MS: Readonly<Record<string, number>> = { ns: 1e-6, us: 1e-3, µs: 1e-3, ms: 1, s: 1e3, m: 6e4, h: 3.6e6 };
const TERM = /(\d+(?:\.\d*)?|\.\d+)(ns|us|µs|ms|s|m|h)/gy;

/** Timers overflow beyond this, which is nearly 25 days. */
const LONGEST_MS = 2 ** 31 - 1;

export const DURATION_HINT = "write a duration with its unit, such as 250ms, 1.5s or 1m30s";

/** Milliseconds, or undefined where the text is not a duration. */
export function parseDuration(text: string): number | undefined {
  const written = text.trim();
  if (written === "0") return 0;
  let total = 0;
  let read = 0;
  for (const [term, amount, unit] of written.matchAll(TERM)) {
    total += Number(amount) * (UNIT_MS[unit as string] as number);
    read += term.length;
  }
  return read > 0 && read === written.length ? Math.min(total, LONGEST_MS) : undefined;
}

export function formatDuration(ms: number): string {
  if (ms < 10) return `${Number(ms.toPrecision(2))}ms`;
  if (ms < 999.5) return `${Math.round(ms)}ms`;
  if (ms < 59_950) return `${Number((ms / 1000).toFixed(1))}s`;
  const seconds = Math.round(ms / 1000);
  return `${Math.floor(seconds / 60)}m${seconds % 60 === 0 ? "" : `${seconds % 60}s`}`;
}

/** The time for a file that is written, to the second. `SOURCE_DATE_EPOCH` makes it repeatable. */
export function timestamp(): string {
  const epoch = process.env.SOURCE_DATE_EPOCH ?? "";
  return new Date(/^\d{1,11}$/.test(epoch) ? Number(epoch) * 1000 : Date.now()).toISOString().replace(/\.\d+Z$/, "Z");
}

export function asDuration(text: string): number {
  const ms = parseDuration(text);
  if (ms === undefined) throw new ProblemError({ message: `"${text}" is not a duration`, hint: DURATION_HINT });
  return ms;
}

export function asTimeout(text: string): number {
  const ms = asDuration(text);
  if (ms === 0) throw new ProblemError({ message: "a timeout must be longer than 0" });
  return ms;
}
