import type { JsonObject } from "./json.ts";

export const FINDING_KINDS = ["crash", "hang", "internal-error", "bad-output", "accepts-invalid"] as const;
export type FindingKind = (typeof FINDING_KINDS)[number];

/** One cause of failure in a tool, with the smallest arguments that show it. */
export interface FuzzFinding {
  readonly kind: FindingKind;
  readonly args: JsonObject;
  readonly message: string;
  /** Whether a second call showed it too. */
  readonly repeats: boolean;
}

/** What `fuzz` sent to one tool, and what it found. */
export interface ToolSearch {
  /** The tool's place among those of the run, by which shards are put back in order. */
  readonly number: number;
  readonly tool: string;
  readonly calls: number;
  readonly accepted: number;
  readonly findings: readonly FuzzFinding[];
}
