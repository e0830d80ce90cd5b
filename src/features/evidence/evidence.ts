// What a report shows of a failure besides its message, and what `--verbose` and `--artifacts` keep.

import { trafficLines, withholdCredentials } from "../../apis/traffic.ts";
import type { Flag } from "../../base/command-line.ts";
import type { RawEvidence } from "../../base/evidence.ts";
import { type JsonObject, textOf } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { isFailure, type StepResult } from "../../base/result.ts";
import { REQUESTS, STDERR } from "../../language/template/formula.ts";
import { httpErrorOf } from "../../mcp/failure.ts";
import type { McpResponse } from "../../mcp/session.ts";
import { capturedBy } from "../../rondo/analysis/walk.ts";
import type { EndedStep, Hooks, StepContext } from "../../run/hooks.ts";
import { capturesSecret, type Performed } from "../../run/step/output.ts";
import { sentBy } from "../../run/step/resolve.ts";
import { maskedRequest } from "../../steps/checks/api-request.ts";
import type { Feature } from "../feature.ts";
import { shardIn } from "../shards/shards.ts";

export const VERBOSE: Flag = {
  name: "verbose",
  task: "debugging",
  help: "Shows each step's arguments and output, passing ones too",
};
export const ARTIFACTS: Flag = {
  name: "artifacts",
  value: "DIR",
  task: "debugging",
  help: "Keeps the whole calls and logs of failed cases there",
};

/** A server that dies or hangs without a word may have said why a call earlier. */
export function withStderr(problem: Problem, during: string | undefined): Problem {
  const { stderr } = problem;
  return { ...problem, stderr: during ?? (stderr && `(nothing during this call; before it:)\n${stderr}`) };
}

/** The result of a failed call, whose first problem now shows what the server and the services wrote during it. */
async function withLogs({ result, played }: EndedStep, context: StepContext, hasJobs: boolean): Promise<StepResult> {
  const first = played?.checks.find(({ problems }) => problems.length > 0)?.problems[0];
  const { call, resolved, traffic } = played?.performed ?? {};
  const { rondo, row, excuse, environment, run } = context;
  if (traffic) withholdCredentials(traffic.exchanges, run.secrets);
  if (!first || !call?.session || !resolved) return result;
  // A failure that is likely to be cleared must not slow a run that passes.
  const during = await call.session.stderrOf(call.exchange, { waits: !resolved.step.ignoreErrors && !excuse });
  if (during && capturesSecret(resolved.step, rondo)) run.secrets.withholdTokens(during);
  const caveat =
    hasJobs && row && !rondo.isolated && !rondo.hasStackPerJob
      ? "(with --jobs, some of this may come from other rows)\n"
      : "";
  const services = environment.stack.logs
    .servicesSince(call.exchange.startedAt)
    ?.map(([name, log]) => [name, caveat + log] as const);
  // The check on requests lists them itself, and a request that had no answer shows in its own problem.
  const isListed =
    played?.checks.some(({ key, problems }) => key === REQUESTS && problems.includes(first)) ||
    (traffic?.exchanges.length === 1 && first.facts?.[0]?.[0] === "request");
  const requests =
    traffic?.exchanges.length && !isListed ? [[REQUESTS, trafficLines(traffic.exchanges)] as const] : undefined;
  const facts = requests ? [...(first.facts ?? []), ...requests] : first.facts;
  const showsStderr = played?.checks.some(({ key, problems }) => key === STDERR && problems.includes(first));
  const logged = { ...(showsStderr ? first : withStderr(first, during)), facts, services };
  return { ...result, problems: result.problems.map((problem) => (problem === first ? logged : problem)) };
}

function replyOf(response: McpResponse): JsonObject | undefined {
  if (response.kind === "result") return { result: response.result };
  const httpError = httpErrorOf(response);
  // A cookie may be a credential that no rondo could have listed.
  const { "set-cookie": _cookie, ...headers } = httpError?.headers ?? {};
  const http = httpError && { http: { status: httpError.status, headers, body: httpError.body } };
  if (response.kind === "fault") return http;
  const { code, message, data } = response;
  return { error: { code, message, ...(data !== undefined && { data }) }, ...http };
}

