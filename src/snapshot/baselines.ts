import type { JsonObject } from "../model/json.ts";
import type { CallKind } from "../model/output.ts";
import type { Problem } from "../model/problem.ts";
import type { Row } from "../model/row.ts";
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

/** One call's answer. */
export interface Shot extends SnapshotKey {
  readonly step: CallStep;
  /** Before `grab`. */
  readonly output: string;
  /** Absent where the output is not a result's content: a list of resources, or an error's message. */
  readonly content?: { readonly kind: CallKind; readonly result: JsonObject };
  readonly workspace?: string;
  /** Whether the step has passed its other checks. */
  readonly passing: boolean;
}

export interface Comparison {
  readonly problems: readonly Problem[];
  /** False where the baseline was just written, or the step opts out. */
  readonly compared: boolean;
}

export interface Baselines {
  judge(shot: Shot): Comparison;
  /** The step was skipped or failed. Its baselines, and those of the steps in it, are not unused for that. */
  keep(spot: SnapshotKey): void;
}
