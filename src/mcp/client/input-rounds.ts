import { type Json, type JsonObject, member, objectOrEmpty } from "../../model/json.ts";
import { pause } from "../../system/wait.ts";
import { type Deadline, timeLeft } from "../deadline.ts";
import { type FailedResponse, fault } from "../failure.ts";
import type { Host } from "../host.ts";
import type { Ask } from "../questions.ts";
import type { McpResponse } from "../session.ts";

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
