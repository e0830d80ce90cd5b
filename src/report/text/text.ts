import type { RunEvent, Summary } from "../../model/event.ts";
import { type CaseResult, isFailure, isFlaky, type Suite } from "../../model/result.ts";
import { counted, grouped } from "../../model/words.ts";
import { showsFailure } from "../outcome.ts";
import { Overview } from "../overview.ts";
import { PLAIN, visible } from "../paint.ts";
import { renderProblem } from "../problem-text.ts";
import type { CreateReporter, Reporter } from "../reporter.ts";
import { outputLines } from "../step-text.ts";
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

class TextReport {
  readonly #screen: Screen;
  readonly #overview = new Overview();
  readonly #detailed: CaseResult[] = [];
  #heading?: Suite;
  #progress?: Progress;
  #printed = false;
  #cases = 0;
  #rows = 0;
  #failures = 0;
  #flaky = 0;
  #skippedBaselines = 0;

  constructor(
    panes: Panes,
    private readonly options: TextOptions,
  ) {
    this.#screen = new Screen(panes);
  }

  handle(event: RunEvent): void {
    const { aside } = this.#screen.panes;
    const cause = this.#overview.observe(event);
    if (event.type === "case") this.#case(event.result, cause?.seen ?? 1);
    else if (event.type === "notice")
      this.#screen.print([renderProblem(event.level, event.problem, aside.paint)], aside);
    else if (event.type === "progress") this.#progress = event;
    else if (event.type === "end") this.#end(event.summary);
    else if (event.type === "start" && this.options.showsProgress)
      this.#screen.showProgress(() => this.#progress ?? this.#rowProgress());
  }

  #rowProgress(): Progress | undefined {
    const { expectedRows = 0 } = this.#overview.run;
    if (expectedRows < 2) return undefined;
    const failures = this.#failures > 0 ? `, ${grouped(this.#failures)} failed` : "";
    return {
      fraction: this.#rows / expectedRows,
      text: `${grouped(this.#rows)} of ${counted(expectedRows, "row")}${failures}`,
    };
  }

  #print(lines: readonly string[]): void {
    this.#screen.print(this.#printed || lines[0] !== "" ? lines : lines.slice(1));
    this.#printed = true;
  }

  /** `ofItsCause` is how many rows have failed for the same cause so far. */
  #case(result: CaseResult, ofItsCause: number): void {
    this.#cases++;
    if (result.row) this.#rows++;
    if (result.inPanel) return;
    for (const step of result.steps) if (step.skippedBaseline) this.#skippedBaselines++;
    const failed = isFailure(result);
    if (failed) this.#failures++;
    if (failed && isFlaky(result)) this.#flaky++;
    if (failed && ofItsCause <= DETAILED_PER_CAUSE && this.#detailed.length < MOST_DETAILED)
      this.#detailed.push(result);

    const { expectedRows = 0, dryRun, verbose } = this.#overview.run;
    const isShort = Math.max(expectedRows, this.#rows) <= MOST_LISTED_ROWS;
    const isListed = isShort || dryRun || verbose || !result.row || (failed && ofItsCause <= LISTED_PER_CAUSE);
    if (this.options.listsCases && isListed) this.#list(result);
  }

  #list(result: CaseResult): void {
    const { paint } = this.#screen.panes.report;
    const { dryRun, verbose } = this.#overview.run;
    const { suite } = result;
    if (suite.file !== this.#heading?.file)
      this.#print(["", `${paint.bold(visible(suite.name))}  ${paint.dim(visible(suite.file))}`]);
    this.#heading = suite;
    this.#print(dryRun && !showsFailure(result) ? dryRunLines(result, paint) : caseLines(result, paint));
    const outputs = verbose ? outputLines(result, paint) : [];
    if (outputs.length > 0) this.#print(outputs.map((line) => `      ${line}`));
  }

  #end(summary: Summary): void {
    const { report, aside } = this.#screen.panes;
    const { paint } = report;
    const { run, suspects, knownBugs } = this.#overview;
    this.#screen.endProgress();
    for (const result of this.#detailed) this.#print(detailLines(result, paint));
    const hidden = this.#failures - this.#detailed.length;
    if (hidden > 0)
      this.#print(["", paint.dim(`${counted(hidden, "more failure")} not shown; --report html=FILE has them all`)]);
    const closing = [
      ...suspectLines(suspects.list(), paint),
      ...this.#overview.panels().flatMap((panel) => panelLines(panel, paint)),
    ];
    if (closing.length > 0) this.#print(closing);
    for (const [index, problem] of summary.stopped.entries()) {
      const gap = this.#printed || index > 0 ? [""] : [];
      this.#screen.print([...gap, renderProblem("error", problem, aside.paint)], aside);
    }
    const among = { knownBugs: knownBugs.count, flaky: this.#flaky, skippedBaselines: this.#skippedBaselines };
    if (run.dryRun && summary.exitCode === 0) this.#print(["", `${paint.bold("DRY RUN")}  nothing was started`]);
    else if (this.#cases > 0 || summary.stopped.length === 0) this.#print(["", summaryLine(summary, paint, among)]);
  }
}

export function createTextReporter(panes: Panes, options: TextOptions): Reporter {
  const report = new TextReport(panes, options);
  return (event) => report.handle(event);
}

export const createReporter: CreateReporter = (sink) => {
  const pane = { sink, paint: PLAIN };
  return createTextReporter({ report: pane, aside: pane }, { listsCases: true, showsProgress: false });
};
