import { connector } from "../mcp/connect.ts";
import type { RondoOptions } from "../rondo/select.ts";
import type { CommandContext, Run } from "./context.ts";
import { StopPolicies } from "./environment/programs.ts";
import type { Hooks, PlayContext } from "./hooks.ts";

export const DEFAULT_TIMEOUT_MS = 60_000;

/** How servers are started and called. */
export interface ServerOptions {
  readonly timeoutMs?: number;
  readonly safe?: boolean;
  readonly keepWorkspace?: boolean;
}

export interface RunOptions extends RondoOptions, ServerOptions {
  readonly jobs?: number;
  /** How many rondos play at once. */
  readonly parallel?: number;
  readonly reuseServer?: boolean;
  readonly bail?: boolean;
  readonly dryRun?: boolean;
  /** The flags for the command that plays a failed row alone. Without them, failures carry no such command. */
  readonly rerunFlags?: readonly string[];
  /** Gives the hooks of the features that this run has. */
  readonly hooksFor?: (run: Run) => Promise<readonly Hooks[]>;
}

export function playContextOf(
  options: ServerOptions,
  outer: CommandContext,
  hooks: readonly Hooks[] = [],
): PlayContext {
  const { secrets, inputs, signal, abort, notify, onServer, trace } = outer;
  const { timeoutMs = DEFAULT_TIMEOUT_MS, safe = false, keepWorkspace = false } = options;
  const [connect, stops] = [connector(secrets), new StopPolicies(notify)];
  return {
    secrets,
    inputs,
    signal,
    abort,
    notify,
    onServer,
    trace,
    connect,
    stops,
    timeoutMs,
    safe,
    keepWorkspace,
    hooks,
  };
}
