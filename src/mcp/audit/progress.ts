import { type Json, type JsonObject, member } from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { type Breach, type McpRequest, requestName } from "../session.ts";
import { plain } from "../transport/incoming.ts";

const MOST_TOKENS = 1000;

export function progressTokenOf({ params }: McpRequest): Json | undefined {
  return plain(member(params._meta, "progressToken"));
}

/** Follows the progress of the latest requests that asked for it. */
export class ProgressAudit {
  readonly #byToken = new Map<Json | undefined, { readonly request: string; last?: number; hasEnded?: boolean }>();

  /** A token that is given again, as in each round of a call, starts anew. */
  sent(request: McpRequest): void {
    const token = progressTokenOf(request);
    this.#byToken.delete(token);
    this.#byToken.set(token, { request: requestName(request) });
    if (this.#byToken.size > MOST_TOKENS) this.#byToken.delete(this.#byToken.keys().next().value);
  }

  /** The token of a task outlives the response that creates it. */
  answered(request: McpRequest, result: Json | undefined): void {
    const known = this.#byToken.get(progressTokenOf(request));
    if (known) known.hasEnded = member(result, "task") === undefined && member(result, "resultType") !== "task";
  }

  /** Unless it `isInOrder`, a response may have overtaken the notification. */
  breaches({ progressToken, progress: written }: JsonObject, isInOrder: boolean): Breach[] {
    const progress = plain(written);
    if (progressToken === undefined || typeof progress !== "number") return [];
    const known = this.#byToken.get(plain(progressToken));
    if (!known) {
      const rule = `params.progressToken is ${quoteValue(progressToken)}, which no request gave`;
      return this.#byToken.size < MOST_TOKENS ? [{ kind: "unknown progress token", rule }] : [];
    }
    const { request, last, hasEnded } = known;
    if (hasEnded && isInOrder)
      return [
        { kind: "late progress", rule: `progress must stop at the end, but came after the answer to ${request}` },
      ];
    known.last = progress;
    if (last === undefined || progress > last) return [];
    return [
      { kind: "progress", rule: `params.progress must rise, but went from ${last} to ${progress} in ${request}` },
    ];
  }
}
