import type { ServerResponse } from "../action/call-output.ts";
import type { Problem } from "../model/problem.ts";
import type { StepResult } from "../model/result.ts";
import type { Row } from "../model/row.ts";
import type { ResolvedModifiers } from "../rondo/modifiers.ts";
import type { CallStep } from "../rondo/plan.ts";
import type { Rondo } from "../rondo/prepare.ts";
import type { Scope } from "../template/scope.ts";

/** Compares the baselines that there are, demands one for every call, or writes them. */
export type BaselineMode = "stored" | "required" | "update";

export const LEFT_OUT = "its baseline was left out, since -e or --vars changed the call";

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
  readonly scope: Scope;
  /** Stands for the row that is playing. */
  readonly sessions: object;
  readonly modifiers: ResolvedModifiers;
  readonly workspace?: string;
  readonly ports: readonly number[];
  /** Whether the step has passed its other checks. */
  readonly passing: boolean;
  /** It is then compared with a baseline that it has, and never gets a new one. */
  readonly isKnownBug?: boolean;
  /** It is one of several answers that would pass, and so needs no baseline. */
  readonly isOptional?: boolean;
}

/** A loop that has been played to its end. */
export interface PlayedLoop extends SnapshotKey, Pick<Snapshot, "step" | "isKnownBug"> {
  readonly items: ReadonlySet<string>;
}

export interface Comparison {
  readonly problems: readonly Problem[];
  /** False where the baseline was just written, or the step opts out. */
  readonly compared: boolean;
  /** Whether the call has a baseline now that holds it to something. */
  readonly isCheck?: boolean;
  /** It has a baseline, which was written for other arguments than `-e` or `--vars` have given it. */
  readonly isLeftOut?: boolean;
}

export interface Baselines {
  judge(snapshot: Snapshot): Comparison;
  /** Compares the outputs that had to wait for a secret which the row has captured since. */
  lateFailures(sessions: object): StepResult[];
  /** Undefined unless the loop has baselines of items that did not come. */
  missingItems(loop: PlayedLoop): Comparison | undefined;
  /** The step was not played. Its baselines, and those of the steps in it, are not unused for that. */
  keep(key: SnapshotKey): void;
  /** The step, hook or row has failed, so its baselines stay as they were. A row's own path is empty. */
  discard(key: SnapshotKey): void;
}
