import { createHistogram, type RecordableHistogram } from "node:perf_hooks";
import { formatDuration } from "../../base/duration.ts";
import type { Panel, RunInfo, Summary } from "../../base/event.ts";
import { Exit } from "../../base/fatal.ts";
import { type CaseResult, failuresIn, isFailure, timedCalls } from "../../base/result.ts";
import { counted, grouped, listed } from "../../base/words.ts";
import { failingFirst, stopReasons, totalOf } from "../outcome.ts";
import { visible } from "../printable.ts";
import { renderProblem } from "../result-text.ts";
import type { Suspect } from "../suspects/suspects.ts";
import { type FirstNotices, isFinished, type SuiteTally, suiteStatus } from "../tallies.ts";
import { termFor } from "./browser/terms.ts";
import { causeView, type PlainFailures, suiteView } from "./cases.ts";
import { figuresOf, MARKS } from "./templates.ts";

/** In percent of the bar: what one case among many gets, and what marks an early end of unknown length. */
const LEAST_SHARE = 0.8;
const LEAST_UNPLAYED_SHARE = 12;

const FILLS = { passed: "green", failed: "red", errored: "orange", skipped: "silver", unplayed: "gainsboro" };

interface RunOutcome {
  readonly run: RunInfo;
  readonly summary: Summary;
  readonly suites: readonly SuiteTally[];
  /** The names of failed suites that are no rondo's, such as coverage. */
  readonly failedGates: readonly string[];
  /** A rondo without a table counts as one. */
  readonly rowsPlayed: number;
}

function verdictOf({ run, summary }: RunOutcome): { outcome: string; word: string } {
  if (stopReasons(summary).length > 0) return { outcome: "unfinished", word: "Did not finish" };
  if (run.validates)
    return summary.exitCode === Exit.ok
      ? { outcome: "dry-run", word: "Valid" }
      : { outcome: "failed", word: "Not valid" };
  if (summary.exitCode !== Exit.ok) return { outcome: "failed", word: run.dryRun ? "Dry run failed" : "Failed" };
  return run.dryRun ? { outcome: "dry-run", word: "Dry run" } : { outcome: "passed", word: "Passed" };
}

/** What the verdict is said of. Of a failure, that is only what failed. */
function subjectOf(outcome: string, { suites, failedGates }: RunOutcome): string {
  const played = suites.filter(({ name }) => name !== undefined);
  const failed = played.filter(({ counts }) => failuresIn(counts) > 0);
  const only = suites.length === 1 ? played[0]?.name : undefined;
  const among = ({ length }: readonly SuiteTally[]): string =>
    `${grouped(length)} of ${counted(suites.length, "suite")}`;
  if (outcome === "failed") return listed([...(failed.length > 0 ? [only ?? among(failed)] : []), ...failedGates]);
  if (suites.length < 2) return only ?? "";
  return outcome === "unfinished" ? `after ${among(suites.filter(isFinished))}` : counted(played.length, "suite");
}

function barOf({ counts }: Summary, isUnfinished: boolean, unplayed: number): object[] {
  const share = (count: number): number => (100 * count) / (totalOf(counts) + unplayed || 1);
  const parts = [
    ...figuresOf(counts).map(({ status, count }) => ({ kind: status, share: Math.max(LEAST_SHARE, share(count)) })),
    ...(isUnfinished ? [{ kind: "unplayed", share: Math.max(LEAST_UNPLAYED_SHARE, share(unplayed)) }] : []),
  ];
  const fills: Record<string, string> = { ...FILLS, ...(isUnfinished && { passed: "gray" }) };
  const sumOf = (some: typeof parts): number => some.reduce((sum, part) => sum + part.share, 0);
  const percent = (some: typeof parts): string => `${((100 * sumOf(some)) / sumOf(parts)).toFixed(2)}%`;
  return parts.map((part, at) => ({
    kind: part.kind,
    fill: fills[part.kind],
    x: percent(parts.slice(0, at)),
    width: percent([part]),
  }));
}

/** The top of the page. */
export function verdictView(ran: RunOutcome): object {
  const { summary, run, rowsPlayed } = ran;
  const { counts, durationMs, exitCode } = summary;
  const { outcome, word } = verdictOf(ran);
  const subject = subjectOf(outcome, ran);
  const isUnfinished = outcome === "unfinished";
  const unplayed = isUnfinished ? Math.max(0, (run.expectedRows ?? 0) - rowsPlayed) : 0;
  const facts = [
    `${counted(totalOf(counts), "case")} in ${formatDuration(durationMs)}`,
    run.shard && `shard ${run.shard.index} of ${run.shard.count}`,
    run.dryRun && "nothing was started",
    run.validates && "no tool was called",
    `exit code ${exitCode}`,
  ];
  return {
    outcome,
    word,
    subject,
    title: `${subject || "Refrain"}: ${word.toLowerCase()}`,
    facts: facts.filter(Boolean),
    bar: barOf(summary, isUnfinished, unplayed),
    figures: figuresOf(counts),
    unplayed,
    stops: stopReasons(summary).map((reason) => renderProblem("error", reason)),
  };
}

