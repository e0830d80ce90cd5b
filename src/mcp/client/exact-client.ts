import {
  CLIENT_CAPABILITIES_META_KEY,
  Client,
  LOG_LEVEL_META_KEY,
  specTypeSchemas,
} from "@modelcontextprotocol/client";
import { type JsonObject, objectOrEmpty, withPlainNumbers } from "../../model/json.ts";
import { messageOf } from "../../model/problem.ts";
import { resultSchemaBreaches } from "../audit/results.ts";
import type { SdkSchemas } from "../audit/sdk-schemas.ts";
import { type FailedResponse, malformed, unfit } from "../failure.ts";
import type { Host } from "../host.ts";
import { MODERN } from "../revisions.ts";
import { flawIn } from "../shape.ts";
import { CLIENT_INFO } from "./client.ts";
import { TASKS_EXTENSION } from "./task.ts";

export const RESULT_TYPES: readonly string[] = ["complete", "input_required", "task"];

export const SCHEMAS: SdkSchemas = (name) =>
  (specTypeSchemas as unknown as Record<string, ReturnType<SdkSchemas>>)[name];

/** The audit warns where these are missing or wrong. That is no reason to withhold the result from a test. */
const CACHING_HINTS = { ttlMs: 0, cacheScope: "private" };

/**
 * The 2.x SDK's `Client`, with its check of a result as a step of its own. Inside `request`, the check would refuse
 * exact numbers and a whole list for one bad entry, and would not say what it had refused.
 */
export class ExactClient extends Client {
  /** What every request carries under `_meta`, beyond what the SDK puts there. */
  #meta: JsonObject = {};
  readonly #declared: JsonObject;

  constructor(host: Host) {
    const capabilities = host.declare(MODERN);
    super(CLIENT_INFO, { capabilities, versionNegotiation: { mode: { pin: MODERN } } });
    this.#declared = capabilities;
    if (host.logLevel) this.#meta = { [LOG_LEVEL_META_KEY]: host.logLevel };
    // The SDK would not send a method of the other era, but a test may want to see the server refuse it.
    Object.assign(this, { _assertOutboundRequestInEra(): void {} });
  }

  /** Lets the server answer with tasks from now on. */
  declareTasks(): void {
    const capabilities = { ...this.#declared, extensions: { [TASKS_EXTENSION]: {} } };
    this.#meta = { ...this.#meta, [CLIENT_CAPABILITIES_META_KEY]: capabilities };
  }

  /** Adds to the `_meta` of the request that `send` starts, for the SDK's methods that take none. */
  withMeta<T>({ _meta }: JsonObject, send: () => T): T {
    const usual = this.#meta;
    this.#meta = { ...usual, ...objectOrEmpty(_meta) };
    try {
      return send();
    } finally {
      this.#meta = usual;
    }
  }

  /** Makes `request` resolve to this method's results unchecked, and as the server sent them. */
  deferCheck(method: string): void {
    for (const type of RESULT_TYPES) this.acceptResultType(method, type);
  }

  /** The fault for a result that the SDK refuses. Lists pass, since `listAll` checks them entry by entry. */
  check(method: string, result: JsonObject): FailedResponse | undefined {
    if (method.endsWith("/list")) return undefined;
    // `structuredContent` may be any JSON, and may be too large to copy.
    const { _meta, structuredContent: _any, resultType = "complete", ...fields } = result;
    if (resultType === "task" && method === "tools/call") return undefined;
    const hints = method === "tools/call" ? undefined : CACHING_HINTS;
    const decoded = this._wireCodec().decodeResult(method, withPlainNumbers({ ...fields, ...hints, resultType }));
    if (decoded.kind !== "invalid") return undefined;
    const flaw = resultType === "complete" ? flawIn(result, method) : undefined;
    if (flaw !== undefined) return malformed(flaw, result);
    // The SDK's own message lists every branch of a union that failed, so it is the last resort.
    const rules = resultSchemaBreaches(SCHEMAS, method, fields).map(({ rule }) => rule);
    const why = (resultType === "complete" && rules.join("\n")) || messageOf(decoded.error).replace(/\s+/g, " ");
    return unfit(MODERN, result, why);
  }

  protected override _outboundMetaEnvelope(): Readonly<Record<string, unknown>> | undefined {
    const envelope = super._outboundMetaEnvelope();
    return envelope && { ...envelope, ...this.#meta };
  }
}
