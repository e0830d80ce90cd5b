import { expectsError } from "../check/errors.ts";
import { expectedError } from "../check/expectations.ts";
import { counted } from "../model/words.ts";
import type { CallStep } from "../rondo/plan.ts";
import { serverOf } from "../rondo/servers.ts";
import { attemptCall } from "./attempts.ts";
import { judgeAnswer } from "./judge.ts";
import type { Frame } from "./player.ts";
import { buildRequest, refusal, sentOf, targetOf } from "./request.ts";
import { type Acted, failedWith, NOTHING } from "./results.ts";

/** Plays one call of a tool, resource or prompt. Throws a ProblemError where a template cannot be filled. */
export async function playCall(step: CallStep, frame: Frame): Promise<Acted> {
  const { player, scope, signal } = frame;
  const { timeoutMs, safe, observer } = player.runtime;
  const server = serverOf(step, player.rondo);
  const reached = player.session(server);
  const session = reached instanceof Promise ? await reached : reached;

  const name = step.action.kind === "tool" ? step.action.name.render(scope) : undefined;
  if (name !== undefined) {
    const isStale = session.toolsChanged || !(step.allowUnlisted || session.tools.has(name));
    const fault = isStale ? await session.refreshTools({ timeoutMs, signal }) : undefined;
    if (fault) {
      signal?.throwIfAborted();
      player.letGo(server);
      return { status: "errored", problems: [fault], notes: NOTHING };
    }
    const refused = refusal(step, name, session.tools, safe);
    if (refused) return failedWith(refused);
  }

  const tool = name === undefined ? undefined : session.tools.get(name);
  const expected = expectedError(step.expect, scope);
  const { request, objections } = buildRequest(step.action, scope, tool);
  if (objections.length > 0 && !expectsError(expected)) return failedWith(...objections);
  const call = { step, request, tool, expected, grab: step.grab?.resolve(scope) };

  const attempt = await attemptCall(step, request, expected, frame);
  const { reply, heard, tries, timedOut } = attempt;
  const { response: answer } = reply;
  const judged = heard && judgeAnswer(call, attempt, heard, frame);
  const problems = answer.kind === "fault" ? [answer.problem] : (judged?.problems ?? []);
  if (timedOut) problems.push(timedOut);
  const passed = problems.length === 0;
  return {
    status: passed ? "passed" : !heard || timedOut ? "errored" : "failed",
    problems,
    notes: tries > 1 ? [`took ${counted(tries, "try", "tries")}`] : NOTHING,
    target: targetOf(request),
    callMs: heard && reply.durationMs,
    sent: passed ? undefined : sentOf(request),
    outcome: answer.kind,
    toolCall:
      observer && request.kind === "tool"
        ? {
            server,
            tool: request.name,
            args: request.args,
            passed,
            succeeded: heard?.isError === false,
            checked: judged?.checked === true,
          }
        : undefined,
  };
}