/** What `--artifacts` keeps of a call. Undefined without that flag. */
export function evidenceOf(
  { resolved: { request, task }, call, output, traffic }: Performed,
  context: StepContext,
): RawEvidence | undefined {
  if (!context.run.openLog || !(call ?? output)) return undefined;
  const record = {
    request: (request
      ? { method: request.method, params: request.params }
      : { step: task?.description ?? "" }) as JsonObject,
    reply: call ? replyOf(call.exchange.response) : { output: output?.output ?? "", ...output?.response },
    notifications: call?.exchange.notifications,
    apiRequests: traffic?.exchanges.map(({ request, answer = null }) => ({ ...maskedRequest(request), answer })),
  };
  return { calls: [record], logs: context.environment.stack.logs.copies };
}

/** For `--verbose`: the output before `parse` and `grab`, or what a step without one did. */
function shownOutput(
  { resolved: { step, task }, output, fault }: Performed,
  { scope }: StepContext,
): string | undefined {
  if (output || fault) return output?.output ?? "(no reply)";
  const captured = capturedBy(step).map((key) => `${key} = ${textOf(scope.find(key)?.value ?? "")}`);
  return captured.join("\n") || task?.description;
}

/** The steps of a `before` or `after` that pass are in no case, so `--verbose` tells of them in notes. */
function notesOn(phase: string, results: readonly StepResult[]): Problem[] {
  return results.flatMap(({ name, status, target = "", sent, requests, output }) => {
    if (status !== "passed" || output === undefined) return [];
    const facts = [
      ...(sent === undefined ? [] : [["sent", `${target} ${sent}`.trimStart()] as const]),
      ...(requests === undefined ? [] : [[REQUESTS, requests] as const]),
      ["output", output] as const,
    ];
    return [{ message: `the ${phase} step "${name}" passed`, facts }];
  });
}

/** A `before` that fails is no case, so its problems carry its calls. */
function withCallsInProblems(results: readonly StepResult[]): StepResult[] {
  const evidence = {
    calls: results.flatMap((result) => result.evidence?.calls ?? []),
    logs: results.flatMap((result) => result.evidence?.logs ?? []),
  };
  return results.map((result) => ({
    ...result,
    problems: result.problems.map((problem) => ({ ...problem, evidence })),
  }));
}

function keepingCalls(isVerbose: boolean, hasJobs: boolean): Hooks {
  return {
    afterStep({ step, result, played }, context) {
      const performed = played?.performed;
      if (!performed || (performed.call && !performed.call.session)) return undefined;
      const shown = isVerbose && { sent: sentBy(performed.resolved), output: shownOutput(performed, context) };
      const exchanges = (isVerbose && performed.traffic?.exchanges) || [];
      const requests = exchanges.length > 0 ? trafficLines(exchanges) : undefined;
      const kept = { ...result, ...shown, requests, evidence: evidenceOf(performed, context) };
      return withLogs({ step, result: kept, played }, context, hasJobs);
    },
    async aroundSteps(context, play) {
      const played = await play(context);
      const { phase, run } = context;
      const hasFailed = played.results.some(isFailure);
      if (phase && isVerbose) for (const note of notesOn(phase, played.results)) run.notify("note", note);
      // Rows that wait to be reported must not hold their replies. A known bug that has passed is about to fail.
      if (!phase && !hasFailed && !context.excuse)
        for (const { evidence } of played.results) if (evidence) evidence.calls = [];
      return phase === "before" && hasFailed ? { ...played, results: withCallsInProblems(played.results) } : played;
    },
  };
}

export const evidence: Feature = {
  flags: [VERBOSE, ARTIFACTS],
  async hooks({ line, options: { jobs = 1 }, run }) {
    const [isVerbose, root] = [line.has(VERBOSE), line.value(ARTIFACTS)];
    const artifacts = root ? new (await import("./artifacts.ts")).Artifacts(root, shardIn(line), run) : undefined;
    const ofSteps: Hooks =
      isVerbose || artifacts
        ? keepingCalls(isVerbose, jobs > 1)
        : { afterStep: (ended, context) => (isFailure(ended.result) ? withLogs(ended, context, jobs > 1) : undefined) };
    return {
      ...ofSteps,
      watchesCompanions: true,
      aroundRun: artifacts && ((own, play) => play(own).then(() => artifacts.close())),
      async aroundSuites({ selections, info }, play) {
        await artifacts?.open(info.inputs);
        return play({ selections, info: { ...info, verbose: isVerbose || undefined } });
      },
      aroundSuite: artifacts && ((suite, play) => play(artifacts.keptIn(suite))),
    };
  },
};
