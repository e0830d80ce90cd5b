import { specTypeSchemas } from "@modelcontextprotocol/client";
import { type JsonObject, objectOrEmpty } from "../../model/json.ts";
import { resultSchemaBreaches } from "../audit/results.ts";
import type { SdkSchemas } from "../audit/sdk-schemas.ts";
import { type FailedResponse, malformed, unfit } from "../failure.ts";
import { MODERN } from "../revisions.ts";
import { flawIn } from "../shape.ts";

export const SCHEMAS: SdkSchemas = (name) =>
  (specTypeSchemas as unknown as Record<string, ReturnType<SdkSchemas>>)[name];

/** The fault for a result that protocol 2026-07-28 forbids. Lists pass, since `listAll` checks them entry by entry. */
export function faultInResult(method: string, result: JsonObject): FailedResponse | undefined {
  // The audit warns of bad caching hints, which are no reason to withhold the result from a test.
  const { _meta, ttlMs: _ttlMs, cacheScope: _cacheScope, resultType = "complete", ...fields } = result;
  if (method.endsWith("/list") || (resultType === "task" && method === "tools/call")) return undefined;
  if (resultType === "input_required") {
    const asks = Object.keys(objectOrEmpty(fields.inputRequests)).length > 0 || typeof fields.requestState === "string";
    return asks ? undefined : unfit(MODERN, result, "input_required carries neither inputRequests nor requestState");
  }
  if (resultType !== "complete")
    return unfit(MODERN, result, `${method} has no resultType ${JSON.stringify(resultType)}`);
  const flaw = flawIn(result, method);
  if (flaw !== undefined) return malformed(flaw, result);
  // The SDK's schema serves both eras, and only this era requires content beside structuredContent.
  if (method === "tools/call" && fields.content === undefined) return unfit(MODERN, result, "content is missing");
  const rules = resultSchemaBreaches(SCHEMAS, method, fields).map(({ rule }) => rule);
  return rules.length > 0 ? unfit(MODERN, result, rules.join("\n")) : undefined;
}
