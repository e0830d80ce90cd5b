import type { CommandLine, Flag } from "../../model/command-line.ts";
import { durationOf } from "../../model/command-line.ts";
import type { CommandContext } from "../../run/context.ts";
import type { PlayContext } from "../../run/hooks.ts";
import type { ServerOptions } from "../../run/options.ts";
import { playContextOf } from "../../run/options.ts";

export const TIMEOUT: Flag = {
  name: "timeout",
  value: "DURATION",
  task: "server",
  help: "For a call, a server's start or a setup command (60s)",
};
export const TRACE: Flag = { name: "trace", task: "debugging", help: "Logs every JSON-RPC message to stderr" };
export const SAFE: Flag = {
  name: "safe",
  judges: true,
  task: "server",
  help: "Refuses tools that are not marked read-only",
};
export const KEEP_WORKSPACE: Flag = {
  name: "keep-workspace",
  task: "debugging",
  help: "Leaves the workspace in place",
};

/** Of every command that starts a server. */
export const SERVER_FLAGS: readonly Flag[] = [TIMEOUT, TRACE];

export function serverOptionsOf(line: CommandLine): ServerOptions {
  return { timeoutMs: durationOf(line, TIMEOUT), safe: line.has(SAFE), keepWorkspace: line.has(KEEP_WORKSPACE) };
}

export function contextOf(line: CommandLine, services: CommandContext): PlayContext {
  return playContextOf(serverOptionsOf(line), services);
}
