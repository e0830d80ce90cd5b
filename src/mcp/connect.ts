import { asFatal, FatalError, unavailable } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import { Child, type ChildOptions } from "../system/process.ts";
import { quoteCommand } from "../system/shell.ts";
import { Link } from "./link.ts";
import { LiveSession } from "./live-session.ts";
import { negotiate } from "./negotiate.ts";
import { Turns } from "./questions.ts";
import type { ConnectOptions, ServerSettings, Session } from "./session.ts";
import { stdioWire } from "./stdio-wire.ts";
import { deadlineOf, type MakeWire } from "./wire.ts";

const CLOSED: Problem = { message: "the session was closed" };

/** A link to the server, and the process behind it where we started one. */
function reach(settings: ServerSettings, options: ConnectOptions, makeWire: MakeWire): { link: Link; child?: Child } {
  const { command = "", args, cwd, env } = settings;
  let child: Child | undefined;
  const start = (onOutput?: ChildOptions["onOutput"]): Child => {
    child = new Child([command, ...args], { cwd, env, onOutput });
    return child;
  };
  const link = new Link((receiver) => makeWire(receiver, start), options);
  return { link, child };
}

function watch(child: Child, link: Link): void {
  link.stderr = () => child.stderr;
  void child.ended.then(({ how }) => {
    const unfinished = link.wire.unfinished?.();
    const problem: Problem = {
      message: `the server ${how}`,
      facts: unfinished ? [["last output", unfinished]] : undefined,
    };
    link.lose(problem);
    link.fail(problem);
  });
}

function whereabouts({ command, args, url }: ServerSettings): [string, string][] {
  const facts: [string, string][] = command === undefined ? [] : [["command", quoteCommand([command, ...args])]];
  return url === undefined ? facts : [...facts, ["url", url]];
}

function startFailure(error: unknown, settings: ServerSettings, link: Link): FatalError {
  if (!(error instanceof FatalError)) return asFatal(error);
  const problem = error.problems[0] as Problem;
  const started = settings.command !== undefined;
  const ended = started && problem.message === link.lost?.message;
  return unavailable({
    hint: ended ? "run the command by hand to see whether it starts an MCP server" : undefined,
    ...problem,
    message: `cannot ${started ? "start" : "connect to"} the server: ${problem.message.replace(/^the server /, "it ")}`,
    facts: [...whereabouts(settings), ...(problem.facts ?? [])],
    stderr: link.stderr(),
  });
}

/** Starts or reaches a server, agrees on a protocol and lists its tools. A failure is a FatalError, and leaves no process. */
export async function connect(settings: ServerSettings, options: ConnectOptions): Promise<Session> {
  const deadline = deadlineOf(options);
  const web = settings.url === undefined ? undefined : await import("./http/web-wire.ts");
  const { link, child } = reach(settings, options, web ? await web.prepareWeb(settings, deadline) : stdioWire);
  if (child) watch(child, link);
  const close = async (): Promise<void> => {
    link.lose(CLOSED);
    link.fail(CLOSED);
    await link.wire.close();
    await child?.stop();
  };
  try {
    const unreachable = await link.wire.open?.(deadline);
    if (unreachable) throw unavailable(link.lost ?? unreachable);
    const turns = new Turns();
    const { elicitation } = options;
    const peer = await negotiate(settings.protocol, { link, deadline, elicitation, elicit: turns.elicit });
    const session = new LiveSession(link, peer, turns, close);
    const unlisted = await session.refreshTools(options);
    if (unlisted) throw unavailable(unlisted);
    return session;
  } catch (error) {
    const failure = startFailure(error, settings, link);
    await close();
    throw failure;
  }
}
