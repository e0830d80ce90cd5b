import { type JsonObject, member, objectOrEmpty } from "../model/json.ts";
import { pause } from "../system/wait.ts";
import { fault } from "./answer.ts";
import type { Elicit } from "./peer.ts";
import { UNANSWERED } from "./questions.ts";
import type { McpResponse } from "./session.ts";
import { type Deadline, timeLeft } from "./wire.ts";

/** Between rounds in which the server asks nothing, and only wants to be called back. */
const PACE_MS = 100;

/**
 * In protocol 2026-07-28 a server asks for input by answering `input_required`, and the call goes on in a further
 * request that carries the replies.
 */
export async function callInRounds(
  send: (params: JsonObject) => Promise<McpResponse>,
  params: JsonObject,
  deadline: Deadline,
  elicit: Elicit,
): Promise<McpResponse> {
  let answer = await send(params);
  let cancelledBefore = false;
  while (answer.kind === "result" && answer.result.resultType === "input_required") {
    const { inputRequests, requestState } = answer.result;
    const requests = Object.entries(objectOrEmpty(inputRequests));
    const foreign = requests.map(([, request]) => member(request, "method")).find((m) => m !== "elicitation/create");
    if (foreign !== undefined)
      return fault({ message: `the server asked for ${foreign}, which was not offered to it` });
    const replies = requests.map(([key, request]) => [key, elicit(objectOrEmpty(member(request, "params")))] as const);
    const cancelled = replies.some(([, reply]) => reply === UNANSWERED);
    if (cancelled && cancelledBefore)
      return fault({ message: "the server keeps asking for input, and no answer is left" });
    cancelledBefore = cancelled;
    if (replies.length === 0) await pause(Math.min(PACE_MS, timeLeft(deadline)), deadline.signal);
    answer = await send({
      ...params,
      ...(replies.length > 0 && { inputResponses: Object.fromEntries(replies) }),
      ...(requestState !== undefined && { requestState }),
    });
  }
  return answer;
}
