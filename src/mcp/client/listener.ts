import type { McpSubscription, SubscriptionFilter } from "@modelcontextprotocol/client";
import type { JsonObject } from "../../base/json.ts";
import { type Deadline, timeLeft, within } from "../../base/system/wait.ts";
import { declares } from "../audit/messages.ts";
import { type FailedResponse, fault, reasonFor } from "../failure.ts";
import { LISTEN } from "../protocol.ts";
import type { McpResponse, ServerInfo } from "../session.ts";
import type { Connection } from "../transport/connection.ts";
import type { Handshake } from "./client.ts";
import type { SdkLimits, SdkRequester } from "./sdk-request.ts";

/** How long a start waits to hear that lists are watched. A server that never says so can still be tested. */
const ACKNOWLEDGE_MS = 2000;
export const LISTS_ENDED = "the server ended the subscription to changes of its lists";
const SUBSCRIBED: McpResponse = { kind: "result", result: {} };

/** Has the SDK open a stream, with the `_meta` of `params`. */
export type Listen = (filter: SubscriptionFilter, params: JsonObject, limits: SdkLimits) => Promise<McpSubscription>;

/** Opens the streams on which a server of protocol 2026-07-28 tells of changes. A server tells of none unless asked. */
export class Listener {
  readonly #byUri = new Map<string, McpSubscription>();

  constructor(
    private readonly listen: Listen,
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
    const listening = this.#open(filter, {}, deadline).then((opened) => {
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
    const opened = await this.#open({ resourceSubscriptions: [uri] }, params, deadline);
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

  async #open(
    filter: SubscriptionFilter,
    params: JsonObject,
    deadline: Deadline,
  ): Promise<McpSubscription | FailedResponse> {
    let stream: McpSubscription | undefined;
    const failure = await this.requester.connect(LISTEN, deadline, async (limits) => {
      stream = await this.listen(filter, params, limits);
    });
    return failure ?? (stream as McpSubscription);
  }
}
