import { type JsonObject, member } from "../model/json.ts";
import { type FailedResponse, fault } from "./failure.ts";
import type { Warn } from "./warnings.ts";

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
