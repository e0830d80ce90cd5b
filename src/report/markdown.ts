import { formatDuration } from "../base/duration.ts";
import type { Panel, RunInfo, Summary } from "../base/event.ts";
import { Exit } from "../base/fatal.ts";
import type { Problem } from "../base/problem.ts";
import { type CaseResult, isFailure, type Status } from "../base/result.ts";
import { clip, clipLines, counted, grouped } from "../base/words.ts";
import { BoundedSection, cell, code, codeBlock, tableHead, tableRow } from "./markdown-syntax.ts";
import { failingFirst, stopReasons, tallyText, withClippedRow } from "./outcome.ts";
import { Overview } from "./overview.ts";
import { visible } from "./printable.ts";
import type { CreateReporter } from "./reporter.ts";
import { type FailedStep, failureParts, outputLines, renderProblem, stepLines } from "./result-text.ts";
import type { Suspect } from "./suspects/suspects.ts";
import { SuiteTallies, type SuiteTally, suiteStatus, type TraitCount, TraitCounts } from "./tallies.ts";

const MOST_STEPS = 8;
const LAST_LINES = 3;
const ROOM_FOR_STEPS = 3200;
const LONGEST_FINDING = 600;
const LONGEST_VALUE = 200;
const LONGEST_OUTPUT = 1500;
const LONGEST_FAILURE = 16_000;

/** Each line is cut by itself, so that a long reply does not hide the requests below it. */
function within(lines: readonly string[], room: number): string[] {
  return lines.length === 0 ? [] : clip(clipLines(lines.join("\n"), Math.floor(room / 3)), room).split("\n");
}

/** A problem of many lines keeps its last ones, which say how to mend it. */
function problemWithin(lines: readonly string[], room: number): string[] {
  const kept = within(lines, room);
  const last = lines.slice(kept.length).slice(-LAST_LINES);
  if (last.length === 0) return kept;
  return [...within(lines.slice(0, -last.length), room), ...within(last, room / 2)];
}

/** The first problem, the others that fit whole, and what was sent. */
function stepWithin(step: FailedStep, room: number): string[] {
  let left = room;
  const problems = step.problems
    .map((lines) => problemWithin(lines, room))
    .filter((lines, at) => {
      left -= lines.join("\n").length;
      return at === 0 || left >= 0;
    });
  const moreProblems = step.moreProblems + step.problems.length - problems.length;
  return stepLines({ ...step, problems, moreProblems, sent: within(step.sent, room) });
}

/** Each part is cut by itself, so that one long message hides neither the next step nor the rerun command. */
function failureItem(result: CaseResult, namesRondo: boolean): string {
  const { lead, steps, context } = failureParts(withClippedRow(result, LONGEST_VALUE));
  const shown = steps.slice(0, MOST_STEPS);
  const outputs = outputLines(result);
  const lines = [
    ...lead,
    ...shown.flatMap((step) => stepWithin(step, Math.floor(ROOM_FOR_STEPS / shown.length))),
    ...(steps.length > shown.length ? [`and ${counted(steps.length - shown.length, "more failed step")}`] : []),
    ...context,
    ...(outputs.length === 0 ? [] : ["", ...within(outputs, LONGEST_OUTPUT)]),
  ];
  const rondo = namesRondo ? ` in ${code(result.suite.file)}` : "";
  return `✗ ${code(result.name)}${rondo}\n\n${codeBlock(lines, LONGEST_FAILURE)}`;
}

/** Bytes for each section. In all they stay below the 65,536 characters of a comment on GitHub. */
const ROOM = {
  stops: 5000,
  suites: 5000,
  suspects: 6000,
  failures: 28_000,
  panels: 11_000,
  warnings: 5000,
  tested: 2000,
} as const;
const LONGEST_BLOCK = 1200;
const SHOWN_PER_CAUSE = 3;
const MARKS: Readonly<Record<Status, string>> = { passed: "✓", failed: "✗", errored: "✗", skipped: "–" };

function problemBlock(level: "error" | "warning", problem: Problem): string {
  const text = renderProblem(level, problem);
  const lines = text.length > LONGEST_BLOCK ? problemWithin(text.split("\n"), LONGEST_BLOCK) : [text];
  return codeBlock(lines, LONGEST_FAILURE);
}

