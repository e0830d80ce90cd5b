// A capture is known only once it has been made. These keep the reply that brings a secret one from showing sooner.
import { callOutputOf } from "../../action/call-output.ts";
import type { CallOutput } from "../../check/call-output.ts";
import { refusalOf } from "../../mcp/failure.ts";
import type { McpResponse } from "../../mcp/session.ts";
import { objectOrEmpty, textsIn, tryParseJson } from "../../model/json.ts";
import type { Problem } from "../../model/problem.ts";
import { listed } from "../../model/words.ts";
import { capturedBy } from "../../rondo/analysis/walk.ts";
import type { Step } from "../../rondo/plan.ts";
import { secretTextsOf } from "../../rondo/secrets.ts";
import { chosenOutput } from "./chosen-output.ts";
import type { StepContext } from "./context.ts";
import type { ResolvedCall } from "./resolve-call.ts";

export function capturesSecret(step: Step, { rondo: { secretCaptures } }: Pick<StepContext, "rondo">): boolean {
  return secretCaptures.size > 0 && capturedBy(step).some((key) => secretCaptures.has(key));
}

/** Plays steps while the trace and the notices wait for any secret that those capture. */
export function holdingOutput<T>({ rondo, secrets }: StepContext, play: () => Promise<T>): Promise<T> {
  if (rondo.secretCaptures.size === 0) return play();
  const release = secrets.hold();
  return play().finally(release);
}

/** Hides the secret in one try's response, which may never be captured: its `grab` may miss, or another try follow. */
export function withholdResponse(call: ResolvedCall, response: McpResponse, { rondo, secrets }: StepContext): void {
  if (response.kind === "fault") {
    const { facts = [], actual = "", stderr = "" } = response.problem;
    secrets.withholdTokens([...facts.flat(), actual, stderr, refusalOf(response)?.body].join("\n"));
    return;
  }
  const whole = callOutputOf(call.step.action, response, 0);
  const { chosen, problem } = chosenOutput(call, whole);
  if (whole.isError) secrets.withholdTokens(textsIn(whole.response).join("\n"));
  else if (problem) for (const text of [whole.output, ...whole.blocks]) secrets.withhold(text);
  else if (capturedBy(call.step).some((key) => secretTextsOf(rondo.plan, key, chosen.output).length > 0))
    secrets.withhold(chosen.output);
}

/** The problem of a `grab` that missed, with the names that it could have reached in the withheld output. */
export function withheldProblem(problem: Problem, { data, output }: CallOutput): Problem {
  const fields = Object.keys(objectOrEmpty(data ?? tryParseJson(output)));
  const shape = fields.length > 0 ? `; its fields are ${listed(fields)}` : "";
  return { ...problem, facts: [["withheld", `the answer may hold the secret that this step captures${shape}`]] };
}
