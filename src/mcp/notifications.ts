import { isObject, type Json, type JsonObject, member, objectOrEmpty, sameJson } from "../base/json.ts";
import { LIMITS } from "../base/limits.ts";
import { type Deadline, timeLeft, within } from "../base/system/wait.ts";
import { grouped } from "../base/words.ts";
import { CANCELLED, type FailedResponse, fault } from "./failure.ts";
import type { HasAllNotifications, McpResponse, Warn } from "./session.ts";
import type { Watcher } from "./transport/connection.ts";

/** The notifications that only steer requests and streams. They differ between the eras. */
const PLUMBING: ReadonlySet<unknown> = new Set(["notifications/cancelled", "notifications/subscriptions/acknowledged"]);

/** Gathers the notifications of one request, from when it is sent until the step has all that it waits for. */
export class NotificationLog implements Watcher {
  readonly notifications: JsonObject[] = [];
  /** The request's `params`, with a progress token. */
  readonly params: JsonObject;
  readonly #token: Json;
  #isOverfull = false;
  #isLost = false;
  #wake?: () => void;

  /** `token` is used unless the step gives one of its own. */
  constructor(
    params: JsonObject,
    token: string,
    private readonly isForOthers: (uri: string) => boolean,
  ) {
    const meta = { progressToken: token, ...objectOrEmpty(params._meta) };
    this.#token = meta.progressToken;
    this.params = { ...params, _meta: meta };
  }

  onNotification({ method = "", params }: JsonObject): void {
    const fields = isObject(params) ? params : {};
    if (PLUMBING.has(method)) return;
    if (method === "notifications/progress" && !sameJson(fields.progressToken ?? null, this.#token)) return;
    if (method === "notifications/resources/updated" && this.isForOthers(String(fields.uri))) return;
    if (this.notifications.length < LIMITS.notifications) this.notifications.push({ method, params: fields });
    else this.#isOverfull = true;
    this.#wake?.();
  }

  onLost(): void {
    this.#isLost = true;
    this.#wake?.();
  }

  /** Waits for late notifications. Gives the response back, or a fault if the log cannot be judged. */
  async complete(response: McpResponse, hasAll: HasAllNotifications, deadline: Deadline): Promise<McpResponse> {
    if (response.kind === "fault") return response;
    while (!this.#isOverfull && !this.#isLost && !hasAll(this.notifications, response)) {
      const next = new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
      if (deadline.signal?.aborted) return fault(CANCELLED);
      if (timeLeft(deadline) === 0) break;
      await within(Math.ceil(timeLeft(deadline)), next, deadline.signal);
    }
    if (!this.#isOverfull) return response;
    return fault({ message: `the server sent more notifications than the limit of ${grouped(LIMITS.notifications)}` });
  }
}

/** Undefined stands for all rows. */
type Subscriber = object | undefined;

interface Subscription {
  readonly params: JsonObject;
  readonly subscribers: Set<Subscriber>;
}

const endOf = (uri: string): string => `the server ended the subscription to ${uri}`;

/** Which of the rows that share a session have subscribed to which resources. */
export class Subscriptions {
  readonly #byUri = new Map<string, Subscription>();
  /** The URIs whose subscriptions the server has ended. */
  readonly #ended = new Set<string>();

  constructor(private readonly warn: Warn) {}

  /** Forgets an earlier end. This precedes the request, since the server may end a subscription as soon as it has agreed to it. */
  renew(uri: string): void {
    this.#ended.delete(uri);
  }

  /** Without a URI, the server has ended them all. */
  noteEnd(uri: string | undefined): void {
    for (const each of uri === undefined ? this.#byUri.keys() : [uri]) {
      this.#ended.add(each);
      this.warn({ message: endOf(each) }, "ended subscription");
    }
  }

  /** The fault for a step that has gathered no update of a resource, where none could come. */
  faultFor(subscriber: Subscriber, gathered: readonly JsonObject[]): FailedResponse | undefined {
    for (const uri of this.#ended) {
      const subscribers = this.#byUri.get(uri)?.subscribers;
      const isHeld = subscribers?.has(subscriber) || subscribers?.has(undefined);
      if (isHeld && !gathered.some(({ params }) => member(params, "uri") === uri))
        return fault({ message: `${endOf(uri)}, so this step's notifications may lack its updates` });
    }
    return undefined;
  }

  add(uri: string, params: JsonObject, subscriber: Subscriber): void {
    this.#byUri.getOrInsertComputed(uri, () => ({ params, subscribers: new Set() })).subscribers.add(subscriber);
  }

  /** Gives the subscriptions that now have no subscriber left. */
  remove(subscriber: Subscriber): [uri: string, params: JsonObject][] {
    const ended = [...this.#byUri].filter(([, { subscribers }]) => subscribers.delete(subscriber) && !subscribers.size);
    for (const [uri] of ended) this.#byUri.delete(uri);
    return ended.map(([uri, { params }]) => [uri, params]);
  }

  /** Whether only other rows asked for updates of this URI. An update may name a part of what was subscribed to. */
  isForOthers(updated: string, subscriber: Subscriber): boolean {
    const exact = this.#byUri.get(updated);
    const covering = [...this.#byUri].filter(([uri]) => updated.startsWith(exact ? uri.replace(/\/?$/, "/") : uri));
    const all = [...(exact ? [exact] : []), ...covering.map(([, subscription]) => subscription)];
    return all.length > 0 && !all.some(({ subscribers }) => subscribers.has(subscriber) || subscribers.has(undefined));
  }
}
