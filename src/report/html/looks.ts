import type { Status } from "../../model/result.ts";
import type { StatusLook } from "./data.ts";

export const STATUSES = ["passed", "failed", "errored", "skipped"] as const;

const MARKS: Readonly<Record<Status, string>> = { passed: "✓", failed: "✕", errored: "!", skipped: "–" };

/** Marks are text, so that they show without colour, and where a host blocks the page's styles. */
export function lookOf(status: Status, isDryRun = false): StatusLook {
  return isDryRun && status === "passed" ? { word: "planned", mark: "○" } : { word: status, mark: MARKS[status] };
}
