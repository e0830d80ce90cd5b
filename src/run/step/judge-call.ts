import type { ServerResponse } from "../../action/call-output.ts";
import type { CallOutput } from "../../check/call-output.ts";
import { type Judgement, judgeOutput } from "../../check/expectations.ts";
import { expectsError, unexpectedError, unexpectedStatus } from "../../check/expected-error.ts";
import { gracelessProblem, leniencyWarnings } from "../../check/graceful.ts";
import { outputSchemaProblems, schemaWarnings } from "../../check/tool-schemas.ts";
import { objectOrEmpty } from "../../model/json.ts";
import type { Problem } from "../../model/problem.ts";
import { questionProblems } from "./answers.ts";
import { chosenOutput } from "./chosen-output.ts";
import { captureOutput, type StepContext, snapshotKeyOf } from "./context.ts";
import type { ResolvedCall } from "./resolve-call.ts";
import type { LastTry } from "./retry.ts";
import { capturesSecret, withheldProblem } from "./secret-captures.ts";

/** Under `--against`: how a response compares with the reference's. */
export interface ReferenceCheck {
  /** Both gave the same error, which the step then need not expect. */
  readonly sharesError: boolean;
  problems(): Problem[];
  wasCompared(): boolean;
}

interface CallJudgement extends Judgement {
  readonly skippedBaseline?: boolean;
}

function judgeResponse(
  call: ResolvedCall,
  lastTry: LastTry,
  whole: CallOutput,
  context: StepContext,
  reference?: ReferenceCheck,
): CallJudgement {
  const { step, request, expected, modifiers } = call;
  const problems = questionProblems(call.answers, lastTry.exchange.questions);
  if (lastTry.unmet) problems.push(lastTry.unmet);

  const sharesError = reference?.sharesError === true;
  const sent = { args: objectOrEmpty(request.params.arguments ?? request.params), tool: request.tool };
  const graceless = expected.graceful ? gracelessProblem(lastTry.exchange, sent) : undefined;
  const surprise =
    graceless ?? (sharesError ? undefined : (unexpectedStatus(expected, whole) ?? unexpectedError(expected, whole)));
  const { chosen, problem } = chosenOutput(call, whole);
  const isWanted = !problem && !surprise && !sharesError;
  if (isWanted || step.ignoreErrors) captureOutput(step, chosen, context, !isWanted);
  const differences = reference?.problems();
  if (differences?.length) {
    problems.unshift(...differences);
    // The diff shows the error already.
    if (surprise && !expectsError(expected) && reference?.wasCompared()) return { problems, contentChecked: false };
  }
  // The checks were written for another response, and their failures would only bury the cause.
  if (surprise) return { problems: [...problems, surprise], contentChecked: false };

  const wantsError = expectsError(expected);
  const withBaseline = (own: Judgement, isOptional = false): CallJudgement => {
    const snapshot = context.baselines?.judge({
      ...snapshotKeyOf(step, context),
      step,
      response: lastTry.response as ServerResponse,
      scope: context.scope,
      sessions: context.sessions,
      modifiers,
      workspace: context.workspace,
      ports: context.ports(),
      passing: problems.length === 0 && !sharesError,
      isOptional,
    });
    if (snapshot) problems.push(...snapshot.problems);
    const wasCompared = reference?.wasCompared() === true;
    // An error with no message helps nobody, however faithfully that is checked.
    const saysNothing = whole.isError && whole.output.trim() === "";
    const compared = own.contentChecked || (!isOptional && (snapshot?.compared === true || wasCompared));
    return {
      problems,
      contentChecked: (compared && !saysNothing) || expected.code !== undefined,
      checks: snapshot?.isCheck || wasCompared || step.retry?.until ? "made" : own.checks,
      skippedBaseline: snapshot?.isLeftOut,
    };
  };
  if (expected.graceful && !wantsError) {
    if (whole.isError) return withBaseline({ problems, contentChecked: false, checks: "made" }, true);
    for (const warning of leniencyWarnings(sent)) context.rondo.warn({ ...warning, place: step.at });
  }
  if (wantsError && !whole.isError)
    problems.push({ message: "expected an error, but the call succeeded", actual: whole.output });
  if (request.tool?.outputSchema !== undefined && !whole.isError) {
    problems.push(...outputSchemaProblems(request.tool, whole.response.structuredContent));
    for (const warning of schemaWarnings(request.tool, "outputSchema"))
      context.rondo.warn({ ...warning, place: step.at });
  }
  if (problem) {
    // An error has nothing to grab, which matters only to a check.
    if (sharesError && step.expect.every(({ check }) => check.kind === "error"))
      return withBaseline({ problems, contentChecked: false }, true);
    // `until` has said as much of a text that cannot be parsed.
    if (!lastTry.unmet?.message.endsWith(problem.message))
      problems.push(capturesSecret(step, context) && !whole.isError ? withheldProblem(problem, chosen) : problem);
    return { problems, contentChecked: false };
  }

  const checks = judgeOutput(step.expect, chosen, context.scope, wantsError, context.rondo.warn);
  problems.push(...checks.problems);
  return withBaseline(checks);
}

/** Holds a call's last try to all that the step expects, and captures its output. */
export function judgeCall(
  call: ResolvedCall,
  lastTry: LastTry,
  context: StepContext,
  reference?: ReferenceCheck,
): CallJudgement {
  const { response, output, timedOut } = lastTry;
  const judgement =
    response.kind === "fault"
      ? { problems: [response.problem], contentChecked: false }
      : judgeResponse(call, lastTry, output as CallOutput, context, reference);
  return timedOut ? { ...judgement, problems: [...judgement.problems, timedOut] } : judgement;
}
