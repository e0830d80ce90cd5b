import type { Summary } from "../base/event.ts";
import { Exit } from "../base/fatal.ts";
import { formatPlace, type Problem } from "../base/problem.ts";
import { type CaseResult, isFlaky, type StepResult, type TestedServer } from "../base/result.ts";
import { Spool } from "../base/system/streams/sink.ts";
import { failureMessage, roundedMs, showsFailure, stepPlace, stopReasons, totalOf } from "./outcome.ts";
import { Overview } from "./overview.ts";
import { jsonLine } from "./printable.ts";
import type { CreateReporter } from "./reporter.ts";
import { MOST_NOTICES } from "./tallies.ts";
import type { Tested } from "./tested.ts";

function problemFields({ message, place, expected, actual, diff, facts, stderr, services, hint }: Problem): object {
  const details = { expected, actual, diff, facts, stderr, services: services && Object.fromEntries(services), hint };
  return { message, place: place && formatPlace(place), ...details };
}

function stepFields(step: StepResult): object {
  const [first] = step.problems;
  return {
    name: step.name,
    status: step.status,
    at: stepPlace(step),
    target: step.target,
    duration_ms: roundedMs(step.durationMs),
    call_ms: step.callMs === undefined ? undefined : roundedMs(step.callMs),
    other_calls: step.otherCalls?.map(([target, ms]) => ({ target, call_ms: roundedMs(ms) })),
    sent: step.sent,
    requests: step.requests?.split("\n"),
    output: step.output,
    message: first?.message,
    expected: first?.expected,
    actual: first?.actual,
    diff: first?.diff,
    problems: first && step.problems.map(problemFields),
    more_problems: step.moreProblems,
    notes: step.notes.length > 0 ? step.notes : undefined,
  };
}

function serverFields({ name, version, protocol, reference }: TestedServer): object {
  return { name: name ?? null, version: version ?? null, protocol, reference };
}

function caseFields(result: CaseResult): object {
  const { row, suite, search, carriedOver } = result;
  return {
    name: result.name,
    rondo: suite.file,
    suite: suite.name,
    status: result.status,
    row_number: row?.number ?? null,
    source: row?.source ?? null,
    row: row ? Object.fromEntries(suite.columns.map((column, index) => [column, row.values[index]])) : null,
    duration_ms: roundedMs(result.durationMs),
    carried_over: carriedOver && { started_at: carriedOver.startedAt, servers: carriedOver.servers.map(serverFields) },
    xfail: result.xfail,
    message: showsFailure(result) ? failureMessage(result) : undefined,
    flaky: result.plays && isFlaky(result),
    plays: result.plays,
    rerun: result.rerun,
    artifacts: result.artifacts,
    calls: search?.calls,
    accepted: search?.accepted,
    findings: search?.findings,
    steps: result.steps.map(stepFields),
  };
}

function runFields(summary: Summary, { run, servers, carriedOver }: Tested): object {
  const { version, startedAt, shard, dryRun } = run;
  return {
    ok: summary.exitCode === Exit.ok,
    exit_code: summary.exitCode,
    total: totalOf(summary.counts),
    ...summary.counts,
    carried_over: carriedOver || undefined,
    duration_ms: roundedMs(summary.durationMs),
    refrain_version: version ?? null,
    started_at: startedAt ?? null,
    servers: servers.map(serverFields),
    shard,
    dry_run: dryRun || undefined,
    errors: stopReasons(summary).map(problemFields),
  };
}

export const createReporter: CreateReporter = (sink) => {
  const spool = new Spool();
  const overview = new Overview();
  const notices: object[] = [];
  let separator = "";

  async function finish(summary: Summary): Promise<void> {
    const head = Object.entries({
      ...runFields(summary, overview.tested),
      notices,
      suspects: overview.suspects.list().map(({ id, ...fields }) => fields),
      ...Object.fromEntries(overview.panels().map(({ key, data }) => [key, data])),
    });
    const lines = head.map(([key, value]) => (value === undefined ? "" : `  ${jsonLine(key)}: ${jsonLine(value)},\n`));
    sink.write(`{\n${lines.join("")}  "cases": [`);
    await spool.copyTo(sink);
    sink.write("\n  ]\n}\n");
  }

  return (event) => {
    overview.observe(event);
    if (event.type === "case") {
      spool.write(`${separator}\n    ${jsonLine(caseFields(event.result))}`);
      separator = ",";
    } else if (event.type === "notice" && notices.length < MOST_NOTICES)
      notices.push({ level: event.level, ...problemFields(event.problem) });
    return event.type === "end" ? finish(event.summary) : undefined;
  };
};
