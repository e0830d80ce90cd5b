import type { ServerResponse } from "../../action/call-output.ts";
import type { CallOutput } from "../../check/check.ts";
import { type Judgement, judgeOutput } from "../../check/expectations.ts";
import { expectsError, unexpectedError } from "../../check/expected-error.ts";
import { outputSchemaProblems, schemaWarnings } from "../../check/tool-schemas.ts";
import { parseData } from "../../query/data.ts";
import type { Grab } from "../../query/grab.ts";
import { questionProblems } from "./answers.ts";
import { capture, type StepContext, snapshotKeyOf } from "./context.ts";
import type { ResolvedCall } from "./resolve-call.ts";
import type { LastTry } from "./retry.ts";

/** The call with the grabbed value as its output. Undefined where the path finds nothing. */
function grabbed(grab: Grab, call: CallOutput): CallOutput | undefined {
  for (const text of [call.output, call.fallback]) {
    const data = text === undefined ? undefined : parseData(text);
    const found = data === undefined ? undefined : grab.find(data);
    if (found === undefined) continue;
    const output = typeof found === "string" ? found : found === null ? "" : JSON.stringify(found);
    return { ...call, output, fallback: undefined };
  }
  return undefined;
}

function judgeResponse(call: ResolvedCall, lastTry: LastTry, whole: CallOutput, context: StepContext): Judgement {
  const { step, request, expected, grab } = call;
  const problems = questionProblems(call.answers, lastTry.exchange.questions);
  if (lastTry.unmet) problems.push(lastTry.unmet);

  const surprise = unexpectedError(expected, whole);
  const selected = grab ? grabbed(grab, whole) : whole;
  if (step.echo !== undefined && ((selected && !surprise) || step.ignoreErrors))
    capture(context, step.echo, (selected ?? whole).output);
  // The checks were written for another response, and their failures would only bury the cause.
  if (surprise) return { problems: [...problems, surprise], contentChecked: false };

  const wantsError = expectsError(expected);
  if (wantsError && !whole.isError)
    problems.push({ message: "expected an error, but the call succeeded", actual: whole.output });
  if (request.tool?.outputSchema !== undefined && !whole.isError) {
    problems.push(...outputSchemaProblems(request.tool, whole.response.structuredContent));
    for (const warning of schemaWarnings(request.tool, "outputSchema"))
      context.rondo.warn({ ...warning, place: step.at });
  }
  if (!selected) {
    problems.push({ message: `grab found nothing at ${grab?.path}`, actual: whole.output });
    return { problems, contentChecked: false };
  }

  const checks = judgeOutput(step.expect, selected, context.scope, wantsError, context.rondo.warn);
  problems.push(...checks.problems);
  const snapshot = context.baselines?.judge({
    ...snapshotKeyOf(step, context),
    step,
    response: lastTry.exchange.response as ServerResponse,
    workspace: context.workspace,
    passing: problems.length === 0,
  });
  if (snapshot) problems.push(...snapshot.problems);
  // An error with no message helps nobody, however faithfully that is checked.
  const saysNothing = whole.isError && whole.output.trim() === "";
  const compared = checks.contentChecked || snapshot?.compared === true;
  return { problems, contentChecked: (compared && !saysNothing) || expected.code !== undefined };
}

/** Holds a call's last try to all that the step expects, and captures its output. */
export function judgeCall(call: ResolvedCall, lastTry: LastTry, context: StepContext): Judgement {
  const { exchange, output, timedOut } = lastTry;
  const { response } = exchange;
  const judgement =
    response.kind === "fault"
      ? { problems: [response.problem], contentChecked: false }
      : judgeResponse(call, lastTry, output as CallOutput, context);
  return timedOut ? { ...judgement, problems: [...judgement.problems, timedOut] } : judgement;
}
