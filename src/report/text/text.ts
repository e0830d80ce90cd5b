import type { Summary } from "../../base/event.ts";
import { type CaseResult, isFailure, isFlaky, type Suite } from "../../base/result.ts";
import { Spool } from "../../base/system/streams/sink.ts";
import { counted, grouped } from "../../base/words.ts";
import { showsFailure } from "../outcome.ts";
import { Overview } from "../overview.ts";
import { PLAIN, visible } from "../printable.ts";
import type { CreateReporter, Reporter } from "../reporter.ts";
import { outputLines, renderProblem } from "../result-text.ts";
import { caseLines, detailLines, dryRunLines, panelLines, summaryLine, suspectLines } from "./lines.ts";
import { type Panes, type Progress, Screen } from "./screen.ts";

/** In a longer run, a line for each passing row would bury the failures. */
const MOST_LISTED_ROWS = 200;
const LISTED_PER_CAUSE = 10;
const DETAILED_PER_CAUSE = 3;
const MOST_DETAILED = 50;

interface TextOptions {
  /** Whether to list cases as they end. Failures and the summary are shown regardless. */
  readonly listsCases: boolean;
  readonly showsProgress: boolean;
}

export function createTextReporter(panes: Panes, options: TextOptions): Reporter {
  const { aside } = panes;
  const { paint } = panes.report;
  const screen = new Screen(panes);
  const overview = new Overview();
  const details = new Spool();
  let detailed = 0;
  let heading: Suite | undefined;
  let progress: Progress | undefined;
  let printed = false;
  let cases = 0;
  let rows = 0;
  let failures = 0;
  let flaky = 0;
  let skippedBaselines = 0;

  function rowProgress(): Progress | undefined {
    const { expectedRows = 0 } = overview.run;
    if (expectedRows < 2) return undefined;
    const failed = failures > 0 ? `, ${grouped(failures)} failed` : "";
    return {
      fraction: rows / expectedRows,
      text: `${grouped(rows)} of ${counted(expectedRows, "row")}${failed}`,
    };
  }

  function print(lines: readonly string[]): void {
    screen.print(printed || lines[0] !== "" ? lines : lines.slice(1));
    printed = true;
  }

  /** `ofItsCause` is how many rows have failed for the same cause so far. */
  function onCase(result: CaseResult, ofItsCause: number): void {
    cases++;
    if (result.row) rows++;
    if (result.inPanel) return;
    for (const step of result.steps) if (step.skippedBaseline) skippedBaselines++;
    const failed = isFailure(result);
    if (failed) failures++;
    if (failed && isFlaky(result)) flaky++;

    const { expectedRows = 0, dryRun, verbose } = overview.run;
    if (failed && (verbose || (ofItsCause <= DETAILED_PER_CAUSE && detailed < MOST_DETAILED))) {
      details.write(`${detailLines(result, paint).join("\n")}\n`);
      detailed++;
    }
    const isShort = Math.max(expectedRows, rows) <= MOST_LISTED_ROWS;
    const isListed = isShort || dryRun || verbose || !result.row || (failed && ofItsCause <= LISTED_PER_CAUSE);
    if (options.listsCases && isListed) list(result);
  }

  function list(result: CaseResult): void {
    const { dryRun, verbose } = overview.run;
    const { suite } = result;
    if (suite.file !== heading?.file)
      print(["", `${paint.bold(visible(suite.name))}  ${paint.dim(visible(suite.file))}`]);
    heading = suite;
    print(dryRun && !showsFailure(result) ? dryRunLines(result, paint) : caseLines(result, paint));
    const outputs = verbose ? outputLines(result, paint) : [];
    if (outputs.length > 0) print(outputs.map((line) => `      ${line}`));
  }

  async function onEnd(summary: Summary): Promise<void> {
    const { run, suspects, knownBugs, tested } = overview;
    screen.endProgress();
    await details.copyTo({
      write: (text) => print(text.split("\n").slice(0, -1)),
      backlog: () => panes.report.sink.backlog(),
    });
    const hidden = failures - detailed;
    if (hidden > 0)
      print([
        "",
        paint.dim(`${counted(hidden, "more failure")} not shown; --verbose or --report html=FILE has them all`),
      ]);
    const closing = [
      ...suspectLines(suspects.list(), paint),
      ...overview.panels().flatMap((panel) => panelLines(panel, paint)),
    ];
    if (closing.length > 0) print(closing);
    for (const [index, problem] of summary.stopped.entries()) {
      const gap = printed || index > 0 ? [""] : [];
      screen.print([...gap, renderProblem("error", problem, aside.paint)], aside);
    }
    const among = { knownBugs: knownBugs.count, flaky, skippedBaselines, carriedOver: tested.carriedOver };
    const lead = ["", ...tested.lines().map((line) => paint.dim(visible(line)))];
    if (run.dryRun && summary.exitCode === 0) print([...lead, `${paint.bold("DRY RUN")}  nothing was started`]);
    else if (cases > 0 || summary.stopped.length === 0) print([...lead, summaryLine(summary, paint, among)]);
  }

  return (event) => {
    const cause = overview.observe(event);
    if (event.type === "case") onCase(event.result, cause?.seen ?? 1);
    else if (event.type === "notice") screen.print([renderProblem(event.level, event.problem, aside.paint)], aside);
    else if (event.type === "progress") progress = event;
    else if (event.type === "start" && options.showsProgress) screen.showProgress(() => progress ?? rowProgress());
    return event.type === "end" ? onEnd(event.summary) : undefined;
  };
}

export const createReporter: CreateReporter = (sink) => {
  const pane = { sink, paint: PLAIN };
  return createTextReporter({ report: pane, aside: pane }, { listsCases: true, showsProgress: false });
};