function verdictBlocks(
  summary: Summary,
  { dryRun, validates, shard }: RunInfo,
  traits: readonly TraitCount[],
): string[] {
  const { counts, durationMs, exitCode } = summary;
  const ofShard = shard ? `, shard ${shard.index} of ${shard.count}` : "";
  if (dryRun && exitCode === Exit.ok) return [`## Refrain: dry run${ofShard}`, "Nothing was started."];
  const failure = stopReasons(summary).length > 0 ? "did not finish" : validates ? "not valid" : "failed";
  const success = validates ? "Refrain: valid, and no tool was called" : "✅ Refrain: passed";
  const verdict = exitCode === Exit.ok ? success : `❌ Refrain: ${failure}`;
  const among =
    traits.length > 0 ? ` (${traits.map(({ count, word }) => `${grouped(count)} ${word}`).join(", ")})` : "";
  return [
    `## ${verdict}${ofShard}`,
    `${tallyText(counts)}${among} in ${formatDuration(durationMs)}. Exit code ${exitCode}.`,
  ];
}

function suiteBlocks(suites: readonly SuiteTally[]): string[] {
  if (suites.length < 2) return [];
  const rows = new BoundedSection(ROOM.suites);
  for (const suite of suites) {
    const { file, name, counts, isCutShort } = suite;
    const cases = name === undefined ? "not played" : `${tallyText(counts)}${isCutShort ? " (cut short)" : ""}`;
    rows.add(() => tableRow([MARKS[suiteStatus(suite)], cell(file), cases]));
  }
  return rows.blocks("### Suites", { head: tableHead(["", "suite", "cases"]) });
}

function suspectItem({ cause, count, rondo, findings }: Suspect): string {
  const lines = findings.map((finding) => `  - ${code(finding, LONGEST_FINDING)}`);
  return [`- **${counted(count, "row")}** of ${code(rondo)}: ${code(cause)}`, ...lines].join("\n");
}

function panelBlocks({ title, head, rows }: Panel, room: number): string[] {
  const width = Math.max(head.length, ...rows.slice(0, 1).map(({ cells }) => cells.length));
  const hasMarks = rows.some(({ status }) => status);
  const shown = new BoundedSection(room);
  for (const { status, cells } of failingFirst(rows))
    shown.add(() => tableRow([...(hasMarks ? [status ? MARKS[status] : ""] : []), ...cells.map(cell)]));
  const titles = [...(hasMarks ? [""] : []), ...Array.from({ length: width }, (_, at) => cell(head[at] ?? ""))];
  const heading = `### ${code(title)}`;
  return rows.length === 0 ? [heading] : shown.blocks(heading, { head: tableHead(titles) });
}

/** A summary of bounded size, for a pull request or a job's page. */
export const createReporter: CreateReporter = (sink) => {
  const overview = new Overview();
  const traits = new TraitCounts();
  const suites = new SuiteTallies();
  const failures = new BoundedSection(ROOM.failures);
  const warnings = new BoundedSection(ROOM.warnings);
  /** Failures whose cause has been shown often enough. */
  let repeats = 0;

  function page(summary: Summary): string {
    const [stops, suspects] = [new BoundedSection(ROOM.stops), new BoundedSection(ROOM.suspects)];
    for (const problem of stopReasons(summary)) stops.add(() => problemBlock("error", problem));
    for (const suspect of overview.suspects.list()) suspects.add(() => suspectItem(suspect));
    const tested = new BoundedSection(ROOM.tested);
    for (const line of overview.tested.lines()) tested.add(() => codeBlock([visible(line)], LONGEST_VALUE * 2));
    const panels = overview.panels();
    const blocks = [
      ...verdictBlocks(summary, overview.run, traits.list()),
      ...stops.blocks("### Why it stopped"),
      ...suiteBlocks(suites.list(summary)),
      ...suspects.blocks("### Suspects"),
      ...failures.blocks("### Failures", { more: repeats }),
      ...panels.flatMap((panel) => panelBlocks(panel, ROOM.panels / panels.length)),
      ...warnings.blocks("### Warnings"),
      ...tested.blocks("### What was tested"),
    ];
    return `${blocks.join("\n\n")}\n`;
  }

  return (event) => {
    const cause = overview.observe(event);
    suites.observe(event);
    if (event.type === "case" && !event.result.inPanel) {
      traits.add(event.result);
      if (cause && cause.seen > SHOWN_PER_CAUSE) repeats++;
      else if (isFailure(event.result))
        failures.add(() => failureItem(event.result, overview.run.rondos !== undefined));
    } else if (event.type === "notice" && event.level === "warning")
      warnings.add(() => problemBlock("warning", event.problem));
    else if (event.type === "end") sink.write(page(event.summary));
  };
};
