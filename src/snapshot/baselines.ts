import type { ServerResponse } from "../action/call-output.ts";
import type { Problem } from "../model/problem.ts";
import type { Row } from "../model/row.ts";
import type { ResolvedModifiers } from "../rondo/modifiers.ts";
import type { CallStep } from "../rondo/plan.ts";
import type { Rondo } from "../rondo/prepare.ts";

/** Where in a run a step stands. */
export interface SnapshotKey {
  readonly rondo: Rondo;
  /** Absent without a table, and in `before` and `after`. */
  readonly row?: Row;
  /** The ids of the step and of those around it, outermost first. A hook's path starts with `before` or `after`. */
  readonly path: readonly string[];
  /** Set in a loop. An item that comes again is numbered: `a`, `a (2)`. */
  readonly item?: string;
}

/** One call's response, to be held to its baseline. */
export interface Snapshot extends SnapshotKey {
  readonly step: CallStep;
  readonly response: ServerResponse;
  readonly modifiers: ResolvedModifiers;
  readonly workspace?: string;
  readonly ports: readonly number[];
  /** Whether the step has passed its other checks. */
  readonly passing: boolean;
  /** It is then compared with a baseline that it has, and never gets a new one. */
  readonly isKnownBug?: boolean;
}

export interface Comparison {
  readonly problems: readonly Problem[];
  /** False where the baseline was just written, or the step opts out. */
  readonly compared: boolean;
}

export interface Baselines {
  judge(snapshot: Snapshot): Comparison;
  /** The step was skipped or failed. Its baselines, and those of the steps in it, are not unused for that. */
  keep(key: SnapshotKey): void;
}
