import { type CommandLine, durationOf, type Flag } from "../../base/command-line.ts";
import { badInput } from "../../base/fatal.ts";
import { type GivenHeaders, withHeaders } from "../../mcp/credentials.ts";
import type { CommandContext } from "../../run/context.ts";
import type { PlayContext } from "../../run/hooks.ts";
import { playContextOf, type ServerOptions } from "../../run/options.ts";

export const HEADER: Flag = {
  name: "header",
  value: "'Name: value'",
  repeats: true,
  needsUrl: true,
  task: "server",
  help: "Sent with every request to the server's URL",
};

/** Undefined for text that is no header. A name is a token of RFC 9110. */
export function headerIn(text: string): [name: string, value: string] | undefined {
  const [, name, value = ""] = /^\s*([\w!#$%&'*+.^`|~-]+):(.*)$/s.exec(text) ?? [];
  return name === undefined ? undefined : [name, value.trim()];
}

/** Of two with the same name, the later counts. */
export function headersOf(line: CommandLine): GivenHeaders {
  return line.values(HEADER).reduce((headers, text) => {
    const header = headerIn(text);
    // The text is not quoted, since it may be a token.
    if (!header) throw badInput({ message: "--header must be 'Name: value', with a colon after the name" });
    if (/[^\t -~\x80-\xff]/.test(header[1]))
      throw badInput({
        message: `--header ${header[0]} holds a line break or another character that HTTP does not allow`,
      });
    return withHeaders(headers, new Map([header]));
  }, new Map<string, string>());
}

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

export function contextOf(line: CommandLine, command: CommandContext): PlayContext {
  return playContextOf(serverOptionsOf(line), command);
}
