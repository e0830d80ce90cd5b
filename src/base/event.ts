import type { ExitCode } from "./fatal.ts";
import type { Json } from "./json.ts";
import type { Problem } from "./problem.ts";
import { problemKey } from "./problem.ts";
import type { CaseResult, Status, Suite, TestedServer } from "./result.ts";

export interface Shard {
  /** Counts from 1. */
  readonly index: number;
  readonly count: number;
}

export interface RunInfo {
  /** Refrain's. The run adds this and the time, and only a TAP file of 0.1.0 lacks them. */
  readonly version?: string;
  readonly startedAt?: string;
  /** A hash of the rondos, tables and flags that decide what runs; the same for all shards of a run. */
  readonly inputs?: string;
  readonly shard?: Shard;
  /** How many rows will be played or carried over, where that is known. */
  readonly expectedRows?: number;
  readonly dryRun?: boolean;
  /** Under `validate`, whose cases pass without a call. */
  readonly validates?: boolean;
  /** The files of all the rondos that are to play, where there are several. */
  readonly rondos?: readonly string[];
  /** Whether every step has what it sent and its output. */
  readonly verbose?: boolean;
  /** Under `--against`. Such a run has checked nothing unless it has compared a call. */
  readonly compares?: boolean;
}

/** A table of figures that belongs to the whole run, such as coverage. */
export interface Panel {
  /** The field under which `data` stands in the JSON report. */
  readonly key: string;
  readonly title: string;
  readonly head: readonly string[];
  readonly rows: readonly { readonly status?: Status; readonly cells: readonly string[] }[];
  readonly data?: Json;
}

export interface Summary {
  readonly counts: Readonly<Record<Status, number>>;
  readonly durationMs: number;
  readonly exitCode: ExitCode;
  /** Why the run ended early or checked nothing. Empty where it ran to its end. */
  readonly stopped: readonly Problem[];
  /** Whether any case got a response from a server, or the run was allowed to be empty. */
  readonly checked: boolean;
  /** The exit code, leaving aside whether anything was checked. Shards add up by this. */
  readonly worstCode: ExitCode;
}

/** Warnings of a suite that one shard cannot be sure of. A merge keeps those that no shard has refuted. */
export interface TentativeWarnings {
  readonly type: "tentative";
  readonly warnings: readonly Problem[];
  readonly refuted: readonly Problem[];
  /** Whether they are failed cases. */
  readonly isStrict: boolean;
}

/**
 * What reporters consume. `start` comes first and `end` last, once each, whatever happens.
 * A case follows its suite, and every shard announces every suite, in the same order.
 */
export type RunEvent =
  | { readonly type: "start"; readonly run: RunInfo }
  | { readonly type: "suite"; readonly suite: Suite }
  /** Where several rondos play, says whether this one got to its end. Their order cannot, under `--parallel`. */
  | { readonly type: "suite-end"; readonly isWhole: boolean }
  /** Comes with each start of a server, and as a suite takes over one that runs. */
  | { readonly type: "server"; readonly server: TestedServer }
  | { readonly type: "case"; readonly result: CaseResult }
  | { readonly type: "notice"; readonly level: "note" | "warning"; readonly problem: Problem }
  | { readonly type: "progress"; readonly fraction: number; readonly text: string }
  | { readonly type: "panel"; readonly panel: Panel }
  | TentativeWarnings
  | { readonly type: "end"; readonly summary: Summary };

/** The command that plays a case alone. It is kept in pieces, because quoting would hide a secret from the mask. */
export interface RerunCommand {
  /** `play` unless given. */
  readonly command?: string;
  readonly file?: string;
  readonly flags: readonly string[];
  readonly row?: number;
  /** The name of a case that is no row. */
  readonly name?: string;
}

/** How the runs that a report is merged from ended. */
export type MergedEnding = Pick<Summary, "checked" | "worstCode" | "stopped" | "durationMs">;

/** These bear on the exit code alone, and reach no report. */
export type VerdictEvent =
  | { readonly type: "merged"; readonly ending: MergedEnding }
  /** What to say, should the run turn out to have checked nothing. */
  | { readonly type: "unchecked"; readonly why: Problem }
  /** Rows that were left to other shards make calls. So these may all be skipped. */
  | { readonly type: "partial" };

/** What a command tells its run, before masking. The run adds `end` itself. */
export type RawEvent =
  | Exclude<RunEvent, { type: "case" | "end" }>
  | { readonly type: "case"; readonly result: CaseResult; readonly rerun?: RerunCommand }
  | VerdictEvent;

/** `file` is that of the rondo which a notice is about. Without one, it is about the whole run. */
export type Notify = (level: "note" | "warning", problem: Problem, file?: string) => void;

const MOST_WARNINGS = 100;

export type WarnOnce = (warning: Problem) => void;

/** Passes each warning on once for its place, however many rows earn it. */
export function warnOnce(notify: Notify): WarnOnce {
  const said = new Set<string>();
  return (warning) => {
    const key = problemKey(warning);
    if (said.size >= MOST_WARNINGS || said.has(key)) return;
    said.add(key);
    notify("warning", warning);
  };
}
