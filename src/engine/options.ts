import { connector } from "../mcp/connect.ts";
import type { GivenHeaders } from "../mcp/given-headers.ts";
import type { Shard } from "../model/event.ts";
import type { RowRange } from "../run/selection.ts";
import type { PlayContext, RunServices } from "../run/services.ts";
import { StopPolicies } from "../run/stop-policies.ts";
import type { BaselineMode } from "../snapshot/baselines.ts";
import type { Binding } from "../template/scope.ts";

export const DEFAULT_TIMEOUT_MS = 60_000;

/** Which rondos to read, and which of their steps and rows. Paths are relative to the current folder. */
export interface RondoOptions {
  /** Rondos, or folders of them. */
  readonly paths: readonly string[];
  /** Tables, which are crossed. They replace a rondo's own `data`. */
  readonly data?: readonly string[];
  /** Further axes, each written `key=a,b`. */
  readonly matrix?: readonly string[];
  /** Only enough rows for every so many values of different axes to meet. `where` is then their constraint. */
  readonly pairwise?: number;
  /** Of every workbook. */
  readonly sheet?: string;
  readonly encoding?: string;
  readonly delimiter?: string;
  /** Keys that override the rows. */
  readonly overrides?: ReadonlyMap<string, string>;
  /** YAML or JSON maps of such keys, which `overrides` win over. */
  readonly vars?: readonly string[];
  /** Keys with types, which both of those win over. */
  readonly keys?: ReadonlyMap<string, Binding>;
  /** A command line or URL that replaces the default server's. */
  readonly server?: string;
  /** Sent to the default server, in place of its own headers of those names. */
  readonly headers?: GivenHeaders;
  /** A server, given in the same way, on which each row is played too, for its outputs to be compared. */
  readonly against?: string;
  /** A second copy of that server is played, and what differs between the two is ignored. */
  readonly ignoreNoise?: boolean;
  readonly tags?: readonly string[];
  readonly skipTags?: readonly string[];
  readonly rows?: readonly RowRange[];
  /** A CEL expression. */
  readonly where?: string;
  readonly shard?: Shard;
}

/** How servers are started and called. */
export interface ServerOptions {
  readonly timeoutMs?: number;
  readonly safe?: boolean;
  readonly keepWorkspace?: boolean;
}

export interface RunOptions extends RondoOptions, ServerOptions {
  /** A TAP report, whose passed rows are not played again. */
  readonly rerun?: string;
  readonly jobs?: number;
  /** How many times each row is played. */
  readonly repeat?: number;
  /** How many rondos play at once. */
  readonly parallel?: number;
  readonly reuseServer?: boolean;
  readonly bail?: boolean;
  /** Every warning is a failed case, as in a rondo that says so itself. */
  readonly strict?: boolean;
  readonly dryRun?: boolean;
  /** Every step keeps what it sent and its output. */
  readonly verbose?: boolean;
  /** The folder for the evidence of failed cases. */
  readonly artifacts?: string;
  /** Without it, baselines are neither read nor written. */
  readonly baselines?: BaselineMode;
  readonly prune?: boolean;
  readonly coverage?: { readonly manifest?: string };
  /** Whether calls carry `traceparent`, and their results the span. */
  readonly traced?: boolean;
  /** Sees a row's keys and captures after its last step. They are not masked. */
  readonly onRowEnd?: PlayContext["onRowEnd"];
  /** The flags for the command that plays a failed row alone. Without them, failures carry no such command. */
  readonly rerunFlags?: readonly string[];
}

/** Whether the options leave some of a rondo's rows or steps out of the whole run. */
export function isFiltered({ rows, where, pairwise, tags, skipTags }: RondoOptions): boolean {
  return Boolean(rows || pairwise || where !== undefined || tags?.length || skipTags?.length);
}

export function playContextOf(options: ServerOptions, services: RunServices): PlayContext {
  const { secrets, inputs, signal, abort, notify, trace } = services;
  const { timeoutMs = DEFAULT_TIMEOUT_MS, safe = false, keepWorkspace = false } = options;
  const [connect, stops] = [connector(secrets), new StopPolicies(notify)];
  return { secrets, inputs, signal, abort, notify, trace, connect, stops, timeoutMs, safe, keepWorkspace };
}
