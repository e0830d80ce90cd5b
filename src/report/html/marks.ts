import type { CaseCounts, Status } from "../../model/result.ts";

/** Each status that some case has, with its count. */
export function figuresOf(counts: CaseCounts): { status: Status; count: number }[] {
  return Object.entries(counts).flatMap(([status, count]) => (count > 0 ? { status: status as Status, count } : []));
}

/** Marks are text, so that they show without colour, and where a host blocks the page's styles. */
export const MARKS: Readonly<Record<Status, string>> = { passed: "✓", failed: "✕", errored: "!", skipped: "–" };
