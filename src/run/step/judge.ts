// The last stage of a step. It changes nothing: what is to be warned of comes back with the results.

import { formatDuration } from "../../base/duration.ts";
import { objectOrEmpty, tryParseJson } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { NONE } from "../../base/result.ts";
import { listed } from "../../base/words.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";
import { type CheckResult, checkResult, errorCheckResult, outputCheckResult } from "../../steps/checks/expectations.ts";
import { expectsError } from "../../steps/checks/expected-error.ts";
import { leniencyWarnings } from "../../steps/checks/graceful.ts";
import { outputSchemaProblems, schemaWarnings } from "../../steps/checks/tool-schemas.ts";
import { questionProblems } from "./answers.ts";
import { type Chosen, capturesSecret, type Performed, sentCall } from "./output.ts";

/** The problem of a `grab` that missed a secret, with the names that it could have reached in place of the output. */
function withoutOutput(problem: Problem, { data, output }: CallOutput): Problem {
  const fields = Object.keys(objectOrEmpty(data ?? tryParseJson(output)));
  const shape = fields.length > 0 ? `; its fields are ${listed(fields)}` : "";
  return { ...problem, facts: [["withheld", `the answer may hold the secret that this step captures${shape}`]] };
}

function answeredFirst({ durationMs, output }: CallOutput): Problem {
  const message = `the answer came after ${formatDuration(durationMs)}, before the call could be cancelled`;
  return { message, actual: output, hint: "cancel it sooner, or give the tool more to do" };
}

function judgeAnswer(
  performed: Performed,
  whole: CallOutput,
  chosen: Chosen,
  scope: Scope,
  rondo: Rondo,
): CheckResult[] {
  const { resolved, call, unmet } = performed;
  const { step, expected, request } = resolved;
  const { output, problem, unexpected } = chosen;
  const results: CheckResult[] = [];
  const add = (key: string, problems: readonly Problem[], warnings: readonly Problem[] = NONE): void => {
    if (problems.length + warnings.length > 0) results.push({ ...checkResult(key, problems), warnings });
  };
  if (call) add("answers", questionProblems(resolved.answers, call.exchange.questions));
  if (call && resolved.cancelAfterMs !== undefined)
    results.push(checkResult("cancel_after", call.exchange.isCancelled ? NONE : [answeredFirst(whole)]));
  if (step.retry?.until) results.push(checkResult("until", unmet ? [unmet] : NONE));

  const wantsError = expectsError(expected);
  const wrongKind =
    unexpected ??
    (wantsError && !whole.isError
      ? { message: `expected an error, but the ${call ? "call" : "step"} succeeded`, actual: whole.output }
      : undefined);
  if (wrongKind) add("answer", [wrongKind]);
  for (const expectation of step.expect)
    if (expectation.check.kind === "error") results.push(errorCheckResult(expectation, whole, scope, !wrongKind));
  // The other checks were written for another answer, and their failures would only bury the cause.
  if (unexpected) return results;
  if (expected.graceful && !wantsError) {
    if (whole.isError) {
      const others = step.expect.filter(({ check }) => check.kind === "output" && check.ignoresOutput);
      return [...results, ...others.map((expectation) => outputCheckResult(expectation, whole, scope, true))];
    }
    add("graceful", NONE, leniencyWarnings(sentCall(resolved)));
  }
  const tool = request?.tool;
  if (tool?.outputSchema !== undefined && !whole.isError && !call?.exchange.isCancelled)
    add(
      "outputSchema",
      outputSchemaProblems(tool, whole.response.structuredContent),
      schemaWarnings(tool, "outputSchema"),
    );
  if (problem) {
    // An error has nothing to grab, which matters only to a check. `until` has said as much of a text that is no JSON.
    const isHarmless = performed.isErrorAccepted && step.expect.every(({ check }) => check.kind === "error");
    if (!isHarmless && !unmet?.message.endsWith(problem.message))
      add("grab", [capturesSecret(step, rondo) && !whole.isError ? withoutOutput(problem, output) : problem]);
    return results;
  }
  for (const expectation of step.expect)
    if (expectation.check.kind === "output") results.push(outputCheckResult(expectation, output, scope, wantsError));
  return results;
}

/** Holds an action's last try to all that its step expects. */
export function judge(performed: Performed, chosen: Chosen | undefined, scope: Scope, rondo: Rondo): CheckResult[] {
  const { output, fault, timedOut, traffic } = performed;
  const results = output && chosen ? judgeAnswer(performed, output, chosen, scope, rondo) : [];
  // A request that had no answer is the cause of whatever else went wrong. An unused route is more often the effect.
  if (traffic?.problems.length) results.unshift(checkResult("routes", traffic.problems));
  if (fault) results.push(checkResult("answer", [fault]));
  if (timedOut) results.push(checkResult("timeout", [timedOut]));
  const missing = traffic?.missing() ?? NONE;
  if (missing.length > 0) results.push(checkResult("routes", missing));
  return results;
}
