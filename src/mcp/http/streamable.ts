import { member, tryParseJson } from "../../base/json.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { countRequest } from "../../base/system/request-cap.ts";
import { pause, within } from "../../base/system/wait.ts";
import { MODERN } from "../protocol.ts";
import type { RequestId } from "../transport/connection.ts";
import type { HttpHeaders, OutgoingMessage } from "../transport/transport.ts";
import type { Fetch } from "./endpoint.ts";
import { HttpTransport } from "./http-transport.ts";
import {
  EVENT_STREAM,
  expired,
  httpErrorFrom,
  isUnreachable,
  JSON_TYPE,
  mediaType,
  networkProblem,
  type Position,
  readEvents,
  readText,
  statusProblem,
  withoutResponse,
} from "./responses.ts";

const POSTED = { "content-type": JSON_TYPE, accept: `${JSON_TYPE}, ${EVENT_STREAM}` };
/** The pause before a broken stream is resumed, unless the server names one. */
const RETRY_MS = 250;
/** A stream of the server's own is opened again no sooner than this, and given up after this many failures in a row. */
const REOPEN = { leastMs: 10, mostFailures: 3 } as const;
const SESSION_IN_MODERN: Problem = {
  message: `the server breaks protocol ${MODERN}, which has no sessions: it gives or wants the header Mcp-Session-Id`,
  hint: "each request must stand alone; hosts send no session header in this revision",
};
/** How long we wait for HTTP requests that a run can do without. */
const WAIT_MS = { notifications: 100, listen: 100, endSession: 1000 } as const;

/** The kinds of breach that this transport tells the audit of. */
export const HTTP_BREACHES = { sessionId: "session id", notification: "not 202" } as const;

/** The Streamable HTTP transport, in both eras. A request is never posted twice, even if its response breaks off. */
export class StreamableHttpTransport extends HttpTransport {
  override readonly hasPerRequestStream = true;
  /** The headers that tie a request to its session. */
  readonly #session: { "mcp-session-id"?: string; "mcp-protocol-version"?: string } = {};
  /** The HTTP requests under way, by the id of the MCP request that each carries, if it carries one. */
  readonly #open = new Map<RequestId | symbol, AbortController>();
  readonly #notifications = new Set<Promise<void>>();

  override setProtocolVersion(version: string): void {
    super.setProtocolVersion(version);
    this.#session["mcp-protocol-version"] = version;
  }

  /** Posts within the session, and leaves the response to the caller. */
  post(body: string, signal: AbortSignal, headers?: HttpHeaders): Promise<Response> {
    return this.#fetch({ method: "POST", headers: { ...POSTED, ...headers }, body, signal });
  }

  protected async write(body: string, { id, method }: OutgoingMessage, headers?: HttpHeaders): Promise<void> {
    const post = (signal: AbortSignal): Promise<Response> => this.post(body, signal, headers);
    if (id !== undefined && method !== undefined)
      return this.#whileOpen(id, (signal) => this.#postRequest(id, post, signal));
    const posted = this.#whileOpen(Symbol(), (signal) => this.#postOneWay(post(signal), method ?? "a reply"));
    this.#notifications.add(posted);
    await posted;
    this.#notifications.delete(posted);
    if (method === "notifications/initialized") await this.#listen();
  }

  protected override release(id: RequestId): void {
    this.#open.get(id)?.abort();
  }

  protected override async disconnect(): Promise<void> {
    await within(WAIT_MS.notifications, Promise.all(this.#notifications));
    for (const controller of this.#open.values()) controller.abort();
    if (!this.hasSession) return;
    const ended = this.#fetch({ method: "DELETE", signal: AbortSignal.timeout(WAIT_MS.endSession) });
    await ended.then((response) => response.body?.cancel()).catch(() => {});
  }

  /** Protocol 2026-07-28 only posts. It has no session, and resumes no stream. */
  get #isModern(): boolean {
    return this.connection.revision === MODERN;
  }

  get hasSession(): boolean {
    return this.#session["mcp-session-id"] !== undefined && !this.#isModern;
  }

  #fetch(request: Fetch): Promise<Response> {
    if (this.#isModern) return this.endpoint.fetch(request);
    return this.endpoint.fetch({ ...request, headers: { ...this.#session, ...request.headers } });
  }

  #getStream({ lastEventId }: Position, signal: AbortSignal): Promise<Response> {
    const headers = { accept: EVENT_STREAM, ...(lastEventId !== undefined && { "last-event-id": lastEventId }) };
    return this.#fetch({ method: "GET", headers, signal });
  }

  #receiveEvents(response: Response, position: Position, id?: RequestId): Promise<void> {
    return readEvents(response, (type, data) => type === "message" && this.connection.receive(data, id), position);
  }

  #beginSession(id: string): void {
    this.#session["mcp-session-id"] = id;
    const rule = "it must hold only visible ASCII characters, and no space";
    if (/[^!-~]/.test(id))
      this.connection.audit.found("the header Mcp-Session-Id", { kind: HTTP_BREACHES.sessionId, rule });
  }

  #warnOfSession(id: RequestId): void {
    const method = this.connection.requestOf(id)?.method;
    const { message: kind } = SESSION_IN_MODERN;
    this.connection.warn({ ...SESSION_IN_MODERN, message: method ? `${kind} at ${method}` : kind }, kind);
  }

  /** Runs an HTTP request that `release` and `disconnect` can abort, and turns its network errors into faults. */
  async #whileOpen(key: RequestId | symbol, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    using _counted = countRequest(this.connection.warn);
    const controller = new AbortController();
    this.#open.set(key, controller);
    try {
      await work(controller.signal);
    } catch (error) {
      if (controller.signal.aborted || typeof key === "symbol") return;
      const problem = networkProblem(error, this.endpoint.url);
      if (isUnreachable(error)) this.lose(problem);
      this.fail(problem, key);
    } finally {
      this.#open.delete(key);
    }
  }

