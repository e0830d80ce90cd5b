import { isObject, type JsonObject } from "../../model/json.ts";
import type { Breach } from "../session.ts";
import { type SdkSchemas, schemaBreaches } from "./sdk-schemas.ts";

const MESSAGE_TYPES: ReadonlyMap<unknown, string> = new Map([
  ["elicitation/create", "ElicitRequest"],
  ["sampling/createMessage", "CreateMessageRequest"],
  ["roots/list", "ListRootsRequest"],
  ["notifications/cancelled", "CancelledNotification"],
  ["notifications/message", "LoggingMessageNotification"],
  ["notifications/progress", "ProgressNotification"],
  ["notifications/resources/updated", "ResourceUpdatedNotification"],
  ["notifications/subscriptions/acknowledged", "SubscriptionsAcknowledgedNotification"],
  ["notifications/tasks/status", "TaskStatusNotification"],
]);

const DROPPED = "the official SDK drops such a message";

/** For a server's request or notification. */
export function messageBreaches(schemas: SdkSchemas, { method = "", params }: JsonObject): Breach[] {
  const name = MESSAGE_TYPES.get(method);
  // A request for a URL is rejected, with a warning of its own.
  if (name === undefined || (isObject(params) && params.mode === "url")) return [];
  return schemaBreaches(schemas, name, isObject(params) ? { method, params } : { method });
}

/** Whether a response has more than its three fields. This runs for every response, so it makes no array. */
export function hasExtraField(response: JsonObject): boolean {
  let count = 0;
  for (const _key in response) count++;
  return count > 3;
}

/** What JSON-RPC requires of any message. */
export function envelopeBreaches(message: JsonObject): Breach[] {
  const { jsonrpc, method, params, error } = message;
  const own = method !== undefined ? ["method", "params"] : [error ? "error" : "result"];
  const extra = Object.keys(message).find((key) => !["jsonrpc", "id", ...own].includes(key));
  const rules = [
    jsonrpc !== "2.0" && 'jsonrpc must be "2.0"',
    method !== undefined && params !== undefined && !isObject(params) && "params must be an object",
    extra !== undefined && `the JSON-RPC message must not have the field ${JSON.stringify(extra)}`,
  ];
  return rules.filter((rule) => rule !== false).map((rule) => ({ kind: rule, rule, hint: DROPPED }));
}
