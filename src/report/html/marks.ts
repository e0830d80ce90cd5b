import type { Status } from "../../model/result.ts";

export const STATUSES = ["passed", "failed", "errored", "skipped"] as const;

/** Marks are text, so that they show without colour, and where a host blocks the page's styles. */
export const MARKS: Readonly<Record<Status, string>> = { passed: "✓", failed: "✕", errored: "!", skipped: "–" };
