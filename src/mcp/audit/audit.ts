import { type Json, type JsonObject, member, objectOrEmpty } from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { type FailedResponse, unfit } from "../failure.ts";
import { LIST_KINDS, MODERN } from "../protocol.ts";
import { type Breach, type McpRequest, requestName, type ServerInfo, type Tool, type Warn } from "../session.ts";
import { plain } from "../transport/incoming.ts";
import { capabilityBreaches, envelopeBreaches, hasExtraField, messageBreaches, type SdkSchemas } from "./messages.ts";
import { formatBreaches, isPlainToolResult, mayBreakFormats, resultBreaches, resultSchemaBreaches } from "./results.ts";

const MOST_TOKENS = 1000;

/** Follows the progress of the latest requests that asked for it. */
class ProgressAudit {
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

const LOG_LEVEL_KEY = "io.modelcontextprotocol/logLevel";
/** Bounds what a server can pile up before its handshake ends. */
const MOST_WAITING = 1000;

const UNASKED_LOG: Breach = {
  kind: "unasked log",
  rule: `a server may log only for a request that has _meta["${LOG_LEVEL_KEY}"], and none had`,
};

interface Terms {
  readonly info: ServerInfo;
  readonly schemas: SdkSchemas;
}

interface Examination {
  /** Names the message, for the warning. */
  readonly subject: string;
  breaches(terms: Terms): readonly Breach[];
}

/**
 * Holds a session's traffic to its revision of the protocol, and warns of what breaks it. Messages are examined a
 * little after they come, so that no call's time includes the work on its own result.
 */
export class Audit {
  readonly #progress = new ProgressAudit();
  #terms?: Terms;
  #waiting: Examination[] = [];
  #askedForLogs = false;
  #hasEnded = false;

  constructor(private readonly warn: Warn) {}

  get hasStarted(): boolean {
    return this.#terms !== undefined;
  }

  /** Takes the handshake's result. What came before it is examined now too. */
  start(info: ServerInfo, schemas: SdkSchemas, method: string, result: JsonObject): void {
    this.#terms = { info, schemas };
    setImmediate(this.#examine);
    this.result(method, {}, result);
  }

  /** Examines what still waits. What a server says as it is stopped does not count. */
  end(): void {
    this.#examine();
    this.#hasEnded = true;
  }

  /** Examines what waits. A call's time would otherwise include the work on the last one's result. */
  catchUp(): void {
    if (this.#waiting.length > 0) this.#examine();
  }

  /** Takes a request of ours that has `_meta`. */
  sent(method: string, params: JsonObject): void {
    this.#askedForLogs ||= member(params._meta, LOG_LEVEL_KEY) !== undefined;
    if (member(params._meta, "progressToken") === undefined) return;
    // The request queues behind the progress that has already come for the same token.
    this.#later(method, () => {
      this.#progress.sent({ method, params });
      return [];
    });
  }

  /** Takes a whole JSON-RPC response, for the fields around its result. */
  response(request: McpRequest, message: JsonObject): void {
    if (hasExtraField(message)) this.#later(`the response to ${requestName(request)}`, () => envelopeBreaches(message));
  }

  result(method: string, params: JsonObject, result: JsonObject): void {
    if (method === "tools/call" && this.#terms && isPlainToolResult(result, this.#terms.info)) return;
    const request = { method, params };
    this.#later(`the result of ${requestName(request)}`, ({ info, schemas }) =>
      resultBreaches(info, schemas, request, result),
    );
  }

  /** The fault for a step's result that the SDK's schemas reject. A list is examined entry by entry, and only warns. */
  faultFor(method: string, result: JsonObject): FailedResponse | undefined {
    const { info, schemas } = this.#terms as Terms;
    if (method === "tools/call" ? isPlainToolResult(result, info) : LIST_KINDS.has(method)) return undefined;
    const rules = resultSchemaBreaches(schemas, method, result).map(({ rule }) => rule);
    return rules.length > 0 ? unfit(info.protocolVersion, result, rules.join("\n")) : undefined;
  }

  /** Takes the result of a tool that has an `outputSchema`. */
  structuredOutput(tool: Tool, result: JsonObject): void {
    if (mayBreakFormats(tool, result))
      this.#later(`the result of tools/call ${tool.name}`, () => formatBreaches(tool, result));
  }

  /** What is wrong with a result, for a caller that needs to know at once. */
  breachesIn(request: McpRequest, result: JsonObject, tool: Tool | undefined): Breach[] {
    const { info, schemas } = this.#terms as Terms;
    const ofFormats = tool && mayBreakFormats(tool, result) ? formatBreaches(tool, result) : [];
    return [...resultBreaches(info, schemas, request, result), ...ofFormats];
  }

  /** Takes a server's request or notification. */
  message(message: JsonObject): void {
    const method = String(message.method);
    this.#later(`the server's ${method}`, ({ info, schemas }) => [
      ...envelopeBreaches(message),
      ...messageBreaches(schemas, message),
      ...capabilityBreaches(info, method),
      ...(method === "notifications/progress" ? this.#progress.breaches(objectOrEmpty(message.params)) : []),
      ...(method === "notifications/message" && info.era === MODERN && !this.#askedForLogs ? [UNASKED_LOG] : []),
    ]);
  }

  #later(subject: string, breaches: Examination["breaches"]): void {
    if (this.#hasEnded || (!this.#terms && this.#waiting.length >= MOST_WAITING)) return;
    if (this.#waiting.push({ subject, breaches }) === 1) setImmediate(this.#examine);
  }

  readonly #examine = (): void => {
    const terms = this.#terms;
    if (!terms) return;
    const revision = terms.info.protocolVersion;
    for (const { subject, breaches } of this.#waiting.splice(0)) {
      for (const { kind, rule, hint, facts } of breaches(terms))
        this.warn({ message: `${subject} breaks protocol ${revision}: ${rule}`, hint, facts }, kind);
    }
  };
}
