import { type JsonObject, member, objectOrEmpty } from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { type FailedResponse, unfit } from "../failure.ts";
import { LIST_KINDS, MODERN } from "../protocol.ts";
import { type Breach, type McpRequest, requestName, type ServerInfo, type Tool, type Warn } from "../session.ts";
import { errorBreaches } from "./errors.ts";
import { capabilityBreaches, envelopeBreaches, hasExtraField, messageBreaches, type SdkSchemas } from "./messages.ts";
import { ProgressAudit, progressTokenOf } from "./progress.ts";
import { formatBreaches, isPlainToolResult, mayBreakFormats, resultBreaches, resultSchemaBreaches } from "./results.ts";
import { type FindRequest, SubscriptionAudit } from "./subscriptions.ts";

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
  readonly #subscriptions: SubscriptionAudit;
  #terms?: Terms;
  #waiting: Examination[] = [];
  #askedForLogs = false;
  #hasEnded = false;

  constructor(
    private readonly warn: Warn,
    findRequest: FindRequest,
  ) {
    this.#subscriptions = new SubscriptionAudit(findRequest);
  }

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
  sent(request: McpRequest): void {
    this.#askedForLogs ||= member(request.params._meta, LOG_LEVEL_KEY) !== undefined;
    if (progressTokenOf(request) !== undefined) this.#inTurn(() => this.#progress.sent(request));
  }

  /** Takes a whole JSON-RPC response, for all but its result. */
  response(request: McpRequest, message: JsonObject): void {
    const { result, error } = message;
    if (request.params._meta !== undefined && progressTokenOf(request) !== undefined)
      this.#inTurn(() => this.#progress.answered(request, result));
    if (!error && !hasExtraField(message)) return;
    this.#later(`the response to ${requestName(request)}`, ({ info }) => [
      ...envelopeBreaches(message),
      ...(error ? errorBreaches(info, request.method, error) : []),
    ]);
  }

  /** Takes a breach that only a transport can see. */
  found(subject: string, breach: Breach): void {
    this.#later(subject, () => [breach]);
  }

  /** Takes a page of a list, together with its first. */
  laterPage(method: string, { cacheScope: first }: JsonObject, { cacheScope }: JsonObject): void {
    if (this.#terms?.info.era !== MODERN || !first || !cacheScope || first === cacheScope) return;
    const rule = `cacheScope must be the same on every page, but went from ${quoteValue(first)} to ${quoteValue(cacheScope)}`;
    this.found(`the result of ${method}`, { kind: "cacheScope of pages", rule });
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

  /** Takes a server's request or notification. It `isInOrder` unless it came on a stream apart from the responses. */
  message(message: JsonObject, isInOrder: boolean): void {
    const method = String(message.method);
    const ofSubscription = this.#subscriptions.breach(message);
    this.#later(`the server's ${method}`, ({ info, schemas }) => {
      const isModern = info.era === MODERN;
      const undeclared = capabilityBreaches(info, method);
      return [
        ...envelopeBreaches(message),
        ...messageBreaches(schemas, message),
        ...undeclared,
        // Nobody subscribes to what is not declared.
        ...(isModern && ofSubscription && undeclared.length === 0 ? [ofSubscription] : []),
        ...(method === "notifications/progress"
          ? this.#progress.breaches(objectOrEmpty(message.params), isInOrder)
          : []),
        ...(method === "notifications/message" && isModern && !this.#askedForLogs ? [UNASKED_LOG] : []),
      ];
    });
  }

  /** Notes something behind the messages that have already come. */
  #inTurn(note: () => void): void {
    this.#later("", () => {
      note();
      return [];
    });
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
