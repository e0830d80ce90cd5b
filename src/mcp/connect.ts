import { asFatal, FatalError, unavailable } from "../model/fatal.ts";
import { lazy } from "../model/lazy.ts";
import type { Problem } from "../model/problem.ts";
import type { Secrets } from "../model/secrets.ts";
import { quoteCommand } from "../system/process/shell.ts";
import { declares } from "./audit/capabilities.ts";
import { negotiate } from "./client/negotiate.ts";
import { type Deadline, deadlineOf } from "./deadline.ts";
import { Host } from "./host.ts";
import { LateStderr } from "./late-stderr.ts";
import { LiveSession } from "./live-session.ts";
import { Turns } from "./questions.ts";
import { httpErrorIn, isFailedLogin } from "./refusal.ts";
import type { ConnectOptions, ServerSettings, Session } from "./session.ts";
import type { Connection } from "./transport/connection.ts";
import type { Logins } from "./transport/http/auth/logins.ts";
import { StdioTransport } from "./transport/stdio.ts";
import type { ServerTransport } from "./transport/transport.ts";

type LoadLogins = () => Promise<Logins>;

async function createTransport(
  settings: ServerSettings,
  options: ConnectOptions,
  deadline: Deadline,
  logins: LoadLogins,
): Promise<ServerTransport> {
  if (settings.url === undefined) return new StdioTransport(settings, options);
  const login = settings.auth && (await logins()).for(settings.auth, settings, options);
  return (await import("./transport/http/create.ts")).createHttpTransport(settings, options, deadline, login);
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
    stderr: isFailedLogin(problem) ? problem.stderr : connection.stderr(),
  });
}

/** Starts or reaches a server, agrees on a protocol and lists its tools. A failure is a FatalError, and leaves no process. */
export async function connect(settings: ServerSettings, options: ConnectOptions, logins: LoadLogins): Promise<Session> {
  const deadline = deadlineOf(options);
  const transport = await createTransport(settings, options, deadline, logins);
  try {
    await transport.start();
    const turns = new Turns();
    const { warn } = transport.connection;
    const host = new Host(settings, options.uses ?? {}, warn);
    const client = await negotiate(settings.protocol, { transport, deadline, host, ask: turns.ask });
    if (settings.logLevel && !declares(client.info, "logging"))
      warn({ message: "log_level has no effect, because the server does not declare the capability logging" });
    const session = new LiveSession(transport, client, turns);
    const unlisted = await session.refreshTools(options);
    if (unlisted && !(options.mayLackTools && httpErrorIn(unlisted))) throw unavailable(unlisted);
    transport.connection.audit.catchUp();
    return session;
  } catch (error) {
    if (transport.child && !options.signal?.aborted) await new LateStderr(transport.child).wait("error");
    const failure = startFailure(error, settings, transport.connection);
    await transport.shutDown({ neverRan: true });
    throw failure;
  }
}

/** `connect` for one run, whose sessions share their logins. The code for those loads with the first. */
export function connector(secrets: Secrets): (settings: ServerSettings, options: ConnectOptions) => Promise<Session> {
  const logins = lazy(async () => new (await import("./transport/http/auth/logins.ts")).Logins(secrets));
  return (settings, options) => connect(settings, options, logins);
}
