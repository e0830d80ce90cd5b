import { type Problem, ProblemError } from "../../base/problem.ts";
import { countRequest } from "../../base/system/request-cap.ts";
import { type Deadline, timeLeft, within } from "../../base/system/wait.ts";
import { CANCELLED, timedOut } from "../failure.ts";
import { asksToWait, httpErrorIn } from "../http-error.ts";
import type { OutgoingMessage } from "../transport/transport.ts";
import { HttpTransport } from "./http-transport.ts";
import {
  EVENT_STREAM,
  expired,
  JSON_TYPE,
  mediaType,
  networkProblem,
  readEvents,
  readText,
  statusProblem,
} from "./responses.ts";

const WRONG_TRANSPORT = 'check the path of the URL, which often ends in /sse; a newer server needs no "transport: sse"';

/** The older HTTP transport: every response comes on one event stream, which first names the address to post to. */
export class SseTransport extends HttpTransport {
  readonly #closing = new AbortController();
  #postTo?: URL;

  protected override async openStream(deadline: Deadline): Promise<Problem | undefined> {
    const { promise: opened, resolve } = Promise.withResolvers<Problem | undefined>();
    void this.#listen(() => resolve(undefined))
      .catch((error) => networkProblem(error, this.endpoint.url))
      .then((problem) => {
        this.lose(problem);
        this.fail(problem);
        resolve(problem);
      });
    if (await within(timeLeft(deadline), opened, deadline.signal)) return opened;
    if (deadline.signal?.aborted) return CANCELLED;
    return { ...timedOut("with an endpoint event", deadline.timeoutMs), hint: WRONG_TRANSPORT };
  }

  protected async write(body: string, { id, method }: OutgoingMessage): Promise<void> {
    const problem = await this.#post(body).catch((error) => networkProblem(error, this.endpoint.url));
    if (problem && id !== undefined && method !== undefined) this.fail(problem, id);
  }

  protected override async disconnect(): Promise<void> {
    this.#closing.abort();
  }

  async #post(body: string): Promise<Problem | undefined> {
    using _counted = countRequest(this.connection.warn);
    const headers = { "content-type": JSON_TYPE };
    const post = (text: string): Promise<Response> =>
      this.endpoint.fetch({ method: "POST", headers, body: text, signal: this.#closing.signal }, this.#postTo);
    const response = await post(body);
    const text = await readText(response);
    if (response.ok) return undefined;
    if (response.status !== 404 || !(await this.hasForgottenSession(text, post))) return statusProblem(response, text);
    const gone = expired(response, text);
    this.lose(gone);
    return gone;
  }

  /** Resolves to the reason why the stream ended. */
  async #listen(onOpen: () => void): Promise<Problem> {
    using _counted = countRequest(this.connection.warn);
    const { signal } = this.#closing;
    const response = await this.endpoint.fetch({ method: "GET", headers: { accept: EVENT_STREAM }, signal });
    if (!response.ok || mediaType(response) !== EVENT_STREAM) {
      const problem = statusProblem(response, await readText(response));
      if (response.status === 401 || response.status === 403 || asksToWait(httpErrorIn(problem))) return problem;
      return { ...problem, message: `${problem.message}, and no event stream`, hint: WRONG_TRANSPORT };
    }
    await readEvents(response, (type, data) => {
      if (type === "message") this.connection.receive(data);
      if (type !== "endpoint") return;
      this.#postTo = this.#sameOrigin(data);
      onOpen();
    });
    return { message: "the server ended its event stream" };
  }

  #sameOrigin(address: string): URL {
    const url = new URL(address, this.endpoint.url);
    if (url.origin === this.endpoint.url.origin) return url;
    throw new ProblemError({ message: `the server wants messages at ${url}, which is another origin and gets none` });
  }
}
