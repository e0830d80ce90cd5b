import { type Json, type JsonObject, member } from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { LISTEN } from "../protocol.ts";
import type { Breach, McpRequest } from "../session.ts";
import { plain } from "../transport/incoming.ts";

const ID_KEY = "io.modelcontextprotocol/subscriptionId";
const ID_FIELD = `params._meta["${ID_KEY}"]`;

/** The notifications that come only on a subscription, each with the field of the filter that asks for it. */
const FILTERS: ReadonlyMap<unknown, string> = new Map([
  ["notifications/tools/list_changed", "toolsListChanged"],
  ["notifications/prompts/list_changed", "promptsListChanged"],
  ["notifications/resources/list_changed", "resourcesListChanged"],
  ["notifications/resources/updated", "resourceSubscriptions"],
]);

/** The request in flight with this id. The server may not yet have heard that one is `abandoned`. */
export type FindRequest = (id: Json | undefined) => McpRequest | "abandoned" | undefined;

/** Holds notifications to the subscriptions of protocol 2026-07-28. It must see each as it comes. */
export class SubscriptionAudit {
  readonly #acknowledged = new WeakSet<McpRequest>();

  constructor(private readonly find: FindRequest) {}

  breach({ method, params }: JsonObject): Breach | undefined {
    if (method === "notifications/cancelled") return this.#ofCancellation(member(params, "requestId"));
    const id = member(member(params, "_meta"), ID_KEY);
    const listen = id === undefined ? undefined : this.#listenWith(id);
    if (listen === "abandoned") return undefined;
    if (listen && method === "notifications/subscriptions/acknowledged") this.#acknowledged.add(listen);
    if (listen && (method === "notifications/message" || method === "notifications/progress"))
      return { kind: "on a subscription", rule: "it belongs to one request, and must not come on a subscription" };
    const filter = FILTERS.get(method);
    if (!filter) return undefined;
    if (id === undefined) {
      const hint = `send it only to a client whose ${LISTEN} has ${filter}, with the id of that request`;
      return { kind: "no subscriptionId", rule: `${ID_FIELD} is missing`, hint };
    }
    if (!listen)
      return { kind: "no subscription", rule: `${ID_FIELD} is ${quoteValue(id)}, which is no open subscription` };
    if (!member(listen.params.notifications, filter))
      return { kind: `unasked ${filter}`, rule: `its subscription did not ask for ${filter}` };
    if (this.#acknowledged.has(listen)) return undefined;
    return { kind: "unacknowledged", rule: "it came before its subscription was acknowledged" };
  }

  #listenWith(id: Json): ReturnType<FindRequest> {
    const request = this.find(plain(id));
    return request === "abandoned" || request?.method === LISTEN ? request : undefined;
  }

  #ofCancellation(id: Json = null): Breach | undefined {
    if (this.#listenWith(id)) return undefined;
    const rule = `a server may cancel only an open ${LISTEN}, and params.requestId is ${quoteValue(id)}`;
    return { kind: "cancellation", rule };
  }
}
