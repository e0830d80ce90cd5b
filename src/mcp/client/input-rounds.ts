import { type JsonObject, member, objectOrEmpty } from "../../model/json.ts";
import { pause } from "../../system/wait.ts";
import { type Deadline, timeLeft } from "../deadline.ts";
import { fault } from "../failure.ts";
import { UNANSWERED } from "../questions.ts";
import type { McpResponse } from "../session.ts";
import type { Elicit } from "./client.ts";

/** The pause after a round in which the server asks nothing, and only wants to be called again. */
const PACE_MS = 100;

/**
 * In protocol 2026-07-28 a server asks for input with an `input_required` result, and the call goes on in a further
 * request that carries the answers. The SDK can run these rounds too, but it would not tell us which call a question
 * belongs to, and would refuse the invalid answers that a test may want to send.
 */
export async function callInRounds(
  send: (params: JsonObject) => Promise<McpResponse>,
  params: JsonObject,
  deadline: Deadline,
  elicit: Elicit,
): Promise<McpResponse> {
  let response = await send(params);
  let cancelledBefore = false;
  while (response.kind === "result" && response.result.resultType === "input_required") {
    const { inputRequests, requestState } = response.result;
    const requests = Object.entries(objectOrEmpty(inputRequests));
    const foreign = requests.map(([, request]) => member(request, "method")).find((m) => m !== "elicitation/create");
    if (foreign !== undefined)
      return fault({ message: `the server asked for ${foreign}, which was not offered to it` });
    const answers = requests.map(([key, request]) => [key, elicit(objectOrEmpty(member(request, "params")))] as const);
    const cancelled = answers.some(([, answer]) => answer === UNANSWERED);
    if (cancelled && cancelledBefore)
      return fault({ message: "the server keeps asking for input, and no answer is left" });
    cancelledBefore = cancelled;
    if (answers.length === 0) await pause(Math.min(PACE_MS, timeLeft(deadline)), deadline.signal);
    response = await send({
      ...params,
      ...(answers.length > 0 && { inputResponses: Object.fromEntries(answers) }),
      ...(requestState !== undefined && { requestState }),
    });
  }
  return response;
}
