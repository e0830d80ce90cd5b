import { formatDuration } from "../../base/duration.ts";
import { unavailable } from "../../base/fatal.ts";
import type { Problem, ProblemError } from "../../base/problem.ts";
import { listens } from "../../base/system/port.ts";
import type { Child } from "../../base/system/process/child.ts";
import { type Deadline, deadlineOf, LONGEST_TIMER_MS, timeLeft, within } from "../../base/system/wait.ts";
import { CANCELLED } from "../failure.ts";
import { isFailedLogin } from "../http-error.ts";
import type { ConnectOptions } from "../session.ts";
import type { RequestId } from "../transport/connection.ts";
import { ServerTransport } from "../transport/transport.ts";
import type { Endpoint } from "./endpoint.ts";

/** A dying server's sockets break just before its exit is known, so we wait to report its exit code instead. */
const EXIT_WAIT_MS = 250;

interface HttpServer {
  readonly endpoint: Endpoint;
  /** The server's process, where we started it. */
  readonly child: Child | undefined;
  /** For the start. */
  readonly deadline: Deadline;
}

/** What the two HTTP transports share: an endpoint, and perhaps a process of ours behind it. */
export abstract class HttpTransport extends ServerTransport {
  readonly endpoint: Endpoint;
  readonly #server: HttpServer;
  #pings = 0;

  constructor(server: HttpServer, options: ConnectOptions) {
    super(options);
    this.endpoint = server.endpoint;
    this.#server = server;
    if (server.child) this.supervise(server.child);
  }

  protected override async open(): Promise<void> {
    const { endpoint, child, deadline } = this.#server;
    const problem =
      (child && (await untilListening(endpoint.url, child, deadline))) ??
      (await this.#logIn(deadline.signal)) ??
      (await this.openStream(endpoint.login ? deadlineOf(deadline) : deadline));
    if (problem) throw unavailable(this.connection.lost ?? problem);
  }

  override prepare(signal: AbortSignal | undefined): Promise<unknown> | undefined {
    return this.connection.lost ? undefined : this.#logIn(signal);
  }

  /** Waits for a token, unless one is at hand. Resolves to the problem if none comes. A login has its own timeout. */
  #logIn(signal: AbortSignal | undefined): Promise<Problem | undefined> | undefined {
    const token = this.endpoint.login?.current();
    if (!(token instanceof Promise)) return undefined;
    const outcome = token.then(
      () => undefined,
      ({ problem }: ProblemError) => {
        this.connection.lose(problem);
        return problem;
      },
    );
    return within(LONGEST_TIMER_MS, outcome, signal).then((came) => (came ? outcome : CANCELLED));
  }

  /** Opens whatever must be open before the first message. Resolves to the problem if that fails. */
  protected async openStream(_deadline: Deadline): Promise<Problem | undefined> {
    return undefined;
  }

  /**
   * Whether a 404 with this body means that the session is gone. A server may also hide one tool behind that status,
   * and then still takes a ping.
   */
  protected async hasForgottenSession(body: string, post: (text: string) => Promise<Response>): Promise<boolean> {
    if (/session/i.test(body)) return true;
    const { connection } = this;
    const id = `refrain-ping-${++this.#pings}`;
    const ping = JSON.stringify({ jsonrpc: "2.0", id, method: "ping" });
    // Only the ping's HTTP status matters, so its answer is dropped if it comes on a stream.
    connection.expect(id, "ping");
    connection.abandon(id, false);
    connection.trace?.("sent", ping);
    const response = await post(ping).catch(() => undefined);
    await response?.body?.cancel();
    return !response?.ok;
  }

  /** `Connection.fail`, unless the server's process turns out to have ended. */
  protected fail(problem: Problem, id?: RequestId): void {
    if (isFailedLogin(problem)) this.connection.lose(problem);
    this.#unlessEnded(() => this.connection.fail(problem, id));
  }

  /** `Connection.lose`, unless the server's process turns out to have ended. */
  protected lose(problem: Problem): void {
    this.#unlessEnded(() => this.connection.lose(problem));
  }

  #unlessEnded(report: () => void): void {
    const { child } = this.#server;
    if (child) void within(EXIT_WAIT_MS, child.ended).then((ended) => ended || report());
    else report();
  }
}

const POLL_MS = 10;

/** Waits for a server that we started to take connections. Resolves to the problem if it never does. */
async function untilListening(url: URL, child: Child, deadline: Deadline): Promise<Problem | undefined> {
  while (timeLeft(deadline) > 0) {
    if (await listens(url, timeLeft(deadline), deadline.signal)) return undefined;
    if (await within(POLL_MS, child.ended)) return { message: `the server ${(await child.ended).how}` };
    if (deadline.signal?.aborted) return CANCELLED;
  }
  return {
    message: `the server did not listen on ${url.host} within ${formatDuration(deadline.timeoutMs)}`,
    hint: "check that the command and the url name the same port; <<port>> gives a free one",
  };
}
