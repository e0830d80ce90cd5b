import { type Json, type JsonObject, member } from "../../model/json.ts";
import { quoteValue } from "../../model/quote.ts";
import { type Breach, type McpRequest, requestName } from "../session.ts";
import { plain } from "../transport/incoming.ts";

const MOST_TOKENS = 1000;

/** Follows the progress of the latest requests that asked for it. */
export class ProgressAudit {
  readonly #byToken = new Map<Json | undefined, { readonly request: string; last?: number }>();

  /** A token that is given again, as in each round of a call, starts anew. */
  sent(request: McpRequest): void {
    const token = plain(member(request.params._meta, "progressToken"));
    this.#byToken.delete(token);
    this.#byToken.set(token, { request: requestName(request) });
    if (this.#byToken.size > MOST_TOKENS) this.#byToken.delete(this.#byToken.keys().next().value);
  }

  breaches({ progressToken, progress: written }: JsonObject): Breach[] {
    const progress = plain(written);
    if (progressToken === undefined || typeof progress !== "number") return [];
    const known = this.#byToken.get(plain(progressToken));
    if (!known) {
      const rule = `params.progressToken is ${quoteValue(progressToken)}, which no request gave`;
      return this.#byToken.size < MOST_TOKENS ? [{ kind: "unknown progress token", rule }] : [];
    }
    const { request, last } = known;
    known.last = progress;
    if (last === undefined || progress > last) return [];
    return [
      { kind: "progress", rule: `params.progress must rise, but went from ${last} to ${progress} in ${request}` },
    ];
  }
}
