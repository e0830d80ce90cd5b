import { join } from "node:path";
import * as fc from "fast-check";
import { Verdict } from "../../src/base/verdict.ts";
import { folder } from "../support/folder.ts";

export const zones = { name: "zones", file: "zones.rondo.yaml", columns: ["tz"] };

export function step(status = "passed", problem = {}) {
  const failed = status === "failed" || status === "errored";
  return {
    name: "time is reported",
    at: { file: "zones.rondo.yaml", line: 9 },
    status,
    durationMs: 1.1,
    target: "get_time",
    callMs: 0.9,
    problems: failed ? [{ message: "the tool returned an error: unknown zone", ...problem }] : [],
    notes: [],
  };
}

export function row(number, values, status = "passed", { suite = zones, ...problem } = {}) {
  return {
    name: `row ${number}: ${suite.columns.map((column, index) => `${column}=${values[index]}`).join(", ")}`,
    suite,
    status,
    durationMs: 1.2,
    row: { number, source: `zones.csv:${number + 1}`, values },
    steps: [step(status, problem)],
  };
}

export function rowless(name, status = "passed", { suite = zones, ...problem } = {}) {
  return { name, suite, status, durationMs: 1.2, steps: [{ ...step(status, problem), name }] };
}

/** The events of a run with these cases. `extra` events come just before its end. */
export function events(cases, { run = {}, suites, stop, checked = true, extra = [] } = {}) {
  const verdict = new Verdict();
  for (const result of cases) verdict.observe({ type: "case", result });
  verdict.observe({ type: "merged", ending: { checked, worstCode: 0, stopped: [], durationMs: 12.5 } });
  if (stop) verdict.stop(stop);
  return [
    { type: "start", run },
    ...(suites ?? [...new Set(cases.map((result) => result.suite))]).flatMap((suite) => [
      { type: "suite", suite },
      ...cases.filter((result) => result.suite === suite).map((result) => ({ type: "case", result })),
    ]),
    ...extra,
    { type: "end", summary: verdict.summary(12.5) },
  ];
}

/** The text of one report, after a trip through UTF-8 as on the way to a file. */
export async function written(format, run) {
  const { createReporter } = await import(`../../src/report/${format}.ts`);
  const pieces = [];
  const reporter = createReporter({ write: (text) => pieces.push(text), backlog: () => undefined });
  for (const event of run) await reporter(event);
  return Buffer.from(pieces.join("")).toString();
}

/** The path of a new file that holds the text. */
export const saved = (text) => join(folder({ "run.tap": text }), "run.tap");

const TRAPS = [
  ...["# SKIP", " # todo", "#", "\\", "\\#", "{", " ", "}", "- ", ": ", '"', "'", "---", "  ...", "~", "null", "<<"],
  ...["\n", "\r", "\r\n", "\t", "\0", "\x1b[2J", "\x7f", "\x85", "\xa0", "\u2028", "\u202e", "\ufeff", "\uffff"],
  ...["\ud800", "\udc00", "😀", "é", "]]>", "<!--", "</script>", "<b>", "&amp;", "=1+1", ",", ";", "__proto__", "7"],
  ...["\nok 9\n", "\nBail out!", "\n1..0\n", "# time=1ms", "# refrain end {}", "constructor"],
];

export const hostile = fc
  .array(fc.oneof({ weight: 4, arbitrary: fc.constantFrom(...TRAPS) }, fc.string({ unit: "binary", maxLength: 3 })), {
    maxLength: 5,
  })
  .map((pieces) => pieces.join(""));

const maybe = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const ms = fc.nat(100_000).map((ticks) => ticks / 100);
const status = fc.constantFrom("passed", "passed", "failed", "errored", "skipped");
const plain = { noNullPrototype: true };

const problem = fc.record(
  { message: hostile, expected: hostile, actual: hostile, diff: hostile, stderr: hostile, hint: hostile },
  { ...plain, requiredKeys: ["message"] },
);

function steps(outcome) {
  const failed = outcome === "failed" || outcome === "errored";
  const odd = fc.record(
    {
      name: hostile,
      status: fc.constant(outcome),
      durationMs: ms,
      target: maybe(hostile),
      callMs: maybe(ms),
      sent: maybe(hostile),
      problems: fc.array(problem, { minLength: Number(failed), maxLength: failed ? 2 : 0 }),
      notes: fc.array(hostile, { maxLength: 1 }),
    },
    plain,
  );
  const usual = fc.tuple(ms, maybe(ms)).map(([durationMs, callMs]) => [{ ...step(outcome), durationMs, callMs }]);
  return fc.oneof(usual, fc.array(odd, { minLength: 1, maxLength: 2 }));
}

function casesOf(suite) {
  const values = fc.tuple(...suite.columns.map(() => hostile));
  const one = status.chain((outcome) => fc.tuple(fc.constant(outcome), hostile, values, hostile, ms, steps(outcome)));
  return fc.array(one, { maxLength: 5 }).map((drawn) =>
    drawn.map(([status, label, values, source, durationMs, steps], index) => ({
      name: suite.columns.length > 0 ? `row ${index + 1}: ${label}` : `${label}${"!".repeat(index)}`,
      suite,
      status,
      durationMs,
      row: suite.columns.length > 0 ? { number: index + 1, source, values } : undefined,
      steps,
      rerun: status === "failed" ? `refrain ${label}` : undefined,
    })),
  );
}

/** The cases of one to three suites, with hostile text wherever text can be. */
export const hostileCases = fc
  .array(
    fc
      .record({ name: hostile, file: hostile, columns: fc.uniqueArray(hostile, { maxLength: 3 }) }, plain)
      .chain(casesOf),
    { minLength: 1, maxLength: 3 },
  )
  .map((suites) => suites.flat());
