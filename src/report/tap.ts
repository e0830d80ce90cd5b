import type { Summary } from "../base/event.ts";
import { type CaseOrigin, type CaseResult, isFailure, isFlaky, type Suite, type TestedServer } from "../base/result.ts";
import {
  failureMessage,
  firstFailure,
  hasRemarks,
  headline,
  notesOf,
  placedMessage,
  roundedMs,
  showsFailure,
  stepPlace,
  stopMessage,
  stopReasons,
} from "./outcome.ts";
import type { CreateReporter } from "./reporter.ts";
import { outputText } from "./result-text.ts";
import { findingLines } from "./tallies.ts";
import { comment, description, FORMAT_VERSION, rowKey, StepLog, scalar } from "./tap-syntax.ts";
import { addServer } from "./tested.ts";

/** The text that all of a suite's blocks share. */
interface Layout {
  readonly opening: string;
  readonly keys: readonly string[];
}

function layoutOf({ file, columns }: Suite): Layout {
  return {
    opening: `\n  ---\n  rondo: ${scalar(file)}\n`,
    keys: columns.map((column, index) => `    ${scalar(rowKey(column, index))}: `),
  };
}

function fields(values: Readonly<Record<string, string | undefined>>): string {
  let text = "";
  for (const key in values) if (values[key] !== undefined) text += `  ${key}: ${scalar(values[key])}\n`;
  return text;
}

function rowFields({ row }: CaseResult, { keys }: Layout): string {
  if (!row) return "";
  let text = `  source: ${scalar(row.source)}\n  row_number: ${row.number}\n  row:${keys.length > 0 ? "" : " {}"}\n`;
  for (let index = 0; index < keys.length; index++) text += `${keys[index]}${scalar(row.values[index] ?? "")}\n`;
  return row.digest === undefined ? text : `${text}  row_digest: ${scalar(row.digest)}\n`;
}

function remarks(result: CaseResult): string {
  return fields({ notes: notesOf(result).join("\n") || undefined, steps: outputText(result) });
}

function failureFields(result: CaseResult): string {
  const { step, problem } = firstFailure(result);
  const others = result.steps.filter(isFailure).flatMap(({ problems }) => problems);
  return fields({
    status: isFailure(result) ? result.status : undefined,
    xfail: result.xfail,
    step: step?.name,
    at: step && stepPlace(step),
    message: failureMessage(result),
    expected: problem?.expected,
    actual: problem?.actual,
    diff: problem?.diff,
    stderr: problem?.stderr,
    services: problem?.services?.map(([name, output]) => `${name}:\n${output}`).join("\n"),
    hint: problem?.hint,
    sent: step?.sent,
    also: others.length > 1 ? others.slice(1).map(placedMessage).join("\n") : undefined,
    artifacts: result.artifacts?.folder,
    rerun: result.rerun,
  });
}

function directive(result: CaseResult): string {
  if (result.status !== "skipped") return "";
  const { xfail } = result;
  return ` # ${xfail === undefined ? "SKIP" : "TODO"} ${description(xfail ?? headline(result))}`.trimEnd();
}

function playsFields(result: CaseResult): string {
  const { plays } = result;
  return plays
    ? `${isFlaky(result) ? "  flaky: true\n" : ""}  plays: ${plays.total}\n  failed_plays: ${plays.failed}\n`
    : "";
}

/** It stands in the test's own block, so that a report which is cut off still tells who played the row. */
function originFields({ startedAt, servers }: CaseOrigin): string {
  const items = servers.map(({ name, version, protocol, reference }) => {
    const lines = fields({ protocol, name, version }) + (reference ? "  reference: true\n" : "");
    return `      -${lines.slice(1).replace(/\n(?=.)/g, "\n      ")}`;
  });
  return `  carried_over:\n    started_at: ${scalar(startedAt)}\n    servers:${items.length > 0 ? "" : " []"}\n${items.join("")}`;
}

function testPoint(id: number, result: CaseResult, layout: Layout): string {
  const failed = showsFailure(result);
  const line = `${failed ? "not ok" : "ok"} ${id} - ${description(result.name)}${directive(result)}`;
  const details =
    (failed ? failureFields(result) + playsFields(result) : "") + (hasRemarks(result) ? remarks(result) : "");
  const found = result.search ? fields({ findings: findingLines(result.search) }) : "";
  const marks =
    (result.isUnchecked ? "  unchecked: true\n" : "") + (result.carriedOver ? originFields(result.carriedOver) : "");
  return `${line}${layout.opening}${rowFields(result, layout)}  duration_ms: ${roundedMs(result.durationMs)}\n${details}${found}${marks}  ...\n`;
}

/** No plan follows a bail-out: `1..0` would make tap-parser pass the stream. */
function ending(summary: Summary, count: number): string {
  const { exitCode, durationMs, ...rest } = summary;
  const end = comment("end", { exitCode, ...rest, durationMs: roundedMs(durationMs) });
  const reasons = stopReasons(summary);
  if (reasons.length > 0) return `${end}Bail out! ${description(stopMessage(reasons))}\n`;
  return `${end}1..${count}${count === 0 ? " # SKIP no rows to play" : ""}\n`;
}

export const createReporter: CreateReporter = (sink) => {
  const steps = new StepLog();
  let layout: Layout;
  let servers: TestedServer[] = [];
  let count = 0;
  return (event) => {
    switch (event.type) {
      case "start":
        return sink.write(`TAP version 13\n${comment("start", { format: FORMAT_VERSION, ...event.run })}`);
      case "suite":
        layout = layoutOf(event.suite);
        servers = [];
        return sink.write(steps.take() + comment("suite", event.suite));
      case "server":
        return addServer(servers, event.server) ? sink.write(comment("server", event.server)) : undefined;
      case "case":
        sink.write(testPoint(++count, event.result, layout));
        steps.add(event.result);
        return steps.isFull ? sink.write(steps.take()) : undefined;
      case "notice":
        return sink.write(comment("notice", { level: event.level, problem: event.problem }));
      case "panel":
        return sink.write(comment("panel", event.panel));
      case "suite-end":
        return sink.write(steps.take() + comment("suite_end", { isWhole: event.isWhole }));
      case "tentative": {
        const { type, ...content } = event;
        return sink.write(comment(type, content));
      }
      case "end":
        return sink.write(steps.take() + ending(event.summary, count));
      case "progress":
        return;
      default:
        return event satisfies never;
    }
  };
};
