import { formatDuration } from "../../model/duration.ts";
import { unavailable } from "../../model/fatal.ts";
import type { Problem } from "../../model/problem.ts";
import type { Child } from "../../system/process.ts";
import { within } from "../../system/wait.ts";
import { CANCELLED } from "../answer.ts";
import type { ServerSettings } from "../session.ts";
import { type Deadline, type MakeWire, type Receiver, timeLeft, type Wire } from "../wire.ts";
import { Endpoint } from "./endpoint.ts";
import { SseWire } from "./sse-wire.ts";
import { StreamableWire } from "./streamable-wire.ts";

const POLL_MS = 10;
/** A dying server's connections break just before its exit is known, and the exit code says more. */
const EXIT_WAIT_MS = 250;

async function listens({ hostname, port, protocol }: URL, deadline: Deadline): Promise<boolean> {
  const probe = Bun.connect({
    hostname: hostname.replace(/^\[|\]$/g, ""),
    port: Number(port || (protocol === "https:" ? 443 : 80)),
    socket: { data() {}, open: (socket) => void socket.end() },
  }).then(Boolean, () => false);
  return (await within(timeLeft(deadline), probe, deadline.signal)) && probe;
}

async function untilListening(url: URL, child: Child, deadline: Deadline): Promise<Problem | undefined> {
  while (timeLeft(deadline) > 0) {
    if (await listens(url, deadline)) return undefined;
    if (await within(POLL_MS, child.ended)) return { message: `the server ${(await child.ended).how}` };
    if (deadline.signal?.aborted) return CANCELLED;
  }
  return {
    message: `the server did not listen on ${url.host} within ${formatDuration(deadline.timeoutMs)}`,
    hint: "check that the command and the url name the same port; <<port>> gives a free one",
  };
}

/** Holds a broken connection's failure back until it is known whether the process has ended. */
function preferringExit(receiver: Receiver, child: Child): Receiver {
  const unlessEnded = async (report: () => void): Promise<void> => {
    if (!(await within(EXIT_WAIT_MS, child.ended))) report();
  };
  return {
    receive: (text, origin) => receiver.receive(text, origin),
    isWaiting: (id) => receiver.isWaiting(id),
    warn: (problem) => receiver.warn(problem),
    lose: (problem) => void unlessEnded(() => receiver.lose(problem)),
    fail: (problem, id) => void unlessEnded(() => receiver.fail(problem, id)),
  };
}

/** Checks the settings, and gives the maker of a wire to their URL. With a command, that is started and waited for. */
export async function prepareWeb(settings: ServerSettings, deadline: Deadline): Promise<MakeWire> {
  const endpoint = new Endpoint(settings);
  const Transport = settings.transport === "sse" ? SseWire : StreamableWire;
  if (settings.command === undefined) return (receiver) => new Transport(receiver, endpoint);
  // Whatever listens there already would be tested in place of the command.
  if (await listens(endpoint.url, deadline)) {
    throw unavailable({
      message: `cannot start the server: something else already listens on ${endpoint.url.host}`,
      hint: "stop that, or write <<port>> in the command and the url to get a free port",
    });
  }
  return (receiver, start) => {
    const child = start();
    const wire: Wire = new Transport(preferringExit(receiver, child), endpoint);
    const open = wire.open?.bind(wire);
    wire.open = async (limit) => (await untilListening(endpoint.url, child, limit)) ?? open?.(limit);
    return wire;
  };
}
