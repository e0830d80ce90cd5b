import { asFatal, FatalError, unavailable } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import { quoteCommand } from "../system/shell.ts";
import { negotiate } from "./client/negotiate.ts";
import { type Deadline, deadlineOf } from "./deadline.ts";
import { LiveSession } from "./live-session.ts";
import { Turns } from "./questions.ts";
import type { ConnectOptions, ServerSettings, Session } from "./session.ts";
import type { Connection } from "./transport/connection.ts";
import { StdioTransport } from "./transport/stdio.ts";
import type { ServerTransport } from "./transport/transport.ts";

async function createTransport(
  settings: ServerSettings,
  options: ConnectOptions,
  deadline: Deadline,
): Promise<ServerTransport> {
  if (settings.url === undefined) return new StdioTransport(settings, options);
  return (await import("./transport/http/create.ts")).createHttpTransport(settings, options, deadline);
}

function whereabouts({ command, args, url }: ServerSettings): [string, string][] {
  const facts: [string, string][] = command === undefined ? [] : [["command", quoteCommand([command, ...args])]];
  return url === undefined ? facts : [...facts, ["url", url]];
}

function startFailure(error: unknown, settings: ServerSettings, connection: Connection): FatalError {
  if (!(error instanceof FatalError)) return asFatal(error);
  const problem = error.problems[0] as Problem;
  const started = settings.command !== undefined;
  const ended = started && problem.message === connection.lost?.message;
  return unavailable({
    hint: ended ? "run the command by hand to see whether it starts an MCP server" : undefined,
    ...problem,
    message: `cannot ${started ? "start" : "connect to"} the server: ${problem.message.replace(/^the server /, "it ")}`,
    facts: [...whereabouts(settings), ...(problem.facts ?? [])],
    stderr: connection.stderr(),
  });
}

/** Starts or reaches a server, agrees on a protocol and lists its tools. A failure is a FatalError, and leaves no process. */
export async function connect(settings: ServerSettings, options: ConnectOptions): Promise<Session> {
  const deadline = deadlineOf(options);
  const transport = await createTransport(settings, options, deadline);
  try {
    await transport.start();
    const turns = new Turns();
    const { elicitation } = options;
    const client = await negotiate(settings.protocol, { transport, deadline, elicitation, elicit: turns.elicit });
    const session = new LiveSession(transport, client, turns);
    const unlisted = await session.refreshTools(options);
    if (unlisted) throw unavailable(unlisted);
    return session;
  } catch (error) {
    const failure = startFailure(error, settings, transport.connection);
    await transport.shutDown();
    throw failure;
  }
}
