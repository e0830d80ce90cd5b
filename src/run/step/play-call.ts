import { expectsError } from "../../check/expected-error.ts";
import type { Session } from "../../mcp/session.ts";
import type { JsonObject } from "../../model/json.ts";
import type { ToolCall } from "../../model/result.ts";
import { counted } from "../../model/words.ts";
import type { CallStep } from "../../rondo/plan.ts";
import { serverOf } from "../../rondo/servers.ts";
import { toolStepOf } from "../../rondo/tool-steps.ts";
import type { Scope } from "../../template/scope.ts";
import type { StepContext } from "./context.ts";
import { judgeCall } from "./judge-call.ts";
import { failedWith, NONE, type StepOutcome } from "./outcome.ts";
import { resolveCall, sentBy } from "./resolve-call.ts";
import { sendWithRetries } from "./retry.ts";

/** A tool that is missing from the list may have been added since, so the list is read again before it is refused. */
function needsFreshTools(step: CallStep, { tools, toolsChanged }: Session, scope: Scope): boolean {
  const toolStep = toolStepOf(step);
  return (
    toolStep !== undefined && (toolsChanged || !(toolStep.allow_unlisted || tools.has(toolStep.name.render(scope))))
  );
}

/** Fills in a call, sends it and judges the response. Throws a ProblemError where it cannot be filled in. */
export async function playCall(step: CallStep, context: StepContext): Promise<StepOutcome> {
  const { sessions, scope, timeoutMs, safe, signal } = context;
  const server = serverOf(step, context.rondo);
  const reached = sessions.get(server);
  const session = reached instanceof Promise ? await reached : reached;
  const listFault = needsFreshTools(step, session, scope) && (await session.refreshTools({ timeoutMs, signal }));
  if (listFault) {
    signal?.throwIfAborted();
    sessions.forgetIfLost(server);
    return { status: "errored", problems: [listFault], notes: NONE };
  }

  const call = resolveCall(step, context, { tools: session.tools, safe, warn: context.rondo.warn });
  const { request } = call;
  if (request.objections?.length && !expectsError(call.expected)) return failedWith(...request.objections);

  const lastTry = await sendWithRetries(call, context);
  const { problems, contentChecked } = judgeCall(call, lastTry, context);

  const { exchange, output, tries, timedOut } = lastTry;
  const passed = problems.length === 0;
  const toolCall: ToolCall | undefined =
    request.method !== "tools/call"
      ? undefined
      : {
          server,
          tool: request.target,
          args: request.params.arguments as JsonObject,
          passed,
          succeeded: output?.isError === false,
          checked: contentChecked,
        };
  return {
    status: passed ? "passed" : !output || timedOut ? "errored" : "failed",
    problems,
    notes: tries > 1 ? [`took ${counted(tries, "try", "tries")}`] : NONE,
    target: request.target,
    callMs: output && exchange.durationMs,
    sent: passed ? undefined : sentBy(request),
    basis: output ? "response" : "fault",
    toolCall,
  };
}
