import type { McpSubscription, SubscriptionFilter } from "@modelcontextprotocol/client";
import type { JsonObject } from "../../model/json.ts";
import { within } from "../../system/wait.ts";
import { declares } from "../audit/capabilities.ts";
import { type Deadline, timeLeft } from "../deadline.ts";
import { fault, reasonFor } from "../failure.ts";
import type { McpResponse, ServerInfo } from "../session.ts";
import { type Connection, LISTEN } from "../transport/connection.ts";
import type { Handshake } from "./client.ts";
import type { ExactClient } from "./exact-client.ts";
import type { SdkRequester } from "./sdk-request.ts";

/** How long a start waits to hear that lists are watched. A server that never says so can still be tested. */
const ACKNOWLEDGE_MS = 2000;
const LISTS_ENDED = "the server ended the subscription to changes of its lists";
const SUBSCRIBED: McpResponse = { kind: "result", result: {} };

/** Opens the streams on which a server of protocol 2026-07-28 tells of changes. It tells of none unless asked. */
export class Listener {
  readonly #byUri = new Map<string, McpSubscription>();

  constructor(
    private readonly sdk: ExactClient,
    private readonly requester: SdkRequester,
    private readonly connection: Connection,
  ) {}

  /** The tools always matter. The other lists matter only to steps that read notifications. */
  async watchLists(info: ServerInfo, { host, deadline }: Handshake): Promise<void> {
    const { connection } = this;
    const lists = host.uses.notifications ? ["tools", "prompts", "resources"] : ["tools"];
    const changing = lists.filter((list) => declares(info, `${list}.listChanged`));
    if (changing.length === 0) return;
    const filter = Object.fromEntries(changing.map((list) => [`${list}ListChanged`, true]));
    const listening = this.#listen(filter, {}, deadline).then((opened) => {
      const hint = "it declares listChanged, so it must serve this request";
      if (!("kind" in opened)) this.#whenServerEnds(opened, () => connection.warn({ message: LISTS_ENDED }));
      else if (!connection.lost && !deadline.signal?.aborted) connection.warn({ ...reasonFor(opened, LISTEN), hint });
    });
    if (await within(Math.min(ACKNOWLEDGE_MS, timeLeft(deadline)), listening, deadline.signal)) return;
    if (!deadline.signal?.aborted)
      connection.warn({ message: `the server declares listChanged, but has not acknowledged ${LISTEN}` });
  }

  /** A second stream for one URI would bring each of its updates twice. */
  async subscribe(uri: string, params: JsonObject, deadline: Deadline): Promise<McpResponse> {
    if (this.#byUri.has(uri)) return SUBSCRIBED;
    const opened = await this.#listen({ resourceSubscriptions: [uri] }, params, deadline);
    if ("kind" in opened) return opened;
    if (!opened.honoredFilter.resourceSubscriptions?.includes(uri)) {
      await opened.close();
      const facts = [["acknowledged", JSON.stringify(opened.honoredFilter)]] as const;
      return fault({ message: `the server did not agree to send updates of ${uri}`, facts });
    }
    this.#byUri.set(uri, opened);
    void opened.closed.then(() => this.#byUri.get(uri) === opened && this.#byUri.delete(uri));
    this.#whenServerEnds(opened, () => this.connection.onSubscriptionEnd?.(uri));
    return SUBSCRIBED;
  }

  async unsubscribe(uri: string): Promise<void> {
    const stream = this.#byUri.get(uri);
    this.#byUri.delete(uri);
    await stream?.close();
  }

  /** The streams of a server that is lost end too, which says nothing new. */
  #whenServerEnds(stream: McpSubscription, tell: () => void): void {
    void stream.closed.then((cause) => cause !== "local" && !this.connection.lost && tell());
  }

  async #listen(
    filter: SubscriptionFilter,
    params: JsonObject,
    deadline: Deadline,
  ): Promise<McpSubscription | Exclude<McpResponse, { kind: "result" }>> {
    const { sdk } = this;
    let stream: McpSubscription | undefined;
    const failure = await this.requester.connect(LISTEN, deadline, async (limits) => {
      stream = await sdk.withMeta(params, () => sdk.listen(filter, limits));
    });
    return failure ?? (stream as McpSubscription);
  }
}
