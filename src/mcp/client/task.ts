import { type JsonObject, member } from "../../model/json.ts";
import { type Deadline, deadlineOf } from "../deadline.ts";
import { malformed } from "../failure.ts";
import type { McpResponse } from "../session.ts";
import type { McpClient } from "./client.ts";

const CANCEL_MS = 1000;

/** Calls a tool as a task of protocol 2025-11-25. `tasks/result` waits for its end, so nothing is polled. */
export async function runAsTask(
  request: McpClient["request"],
  params: JsonObject,
  deadline: Deadline,
): Promise<McpResponse> {
  const created = await request("tools/call", { ...params, task: {} }, deadline);
  // A server may refuse bad arguments at once, with an ordinary result.
  if (created.kind !== "result" || created.result.task === undefined) return created;
  const taskId = member(created.result.task, "taskId");
  if (typeof taskId !== "string") return malformed("its task has no taskId", created.result);
  const response = await request("tasks/result", { taskId }, deadline);
  if (response.kind === "fault") void request("tasks/cancel", { taskId }, deadlineOf({ timeoutMs: CANCEL_MS }));
  return response;
}
