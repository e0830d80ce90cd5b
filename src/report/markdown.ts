import { formatDuration } from "../model/duration.ts";
import type { Panel, RunEvent, RunInfo, Summary } from "../model/event.ts";
import { Exit } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import { type CaseResult, isFailure, type Status } from "../model/result.ts";
import { counted, grouped } from "../model/words.ts";
import { failureItem } from "./markdown/failure.ts";
import { Bounded, cell, code, codeBlock, tableHead, tableRow } from "./markdown/syntax.ts";
import { stopReasons } from "./outcome.ts";
import { failingFirst } from "./panel-rows.ts";
import { renderProblem } from "./problem-text.ts";
import type { CreateReporter } from "./reporter.ts";
import { type Suspect, Suspects } from "./suspects.ts";
import { KnownBugs } from "./tallies/known-bugs.ts";
import { SuiteTallies, type SuiteTally, suiteStatus, tallyText } from "./tallies/suites.ts";
import { type TraitCount, TraitCounts } from "./tallies/traits.ts";

/** Bytes for each section. In all they stay below the 65,536 characters of a comment on GitHub. */
const ROOM = { stops: 5000, suites: 5000, suspects: 6000, failures: 28_000, panels: 11_000, warnings: 5000 } as const;
const LONGEST_BLOCK = 1200;
const SHOWN_PER_CAUSE = 3;
const MARKS: Readonly<Record<Status, string>> = { passed: "✓", failed: "✗", errored: "✗", skipped: "–" };

function problemBlock(level: "error" | "warning", problem: Problem): string {
  return codeBlock([renderProblem(level, problem)], LONGEST_BLOCK);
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
  const rows = new Bounded(ROOM.suites);
  for (const suite of suites) {
    const { file, name, counts, isLast } = suite;
    const cases = name === undefined ? "not played" : `${tallyText(counts)}${isLast ? " (the last to play)" : ""}`;
    rows.add(() => tableRow([MARKS[suiteStatus(suite)], cell(file), cases]));
  }
  return rows.blocks("### Suites", { head: tableHead(["", "suite", "cases"]) });
}

function suspectItem({ cause, count, rondo, findings }: Suspect): string {
  const lines = findings.map((finding) => `  - ${code(finding)}`);
  return [`- **${counted(count, "row")}** of ${code(rondo)}: ${code(cause)}`, ...lines].join("\n");
}

function panelBlocks({ title, head, rows }: Panel, room: number): string[] {
  const width = Math.max(head.length, ...rows.slice(0, 1).map(({ cells }) => cells.length));
  const hasMarks = rows.some(({ status }) => status);
  const shown = new Bounded(room);
  for (const { status, cells } of failingFirst(rows))
    shown.add(() => tableRow([...(hasMarks ? [status ? MARKS[status] : ""] : []), ...cells.map(cell)]));
  const titles = [...(hasMarks ? [""] : []), ...Array.from({ length: width }, (_, at) => cell(head[at] ?? ""))];
  const heading = `### ${code(title)}`;
  return rows.length === 0 ? [heading] : shown.blocks(heading, { head: tableHead(titles) });
}

class MarkdownReport {
  readonly #suspects = new Suspects();
  readonly #knownBugs = new KnownBugs();
  readonly #traits = new TraitCounts();
  readonly #suites = new SuiteTallies();
  readonly #failures = new Bounded(ROOM.failures);
  readonly #warnings = new Bounded(ROOM.warnings);
  readonly #panels: Panel[] = [];
  #run: RunInfo = {};
  /** Failures whose cause has been shown often enough. */
  #repeats = 0;

  observe(event: RunEvent): void {
    this.#suites.observe(event);
    if (event.type === "start") this.#run = event.run;
    else if (event.type === "case") this.#case(event.result);
    else if (event.type === "panel") this.#panels.push(event.panel);
    else if (event.type === "notice" && event.level === "warning")
      this.#warnings.add(() => problemBlock("warning", event.problem));
  }

  page(summary: Summary): string {
    const [stops, suspects] = [new Bounded(ROOM.stops), new Bounded(ROOM.suspects)];
    for (const problem of stopReasons(summary)) stops.add(() => problemBlock("error", problem));
    for (const suspect of this.#suspects.list()) suspects.add(() => suspectItem(suspect));
    const panels = [...this.#knownBugs.panels(), ...this.#panels];
    const blocks = [
      ...verdictBlocks(summary, this.#run, this.#traits.list()),
      ...stops.blocks("### Why it stopped"),
      ...suiteBlocks(this.#suites.list(summary)),
      ...suspects.blocks("### Suspects"),
      ...this.#failures.blocks("### Failures", { more: this.#repeats }),
      ...panels.flatMap((panel) => panelBlocks(panel, ROOM.panels / panels.length)),
      ...this.#warnings.blocks("### Warnings"),
    ];
    return `${blocks.join("\n\n")}\n`;
  }

  #case(result: CaseResult): void {
    if (result.inPanel) return;
    this.#knownBugs.add(result);
    this.#traits.add(result);
    const seen = this.#suspects.add(result)?.seen ?? 1;
    if (!isFailure(result)) return;
    if (seen > SHOWN_PER_CAUSE) this.#repeats++;
    else this.#failures.add(() => failureItem(result));
  }
}

/** A summary of bounded size, for a pull request or a job's page. */
export const createReporter: CreateReporter = (sink) => {
  const report = new MarkdownReport();
  return (event) => (event.type === "end" ? sink.write(report.page(event.summary)) : report.observe(event));
};
