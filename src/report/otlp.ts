import { version } from "../../package.json";
import type { RunEvent, Summary } from "../base/event.ts";
import { type CaseResult, isFailure, type Status, type StepResult, type Suite } from "../base/result.ts";
import { epochMs, newSpanId, newTraceId, rondoSpanId } from "../base/span.ts";
import { counted } from "../base/words.ts";
import { resourceAttributes } from "./otlp-variables.ts";
import { factsText, headline, playsText, stepPlace, stopMessage, stopReasons, UNFINISHED_RUN } from "./outcome.ts";
import { jsonLine } from "./printable.ts";
import type { CreateReporter } from "./reporter.ts";
import { findingLines } from "./tallies.ts";
import { originText, Tested, testedFields } from "./tested.ts";

/** OTLP/JSON has its enums as numbers. */
const KIND = { internal: 1, client: 3 } as const;
const STATUS = { unset: 0, ok: 1, error: 2 } as const;

type Attributes = Readonly<Record<string, string | number | undefined>>;

interface Span {
  readonly traceId: string;
  readonly spanId: string;
  readonly parentSpanId?: string;
  readonly name: string;
  readonly kind?: number;
  readonly startedAt: number;
  readonly endedAt: number;
  readonly status: Status;
  /** Why the span's step or case failed. */
  readonly message?: string;
  readonly attributes: Attributes;
}

/** A rondo's trace so far. A merged report has one for each shard. */
interface Trace {
  startedAt: number;
  endedAt: number;
  failures: number;
}

function keyValues(attributes: Attributes): object[] {
  return Object.entries(attributes).flatMap(([key, value]) => {
    if (value === undefined) return [];
    return {
      key,
      value: typeof value === "string" ? { stringValue: value.toWellFormed() } : { intValue: String(value) },
    };
  });
}

/** A time is written as text, since the number is too large for JSON. */
function nanoseconds(ms: number): string {
  return `${Math.round(ms * 1000)}000`;
}

function encoded({ startedAt, endedAt, status, message, attributes, kind, name, ...ids }: Span): string {
  const code = isFailure({ status }) ? STATUS.error : status === "passed" ? STATUS.ok : STATUS.unset;
  return jsonLine({
    ...ids,
    name: name.toWellFormed(),
    kind: kind ?? KIND.internal,
    startTimeUnixNano: nanoseconds(startedAt),
    endTimeUnixNano: nanoseconds(endedAt),
    attributes: keyValues({ "refrain.status": status, ...attributes }),
    status: { code, message: code === STATUS.error ? message?.toWellFormed() : undefined },
  });
}

/** What stands around a request's spans, which are joined by commas. Throws a FatalError for a wrong variable. */
export function envelope(): { opening: string; closing: string } {
  const resource = jsonLine({ attributes: keyValues(resourceAttributes()) });
  const scope = jsonLine({ name: "refrain", version });
  return {
    opening: `{"resourceSpans":[{"resource":${resource},"scopeSpans":[{"scope":${scope},"spans":[`,
    closing: "]}]}]}\n",
  };
}

/** The names under `test` are those of OpenTelemetry's semantic conventions. */
function caseAttributes({ name, suite, status, row, rerun, xfail, plays, artifacts, search }: CaseResult): Attributes {
  return {
    "test.case.name": name,
    "test.case.result.status": status === "skipped" ? undefined : status === "passed" ? "pass" : "fail",
    "refrain.row_number": row?.number,
    "refrain.source": row?.source,
    "refrain.rerun": rerun,
    "refrain.artifacts": artifacts?.folder,
    "refrain.findings": search && findingLines(search),
    "refrain.xfail": xfail,
    "refrain.plays": plays && playsText(plays),
    ...Object.fromEntries(row ? suite.columns.map((column, index) => [`row.${column}`, row.values[index]]) : []),
  };
}

/** What the semantic conventions for MCP require of a client's span. */
function callAttributes(step: StepResult): Attributes {
  if (!step.span) return {};
  const { method, subject, requestId, protocol, code, errorType } = step.span;
  const isToolCall = method === "tools/call";
  return {
    "mcp.method.name": method,
    "mcp.protocol.version": protocol,
    "mcp.resource.uri": /^(?:resources|subscriptions)\//.test(method) ? subject : undefined,
    "gen_ai.operation.name": isToolCall ? "execute_tool" : undefined,
    "gen_ai.tool.name": isToolCall ? (subject ?? step.target) : undefined,
    "gen_ai.prompt.name": method === "prompts/get" ? subject : undefined,
    "jsonrpc.request.id": requestId,
    "rpc.response.status_code": code?.toString(),
    // A backend counts every span that has one as an error, and a step may expect its error.
    "error.type": isFailure(step) ? errorType : undefined,
  };
}

function stepAttributes(step: StepResult): Attributes {
  const [problem] = step.problems;
  return {
    ...callAttributes(step),
    "refrain.at": stepPlace(step),
    "refrain.sent": step.sent,
    "refrain.expected": problem?.expected,
    "refrain.actual": problem?.actual,
    "refrain.facts": problem?.facts && factsText(problem),
    "refrain.stderr": problem?.stderr,
    "refrain.output": step.output,
  };
}

function testedAttributes(...of: Parameters<typeof testedFields>): Attributes {
  const { refrain_version, started_at, servers } = testedFields(...of);
  return { "refrain.version": refrain_version, "refrain.started_at": started_at, "refrain.servers": servers };
}

