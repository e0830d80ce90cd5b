import { isObject, type Json, type JsonObject, member, objectOrEmpty } from "../../base/json.ts";
import { type Deadline, deadlineOf, pause, timeLeft } from "../../base/system/wait.ts";
import { type FailedResponse, fault, malformed, ofFollowUp, reasonFor } from "../failure.ts";
import type { Ask, Host } from "../host.ts";
import type { McpResponse } from "../session.ts";
import { plain, responseIn } from "../transport/incoming.ts";
import type { Send } from "./client.ts";

/** The pause after a round in which the server asks nothing, and only wants to be called again. */
const EMPTY_ROUND_MS = 100;

/** Replies to the `inputRequests` of one call in protocol 2026-07-28, over all its rounds. */
export class InputReplies {
  #wasUnanswered = false;

  constructor(
    private readonly host: Host,
    private readonly ask: Ask,
  ) {}

  /** The era has no way to reject a server's request, so a rejection ends the call. */
  to(requests: readonly (readonly [key: string, request: Json])[]): { inputResponses: JsonObject } | FailedResponse {
    const responses: [string, JsonObject][] = [];
    let isUnanswered = false;
    for (const [key, request] of requests) {
      const method = String(member(request, "method"));
      const reply = this.host.reply(method, objectOrEmpty(member(request, "params")), this.ask);
      if ("code" in reply) return fault({ message: `the server asked for ${method}, but ${reply.message}` });
      isUnanswered ||= reply.isUnanswered === true;
      responses.push([key, reply.result]);
    }
    if (isUnanswered && this.#wasUnanswered)
      return fault({ message: "the server keeps asking for input, and no answer is left" });
    this.#wasUnanswered = isUnanswered;
    return { inputResponses: Object.fromEntries(responses) };
  }
}

/**
 * In protocol 2026-07-28 a server asks for input with an `input_required` result, and the call goes on in a further
 * request that carries the answers. The SDK can run these rounds too, but it would not tell us which call a question
 * belongs to, and would reject the invalid answers that a test may want to send.
 */
export async function callInRounds(
  send: (params: JsonObject) => Promise<McpResponse>,
  params: JsonObject,
  deadline: Deadline,
  replies: InputReplies,
): Promise<McpResponse> {
  let response = await send(params);
  while (response.kind === "result" && response.result.resultType === "input_required") {
    const { inputRequests, requestState } = response.result;
    const requests = Object.entries(objectOrEmpty(inputRequests));
    const replied = replies.to(requests);
    if ("kind" in replied) return replied;
    if (requests.length === 0) await pause(Math.min(EMPTY_ROUND_MS, timeLeft(deadline)), deadline.signal);
    response = await send({
      ...params,
      ...(requests.length > 0 && replied),
      ...(requestState !== undefined && { requestState }),
    });
  }
  return response;
}

/** Tasks are a part of protocol 2025-11-25, and this extension of 2026-07-28. */
export const TASKS_EXTENSION = "io.modelcontextprotocol/tasks";

const CANCEL_MS = 1000;
/** The pause between two polls where the server names none, and the least that it may name. */
const POLL_MS = { usual: 250, least: 10 } as const;

/** Waits for the response, so that the session is not closed under it. */
async function cancel(send: Send, taskId: string): Promise<void> {
  await send("tasks/cancel", { taskId }, deadlineOf({ timeoutMs: CANCEL_MS }));
}

/** Waits for a task of protocol 2025-11-25. `tasks/result` is answered at its end, so nothing is polled. */
export async function resultOfTask(
  send: Send,
  created: JsonObject,
  deadline: Deadline,
  canCancel: boolean,
): Promise<McpResponse> {
  const taskId = member(created.task, "taskId");
  if (typeof taskId !== "string") return malformed("its task has no taskId", created);
  const response = await send("tasks/result", { taskId }, deadline);
  if (response.kind === "fault" && canCancel) await cancel(send, taskId);
  return ofFollowUp(response);
}

/** Undefined while the task goes on. */
function endOf(task: JsonObject): McpResponse | undefined {
  const { status, statusMessage, result, error = null } = task;
  if (status === "working" || status === "input_required") return undefined;
  if (status === "completed")
    return isObject(result) ? { kind: "result", result } : malformed("its completed task has no result", task);
  if (status === "failed")
    return error ? responseIn({ jsonrpc: "2.0", error }) : malformed("its failed task has no error", task);
  if (status !== "cancelled") return malformed("its task has no known status", task);
  const facts = typeof statusMessage === "string" ? ([["why", statusMessage]] as const) : undefined;
  return fault({ message: "the server cancelled the task", facts });
}

/** A long interval is cut short near the deadline, so that a task which ends in time is seen to. */
function pauseBeforePoll(interval: Json | undefined, deadline: Deadline): Promise<void> {
  const named = plain(interval);
  const ms = Math.min(typeof named === "number" ? named : POLL_MS.usual, timeLeft(deadline) / 2);
  return pause(Math.max(ms, POLL_MS.least), deadline.signal);
}

/** Polls a task of protocol 2026-07-28 to its end, and answers its questions. A task that we give up is cancelled. */
export async function pollTask(
  send: Send,
  created: JsonObject,
  deadline: Deadline,
  replies: InputReplies,
): Promise<McpResponse> {
  const { taskId } = created;
  if (typeof taskId !== "string") return malformed("its task has no taskId", created);
  // A poll that fails is not the tool's error, and must not satisfy is_error.
  const giveUp = async (failure: FailedResponse, method: string): Promise<McpResponse> => {
    await cancel(send, taskId);
    return ofFollowUp(fault(reasonFor(failure, method)));
  };
  const answered = new Set<string>();
  for (;;) {
    const polled = await send("tasks/get", { taskId }, deadline);
    if (polled.kind !== "result") return giveUp(polled, "tasks/get");
    const task = polled.result;
    const end = endOf(task);
    if (end) return end;
    // A poll repeats the questions whose answers the server has yet to take in.
    const requests = Object.entries(objectOrEmpty(task.inputRequests)).filter(([key]) => !answered.has(key));
    if (requests.length === 0) {
      await pauseBeforePoll(task.pollIntervalMs, deadline);
      continue;
    }
    for (const [key] of requests) answered.add(key);
    const replied = replies.to(requests);
    const updated = "kind" in replied ? replied : await send("tasks/update", { taskId, ...replied }, deadline);
    if (updated.kind !== "result") return giveUp(updated, "tasks/update");
  }
}