/** A longer cell is a sentence, which a phone has no room for in a column. */
const LONGEST_FIGURE = 40;

export function suiteRows(suites: readonly SuiteTally[], failures: PlainFailures): object[] {
  if (suites.length < 2) return [];
  return suites.map((suite) => {
    const status = suiteStatus(suite);
    const link = suite.name === undefined ? undefined : failures.linkTo(suiteView(suite.file));
    return { ...suite, status, mark: MARKS[status], link, counts: figuresOf(suite.counts) };
  });
}

/** The values are set as code, unless one of them holds a backtick of its own. */
function findingParts(sentence: string, { values }: Suspect["groups"][number]): object[] {
  const parts = Object.entries(values).join().includes("`") ? [sentence] : sentence.split("`");
  return parts.map((text, at) => ({ text, isCode: at % 2 === 1 }));
}

/** The view that lists the failures which a finding counts. */
function findingView({ values }: Suspect["groups"][number], rondo: string | undefined): string {
  const q = Object.entries(values).map(([column, value]) => termFor(visible(column), visible(value)));
  return [...(rondo === undefined ? [] : [suiteView(rondo)]), new URLSearchParams({ q: q.join(" ") })].join("&");
}

/** `titles` has each rondo's, where there are several. */
export function suspectCards(
  suspects: readonly Suspect[],
  titles: ReadonlyMap<string, string> | undefined,
  failures: PlainFailures,
): object[] {
  return suspects.map(({ id, rondo, cause, example, count, findings, groups }) => ({
    suite: titles?.get(rondo),
    cause,
    example: cause.endsWith(example) ? undefined : example,
    findings: groups.map((group, at) => ({
      parts: findingParts(findings[at] ?? "", group),
      // The only finding of a cause mostly stands for just its rows, and one button is enough for those.
      view: groups.length > 1 || group.failed !== count ? findingView(group, titles && rondo) : undefined,
      rows: counted(group.failed, "row"),
    })),
    rows: groups.length > 1 ? `all ${counted(count, "row")}` : counted(count, "row"),
    link: failures.linkTo(causeView(id)),
  }));
}

/** Panels with a failure come first, as their failing rows do. */
export function panelTables(panels: readonly Panel[]): object[] {
  const fails = ({ rows }: Panel): number => Number(rows.some(({ status }) => status && isFailure({ status })));
  return panels
    .toSorted((a, b) => fails(b) - fails(a))
    .map(({ title, head, rows }) => {
      const hasMarks = rows.some(({ status }) => status);
      return {
        title,
        isWordy: rows.some(({ cells }) => cells.some((cell) => cell.length > LONGEST_FIGURE)),
        head: hasMarks && head.length > 0 ? ["", ...head] : head,
        rows: failingFirst(rows).map(({ status, cells }) => ({
          hasMarks,
          status,
          mark: status && MARKS[status],
          continues: hasMarks && !status,
          cells,
        })),
      };
    });
}

export function noticeList(notices: FirstNotices): object | undefined {
  const { level, count } = notices;
  if (count === 0) return undefined;
  const texts = notices.take().map((problem) => renderProblem(level, problem));
  const title = level === "warning" ? "Warnings" : "Notes";
  return {
    id: `${level}s`,
    title,
    count,
    word: count === 1 ? level : `${level}s`,
    texts,
    leftOut: count - texts.length,
  };
}

/** A table can name a different tool on every row. */
const MOST_TARGETS = 200;
const OTHER_TARGETS = "(all others)";
const LONGEST_MICROSECONDS = 2 ** 42;

/** How long each tool took to answer, to within one percent. */
export class Latency {
  readonly #targets = new Map<string, RecordableHistogram>();

  add({ steps }: CaseResult): void {
    for (const [target, callMs] of timedCalls(steps)) {
      const key = this.#targets.has(target) || this.#targets.size < MOST_TARGETS ? target : OTHER_TARGETS;
      const histogram = this.#targets.getOrInsertComputed(key, () =>
        createHistogram({ highest: LONGEST_MICROSECONDS, figures: 2 }),
      );
      histogram.record(Math.min(LONGEST_MICROSECONDS, Math.max(1, Math.round(callMs * 1000))));
    }
  }

  /** A row for each tool, the slowest first. */
  rows(): object[] {
    const ms = (histogram: RecordableHistogram, percentile: number): number => histogram.percentile(percentile) / 1000;
    const sorted = [...this.#targets].sort(([, a], [, b]) => ms(b, 95) - ms(a, 95));
    const slowest = Math.max(...sorted.map(([, histogram]) => ms(histogram, 95)));
    const width = (time: number): string => `${Math.max(1, (100 * time) / slowest).toFixed(1)}%`;
    return sorted.map(([target, histogram]) => ({
      target,
      figures: [
        grouped(histogram.count),
        ...[50, 95, 100].map((percentile) => formatDuration(ms(histogram, percentile))),
      ],
      median: width(ms(histogram, 50)),
      p95: width(ms(histogram, 95)),
    }));
  }
}