/** Turns events into spans, each as its JSON: one for each rondo, row and call. */
export class Spans {
  #suite?: Suite;
  readonly #tested = new Tested();
  /** The cases that are carried over made no call in this run, and have a trace to themselves. */
  #carriedTraceId?: string;
  readonly #traces = new Map<string, Trace>();
  /** The trace of the latest call, for the cases that made none. */
  #traceId?: string;
  /** A step that carried no `traceparent` has no time of day, and is laid behind the one before it. */
  #now = epochMs();

  constructor(private readonly write: (span: string) => void) {}

  observe(event: RunEvent): void {
    if (event.type === "suite-end") this.#endSuite(!event.isWhole);
    else if (event.type === "suite" || event.type === "end")
      this.#endSuite(event.type === "end" && stopReasons(event.summary).length > 0);
    this.#tested.observe(event);
    if (event.type === "suite") this.#suite = event.suite;
    else if (event.type === "case") this.#case(event.result);
    else if (event.type === "end") this.#stopped(event.summary);
  }

  #case(result: CaseResult): void {
    const { row, status, name, xfail, carriedOver } = result;
    const steps = carriedOver ? [] : result.steps;
    if (carriedOver) this.#carriedTraceId ??= newTraceId();
    const first = steps.find(({ span }) => span)?.span;
    const traceId = (carriedOver && this.#carriedTraceId) ?? first?.traceId ?? this.#traceId ?? newTraceId();
    const startedAt = first?.startedAt ?? this.#now;
    const ofRondo = rondoSpanId(traceId);
    const attributes = { ...caseAttributes(result), "refrain.carried_over": carriedOver && originText(carriedOver) };
    if (!carriedOver) this.#traceId = traceId;
    this.#now = startedAt;
    if (!row && steps.length === 1) {
      this.#step({ ...(steps[0] as StepResult), name, status }, traceId, ofRondo, attributes);
    } else {
      const spanId = newSpanId();
      for (const step of steps) {
        if (xfail !== undefined && isFailure(step))
          this.#step({ ...step, status: "skipped" }, traceId, spanId, { "refrain.xfail": xfail });
        else if (step.target !== undefined || isFailure(step)) this.#step(step, traceId, spanId);
        else this.#now += step.durationMs;
      }
      const times = { startedAt, endedAt: this.#now };
      const message = headline(result);
      this.write(encoded({ traceId, spanId, parentSpanId: ofRondo, name, ...times, status, message, attributes }));
    }
    const trace = this.#traces.getOrInsert(traceId, { startedAt, endedAt: startedAt, failures: 0 });
    trace.startedAt = Math.min(trace.startedAt, startedAt);
    trace.endedAt = Math.max(trace.endedAt, this.#now);
    if (isFailure(result)) trace.failures++;
  }

  #step(step: StepResult, traceId: string, parentSpanId: string, ofCase?: Attributes): void {
    const { span, name, status, durationMs, problems, target } = step;
    // The calls of a hook carried the rondo's own id.
    const spanId = span && span.spanId !== rondoSpanId(traceId) ? span.spanId : newSpanId();
    const startedAt = span?.startedAt ?? this.#now;
    this.#now = startedAt + durationMs;
    const kind = target === undefined ? KIND.internal : KIND.client;
    const outcome = { status, message: problems[0]?.message, attributes: { ...ofCase, ...stepAttributes(step) } };
    this.write(encoded({ traceId, spanId, parentSpanId, name, kind, startedAt, endedAt: this.#now, ...outcome }));
  }

  #endSuite(mayBeCutShort: boolean): void {
    for (const [traceId, { failures, ...times }] of this.#traces) {
      const { name, file } = this.#suite as Suite;
      const attributes = {
        "test.suite.name": name,
        "refrain.rondo": file,
        ...testedAttributes(this.#tested.run, this.#tested.ofSuite),
      };
      const outcome = {
        status: failures > 0 ? "failed" : mayBeCutShort ? "skipped" : "passed",
        message: `${counted(failures, "case")} failed`,
      } as const;
      this.write(encoded({ traceId, spanId: rondoSpanId(traceId), name, ...times, ...outcome, attributes }));
    }
    this.#traces.clear();
    this.#traceId = undefined;
    this.#carriedTraceId = undefined;
  }

  #stopped(summary: Summary): void {
    const message = stopMessage(stopReasons(summary));
    if (message === "") return;
    const ids = { traceId: newTraceId(), spanId: newSpanId(), name: UNFINISHED_RUN };
    const attributes = {
      "refrain.exit_code": summary.exitCode,
      ...testedAttributes(this.#tested.run, this.#tested.servers),
    };
    this.write(encoded({ ...ids, startedAt: this.#now, endedAt: this.#now, status: "errored", message, attributes }));
  }
}

/** One request of OTLP/JSON, on one line, as a collector reads it from a file. */
export const createReporter: CreateReporter = (sink) => {
  const { opening, closing } = envelope();
  let separator = "";
  const spans = new Spans((span) => {
    sink.write(separator + span);
    separator = ",";
  });
  return (event) => {
    if (event.type === "start") sink.write(opening);
    spans.observe(event);
    if (event.type === "end") sink.write(closing);
  };
};
