import type { JsonObject } from "../model/json.ts";

/** Undefined stands for all rows. */
type Subscriber = object | undefined;

interface Subscription {
  readonly params: JsonObject;
  readonly subscribers: Set<Subscriber>;
}

/** Which of the rows that share a session have subscribed to which resources. */
export class Subscriptions {
  readonly #byUri = new Map<string, Subscription>();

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
