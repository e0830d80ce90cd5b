import { refusalOf } from "../../mcp/failure.ts";
import type { Exchange, McpResponse, Session } from "../../mcp/session.ts";
import type { JsonObject } from "../../model/json.ts";
import type { Problem } from "../../model/problem.ts";
import { isFailure, type StepResult } from "../../model/result.ts";
import type { CallStep } from "../../rondo/plan.ts";
import type { StepContext } from "./context.ts";
import type { StepOutcome } from "./outcome.ts";
import { type ResolvedCall, sentBy } from "./resolve-call.ts";
import type { LastTry } from "./retry.ts";
import { capturesSecret } from "./secret-captures.ts";

function servicesDuring({ startedAt }: Exchange, { logs, evidence, row, rondo }: StepContext): Problem["services"] {
  const outputs = logs.servicesSince(startedAt);
  if (!evidence?.hasJobs || !row || rondo.isolated) return outputs;
  return outputs?.map(([name, output]) => [name, `(with --jobs, some of this may come from other rows)\n${output}`]);
}

/** A server that dies or hangs without a word may have said why a call earlier. */
export function withStderr(problem: Problem, during: string | undefined): Problem {
  const { stderr } = problem;
  return { ...problem, stderr: during ?? (stderr && `(nothing during this call; before it:)\n${stderr}`) };
}

/** A failed call's problems, of which the first now shows what the server and the services wrote during it. */
export async function withLogs(
  problems: readonly Problem[],
  step: CallStep,
  session: Session,
  exchange: Exchange,
  context: StepContext,
): Promise<Problem[]> {
  const [first, ...rest] = problems as [Problem, ...Problem[]];
  // A failure that is likely to be cleared must not slow a run that passes.
  const during = await session.stderrOf(exchange, { waits: !step.ignoreErrors && !context.mayBeExcused });
  if (during && capturesSecret(step, context)) context.secrets.withholdTokens(during);
  return [{ ...withStderr(first, during), services: servicesDuring(exchange, context) }, ...rest];
}

function replyOf(response: McpResponse): JsonObject | undefined {
  if (response.kind === "result") return { result: response.result };
  const refusal = refusalOf(response);
  // A cookie may be a credential that no rondo could have listed.
  const { "set-cookie": _cookie, ...headers } = refusal?.headers ?? {};
  const http = refusal && { http: { status: refusal.status, headers, body: refusal.body } };
  if (response.kind === "fault") return http;
  const { code, message, data } = response;
  return { error: { code, message, ...(data !== undefined && { data }) }, ...http };
}

/** The outcome of a call that was sent, with what `--verbose` and `--artifacts` keep of it. */
export function withRecord(
  outcome: StepOutcome,
  { request }: ResolvedCall,
  { exchange, output }: LastTry,
  { evidence, logs }: StepContext,
): StepOutcome {
  const { method, params } = request;
  const { response, notifications } = exchange;
  return {
    ...outcome,
    ...(evidence?.verbose && { sent: sentBy(request), output: output?.output ?? "(no reply)" }),
    evidence: evidence?.artifacts && {
      calls: [{ request: { method, params }, reply: replyOf(response), notifications }],
      logs: logs.copies,
    },
  };
}

/** Lets go of the calls of a row that has passed. */
export function forgetCalls(results: readonly StepResult[]): void {
  if (!results.some(isFailure)) for (const { evidence } of results) if (evidence) evidence.calls = [];
}
