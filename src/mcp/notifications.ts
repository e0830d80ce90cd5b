import { isObject, type Json, type JsonObject, objectOrEmpty, sameJson } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import { grouped } from "../model/words.ts";
import { within } from "../system/wait.ts";
import { type Deadline, timeLeft } from "./deadline.ts";
import { CANCELLED, fault } from "./failure.ts";
import type { HasAllNotifications, McpResponse } from "./session.ts";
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
