import { asFatal, FatalError, unavailable } from "../base/fatal.ts";
import { lazy } from "../base/lazy.ts";
import type { Problem } from "../base/problem.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import { quoteCommand } from "../base/system/process/shell.ts";
import { type Deadline, deadlineOf, timeLeft } from "../base/system/wait.ts";
import { declares } from "./audit/messages.ts";
import type { Logins } from "./auth/logins.ts";
import type { Handshake, McpClient } from "./client/client.ts";
import { type FailedResponse, reasonFor } from "./failure.ts";
import { Host, Turns } from "./host.ts";
import { asksToWait, httpErrorIn, isFailedLogin } from "./http-error.ts";
import { LateStderr } from "./late-stderr.ts";
import { LiveSession } from "./live-session.ts";
import { MODERN, type Protocol, UNSUPPORTED_VERSION } from "./protocol.ts";
import type { ConnectOptions, ServerSettings, Session } from "./session.ts";
import type { Connection } from "./transport/connection.ts";
import { StdioTransport } from "./transport/stdio.ts";
import type { ServerTransport } from "./transport/transport.ts";

/** Whether the caller was denied or asked to wait, which says nothing about the server's start or its protocol. */
function isAboutCaller(problem: Problem): boolean {
  const httpError = httpErrorIn(problem);
  return httpError?.status === 401 || httpError?.status === 403 || asksToWait(httpError) || isFailedLogin(problem);
}

// Each SDK takes some 20 ms to load, so it is imported only once the server has been started and is booting.
async function legacy(handshake: Handshake, protocol: Protocol): Promise<McpClient | FailedResponse> {
  await import("./client/zod-speed.ts");
  const pinned = protocol === "auto" || protocol === "legacy" ? undefined : protocol;
  return (await import("./client/legacy.ts")).connectLegacy(handshake, pinned);
}

async function modern(handshake: Handshake): Promise<McpClient | FailedResponse> {
  return (await import("./client/modern.ts")).connectModern(handshake);
}

function withEraHint(
  failure: FailedResponse,
  method: string,
  otherEra: Protocol,
  { transport, deadline }: Handshake,
): Problem {
  const problem = reasonFor(failure, method);
  if (transport.connection.lost || timeLeft(deadline) === 0 || isAboutCaller(problem)) return problem;
  return {
    ...problem,
    hint: problem.hint ?? `if the server speaks only the other protocol, set "protocol: ${otherEra}"`,
  };
}

/** Agrees on a protocol with the server, or throws a FatalError. */
async function negotiate(protocol: Protocol, handshake: Handshake): Promise<McpClient> {
  const { transport, deadline } = handshake;
  const first = await (protocol === MODERN ? modern(handshake) : legacy(handshake, protocol));
  if (!("kind" in first)) return first;
  if (protocol === MODERN) throw unavailable(withEraHint(first, "server/discover", "legacy", handshake));
  if (protocol !== "auto") throw unavailable(withEraHint(first, "initialize", MODERN, handshake));
  const problem = reasonFor(first, "initialize");
  if (transport.connection.lost || timeLeft(deadline) === 0 || deadline.signal?.aborted) throw unavailable(problem);
  if (asksToWait(httpErrorIn(problem))) throw unavailable(problem);
  const second = await modern(handshake);
  if (!("kind" in second)) return second;
  const later = reasonFor(second, "server/discover");
  if (first.kind === "error" && first.code === UNSUPPORTED_VERSION) throw unavailable(later);
  if (later.message === problem.message) throw unavailable(problem);
  if (isAboutCaller(later) && !isAboutCaller(problem)) throw unavailable(later);
  throw unavailable({ ...problem, facts: [...(problem.facts ?? []), ["with 2026-07-28", later.message]] });
}

type LoadLogins = () => Promise<Logins>;

async function createTransport(
  settings: ServerSettings,
  options: ConnectOptions,
  deadline: Deadline,
  logins: LoadLogins,
): Promise<ServerTransport> {
  if (settings.url === undefined) return new StdioTransport(settings, options);
  const login = settings.auth && (await logins()).for(settings.auth, settings, options);
  return (await import("./http/create.ts")).createHttpTransport(settings, options, deadline, login);
}

function whereabouts({ command, args, url }: ServerSettings): [string, string][] {
  const facts: [string, string][] = command === undefined ? [] : [["command", quoteCommand([command, ...args])]];
  return url === undefined ? facts : [...facts, ["url", url]];
}

function startFailure(error: unknown, settings: ServerSettings, connection: Connection, exitCode?: number): FatalError {
  if (!(error instanceof FatalError)) return asFatal(error);
  const problem = error.problems[0] as Problem;
  if (isFailedLogin(problem))
    return unavailable({ ...problem, facts: [["url", settings.url ?? ""], ...(problem.facts ?? [])] });
  const started = settings.command !== undefined && !isAboutCaller(problem);
  const ended = started && problem.message === connection.lost?.message;
  return unavailable({
    hint: ended ? "run the command by hand to see whether it starts an MCP server" : undefined,
    ...problem,
    exitCode,
    message: `cannot ${started ? "start" : "connect to"} the server: ${problem.message.replace(/^the server /, "it ")}`,
    facts: [...whereabouts(settings), ...(problem.facts ?? [])],
    stderr: connection.stderr(),
  });
}

/** Starts or reaches a server, agrees on a protocol and lists its tools. A failure is a FatalError, and leaves no process. */
export async function connect(settings: ServerSettings, options: ConnectOptions, logins: LoadLogins): Promise<Session> {
  let deadline = deadlineOf(options);
  const transport = await createTransport(settings, options, deadline, logins);
  try {
    await transport.start();
    // A login has its own timeout, and the server is not to blame for the time that it took.
    if (settings.auth) deadline = deadlineOf(options);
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
    const ending = transport.child?.hasExited ? await transport.child.ended : undefined;
    const failure = startFailure(error, settings, transport.connection, ending?.code);
    await transport.shutDown({ neverRan: true });
    throw failure;
  }
}

/** `connect` for one run, whose sessions share their logins. The code for those loads with the first. */
export function connector(secrets: Secrets): (settings: ServerSettings, options: ConnectOptions) => Promise<Session> {
  const logins = lazy(async () => new (await import("./auth/logins.ts")).Logins(secrets));
  return (settings, options) => connect(settings, options, logins);
}