  /** Posts a notification or a response of ours. Nothing waits on it, so an HTTP error is only a warning. */
  async #postOneWay(posted: Promise<Response>, what: string): Promise<void> {
    const response = await posted;
    if (response.ok) {
      const rule = `its status must be 202, not ${response.status}`;
      if (response.status !== 202)
        this.connection.audit.found(`the HTTP response to ${what}`, { kind: HTTP_BREACHES.notification, rule });
      return response.body?.cancel();
    }
    const { message, facts } = statusProblem(response, await readText(response));
    this.connection.warn({ message: `${message} to ${what}`, facts });
  }

  async #postRequest(
    id: RequestId,
    post: (signal: AbortSignal) => Promise<Response>,
    signal: AbortSignal,
  ): Promise<void> {
    const response = await post(signal);
    if (!response.ok) return this.#failedStatus(id, response, await readText(response), signal);
    const sessionId = response.headers.get("mcp-session-id");
    if (sessionId && this.#isModern) this.#warnOfSession(id);
    else if (sessionId && !this.hasSession) this.#beginSession(sessionId);
    const type = mediaType(response);
    if (type === EVENT_STREAM) {
      await this.#follow(response, signal, id);
      if (this.connection.isWaiting(id)) this.fail(withoutResponse(response, ""), id);
    } else {
      const body = await readText(response);
      if (body !== "" && type === JSON_TYPE) this.connection.receive(body, id);
      if (this.connection.isWaiting(id)) this.fail(withoutResponse(response, body), id);
    }
  }

  async #failedStatus(id: RequestId, response: Response, body: string, signal: AbortSignal): Promise<void> {
    const { status } = response;
    const message = tryParseJson(body);
    const isOurs = member(message, "id") === id && member(message, "error") !== undefined;
    // The protocol says 404 for a session that is gone, but many servers say 400.
    const mayBeForgotten = this.hasSession && (status === 404 || (status === 400 && !isOurs && /session/i.test(body)));
    const post = (text: string): Promise<Response> => this.post(text, signal);
    if (this.#isModern && status === 400 && /session.id/i.test(body) && this.connection.audit.hasStarted)
      this.#warnOfSession(id);
    if (mayBeForgotten && (await this.hasForgottenSession(body, post))) {
      if (signal.aborted) return;
      const gone = expired(response, body);
      this.lose(gone);
      this.fail(gone, id);
    } else if (isOurs && (status === 400 || status === 404)) {
      this.connection.receive(body, id, httpErrorFrom(response, body));
    } else {
      this.fail(statusProblem(response, body), id);
    }
  }

  /** Reads a request's stream, and resumes it after a break if the server has numbered its events. */
  async #follow(first: Response, signal: AbortSignal, id: RequestId): Promise<void> {
    const position: Position = {};
    for (let response = first; response.ok && mediaType(response) === EVENT_STREAM; ) {
      const before = position.lastEventId;
      let broken: unknown;
      await this.#receiveEvents(response, position, id).catch((error) => {
        broken = error;
      });
      const { lastEventId, retryMs = RETRY_MS } = position;
      const wanted = this.connection.isWaiting(id) && !this.#isModern;
      const stuck = broken !== undefined && (lastEventId === before || broken instanceof ProblemError);
      if (!wanted || stuck || lastEventId === undefined) {
        if (broken) throw broken;
        return;
      }
      await pause(retryMs, signal);
      response = await this.#getStream(position, signal).catch((error) => {
        throw broken ?? error;
      });
    }
  }

  /** Opens the stream for the server's messages that belong to no request of ours. A server need not offer one. */
  async #listen(): Promise<void> {
    const { promise: opened, resolve } = Promise.withResolvers<void>();
    void this.#whileOpen(Symbol(), (signal) => this.#keepListening(signal, resolve)).then(() => {
      if (!this.connection.lost) this.connection.onSubscriptionEnd?.();
    });
    await within(WAIT_MS.listen, opened);
  }

  /** A server may close that stream at any time, and expects to be asked for it again. */
  async #keepListening(signal: AbortSignal, onOpen: () => void): Promise<void> {
    const position: Position = {};
    for (let failures = 0; failures < REOPEN.mostFailures && !signal.aborted && !this.connection.lost; failures++) {
      try {
        const response = await this.#getStream(position, signal).finally(onOpen);
        if (!response.ok || mediaType(response) !== EVENT_STREAM) return await response.body?.cancel();
        failures = 0;
        await this.#receiveEvents(response, position);
      } catch (error) {
        if (error instanceof ProblemError) return;
      }
      await pause(Math.max(position.retryMs ?? RETRY_MS, REOPEN.leastMs), signal);
    }
  }
}
