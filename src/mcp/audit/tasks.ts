import { isObject, type Json, type JsonObject, member } from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { listed } from "../../base/words.ts";
import { MODERN } from "../protocol.ts";
import type { Breach, McpRequest, ServerInfo } from "../session.ts";
import { plain } from "../transport/incoming.ts";
import { codeBreaches } from "./errors.ts";
import { must, type SdkSchemas, schemaBreaches } from "./messages.ts";

const RELATED_TASK = "io.modelcontextprotocol/related-task";
const STATUSES: readonly unknown[] = ["working", "input_required", "completed", "cancelled", "failed"];

const isTime = (value: Json | undefined): boolean => typeof value === "string" && /^\d{4}-?\d\d-?\d\d/.test(value);

/** The SDK has no schema for the tasks of protocol 2026-07-28. */
function modernTaskBreaches({ method }: McpRequest, task: JsonObject): Breach[] {
  const isPoll = method === "tasks/get";
  if (!isPoll && task.resultType !== "task") return [];
  const { taskId, status, createdAt, lastUpdatedAt, ttlMs, inputRequests, error } = task;
  const asks = isPoll && status === "input_required";
  const flaws = [
    typeof taskId !== "string" && must("taskId", taskId, "a string"),
    !STATUSES.includes(status) && must("status", status, "that of a task"),
    !isTime(createdAt) && must("createdAt", createdAt, "an ISO 8601 time"),
    !isTime(lastUpdatedAt) && must("lastUpdatedAt", lastUpdatedAt, "an ISO 8601 time"),
    ttlMs !== null && !Number.isInteger(plain(ttlMs)) && must("ttlMs", ttlMs, "a whole number or null"),
    asks && !isObject(inputRequests) && must("inputRequests", inputRequests, "an object"),
  ].filter((flaw) => flaw !== false);
  const ofFields = flaws.length > 0 ? [{ kind: "task fields", rule: `in its task, ${listed(flaws)}` }] : [];
  return [...ofFields, ...codeBreaches(error)];
}

function legacyTaskBreaches(schemas: SdkSchemas, { method, params }: McpRequest, result: JsonObject): Breach[] {
  if (method === "tasks/get") return schemaBreaches(schemas, "GetTaskResult", result);
  if (method !== "tasks/result") return [];
  const taskId = member(member(result._meta, RELATED_TASK), "taskId");
  const rule = must(`_meta["${RELATED_TASK}"].taskId`, taskId, quoteValue(params.taskId ?? null));
  return taskId === params.taskId ? [] : [{ kind: "related task", rule }];
}

/** For a result that creates a task, or tells of one. */
export function taskResultBreaches(
  { era }: ServerInfo,
  schemas: SdkSchemas,
  request: McpRequest,
  result: JsonObject,
): Breach[] {
  return era === MODERN ? modernTaskBreaches(request, result) : legacyTaskBreaches(schemas, request, result);
}
