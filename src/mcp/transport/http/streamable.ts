import { member, tryParseJson } from "../../../model/json.ts";
import { pause, within } from "../../../system/wait.ts";
import type { RequestId } from "../connection.ts";
import type { HttpHeaders, OutgoingMessage } from "../transport.ts";
import { EVENT_STREAM, JSON_TYPE, mediaType, type Position, readEvents, readText } from "./body.ts";
import { type Fetch, HttpError } from "./endpoint.ts";
import { HttpTransport } from "./http-transport.ts";
import { expired, isRefusal, networkProblem, statusProblem, withoutResponse } from "./problems.ts";

const POSTED = { "content-type": JSON_TYPE, accept: `${JSON_TYPE}, ${EVENT_STREAM}` };
/** The pause before a broken stream is resumed, unless the server names one. */
const RETRY_MS = 250;
/** How long we wait for HTTP requests that a run can do without. */
const WAIT_MS = { notifications: 100, listen: 100, endSession: 1000 } as const;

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

  protected async write(body: string, { id, method }: OutgoingMessage, headers?: HttpHeaders): Promise<void> {
    const post = (signal: AbortSignal): Promise<Response> =>
      this.#fetch({ method: "POST", headers: { ...POSTED, ...headers }, body, signal });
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
    if (this.#session["mcp-session-id"] === undefined) return;
    const ended = this.#fetch({ method: "DELETE", signal: AbortSignal.timeout(WAIT_MS.endSession) });
    await ended.then((response) => response.body?.cancel()).catch(() => {});
  }

  #fetch(request: Fetch): Promise<Response> {
    return this.endpoint.fetch({ ...request, headers: { ...this.#session, ...request.headers } });
  }

  /** Runs an HTTP request that `release` and `disconnect` can abort, and turns its network errors into faults. */
  async #whileOpen(key: RequestId | symbol, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const controller = new AbortController();
    this.#open.set(key, controller);
    try {
      await work(controller.signal);
    } catch (error) {
      if (controller.signal.aborted || typeof key === "symbol") return;
      const problem = networkProblem(error, this.endpoint.url);
      if (isRefusal(error)) this.lose(problem);
      this.fail(problem, key);
    } finally {
      this.#open.delete(key);
    }
  }

  /** For a notification or a response of ours. Nothing waits on it, so a refusal is only a warning. */
  async #postOneWay(posted: Promise<Response>, what: string): Promise<void> {
    const response = await posted;
    if (response.ok) return response.body?.cancel();
    const { message, facts } = statusProblem(response, await readText(response));
    this.connection.warn({ message: `${message} to ${what}`, facts });
  }

  async #postRequest(
    id: RequestId,
    post: (signal: AbortSignal) => Promise<Response>,
    signal: AbortSignal,
  ): Promise<void> {
    const response = await post(signal);
    if (!response.ok) return this.#refused(id, response, await readText(response));
    const sessionId = response.headers.get("mcp-session-id");
    if (sessionId) this.#session["mcp-session-id"] ??= sessionId;
    if (mediaType(response) === EVENT_STREAM) {
      await this.#follow(response, signal, id);
      if (this.connection.isWaiting(id)) this.fail(withoutResponse(response, ""), id);
    } else {
      const body = await readText(response);
      if (body !== "" && mediaType(response) === JSON_TYPE) this.connection.receive(body, id);
      if (this.connection.isWaiting(id)) this.fail(withoutResponse(response, body), id);
    }
  }

  #refused(id: RequestId, response: Response, body: string): void {
    const { status } = response;
    const message = tryParseJson(body);
    const isOurs = member(message, "id") === id && member(message, "error") !== undefined;
    // The protocol says 404 for a session that is gone, but many servers say 400.
    const forgotten = status === 404 || (status === 400 && !isOurs && /session/i.test(body));
    if (forgotten && this.#session["mcp-session-id"] !== undefined) {
      const gone = expired(response, body);
      this.lose(gone);
      this.fail(gone, id);
    } else if (isOurs && (status === 400 || status === 404)) {
      this.connection.receive(body, id);
    } else {
      this.fail(statusProblem(response, body), id);
    }
  }

  /** Reads a stream, and resumes it after a break if the server has numbered its events. */
  async #follow(first: Response, signal: AbortSignal, id?: RequestId): Promise<void> {
    const position: Position = {};
    const onEvent = (type: string, data: string): unknown => type === "message" && this.connection.receive(data, id);
    for (let response = first; response.ok && mediaType(response) === EVENT_STREAM; ) {
      const before = position.lastEventId;
      let broken: unknown;
      await readEvents(response, onEvent, position).catch((error) => {
        broken = error;
      });
      const { lastEventId, retryMs = RETRY_MS } = position;
      const wanted = id === undefined || this.connection.isWaiting(id);
      const stuck = broken !== undefined && (lastEventId === before || broken instanceof HttpError);
      if (!wanted || stuck || lastEventId === undefined) {
        if (broken) throw broken;
        return;
      }
      await pause(retryMs, signal);
      const headers = { accept: EVENT_STREAM, "last-event-id": lastEventId };
      response = await this.#fetch({ method: "GET", headers, signal }).catch((error) => {
        throw broken ?? error;
      });
    }
  }

  /** Opens the stream for the server's messages that belong to no request of ours. A server need not offer one. */
  async #listen(): Promise<void> {
    const { promise: opened, resolve } = Promise.withResolvers<void>();
    void this.#whileOpen(Symbol(), async (signal) => {
      const response = await this.#fetch({ method: "GET", headers: { accept: EVENT_STREAM }, signal }).finally(resolve);
      await this.#follow(response, signal);
      if (!response.bodyUsed) await response.body?.cancel();
    });
    await within(WAIT_MS.listen, opened);
  }
}
