import { formatDuration } from "../../model/duration.ts";
import type { RunInfo, Summary } from "../../model/event.ts";
import { Exit } from "../../model/fatal.ts";
import { failuresIn } from "../../model/result.ts";
import { counted, grouped, listed } from "../../model/words.ts";
import { stopReasons, totalOf } from "../outcome.ts";
import { renderProblem } from "../problem-text.ts";
import type { SuiteTally } from "../tallies/suites.ts";
import { figuresOf } from "./marks.ts";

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
  return outcome === "unfinished" ? `after ${among(played)}` : counted(played.length, "suite");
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
