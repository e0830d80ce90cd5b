import type { Panel, RunEvent, RunInfo, Summary } from "../../model/event.ts";
import { type CaseResult, isFailure, isFlaky, type Suite } from "../../model/result.ts";
import { counted, grouped } from "../../model/words.ts";
import { showsFailure } from "../outcome.ts";
import { visible } from "../paint.ts";
import { renderProblem } from "../problem-text.ts";
import type { CreateReporter, Reporter } from "../reporter.ts";
import { outputLines } from "../step-text.ts";
import { Suspects } from "../suspects.ts";
import { KnownBugs } from "../tallies/known-bugs.ts";
import { caseLines, detailLines, dryRunLines, panelLines, summaryLine, suspectLines } from "./lines.ts";
import { type Panes, type Progress, plainPanes, Screen } from "./screen.ts";

/** In a longer run, a line for each passing row would bury the failures. */
const MOST_LISTED_ROWS = 200;
const LISTED_PER_CAUSE = 10;
const DETAILED_PER_CAUSE = 3;
const MOST_DETAILED = 50;

export interface TextOptions {
  /** Whether to list cases as they end. Failures and the summary are shown regardless. */
  readonly listsCases: boolean;
  readonly showsProgress: boolean;
}

class TextReport {
  readonly #screen: Screen;
  readonly #suspects = new Suspects();
  readonly #knownBugs = new KnownBugs();
  readonly #detailed: CaseResult[] = [];
  readonly #panels: Panel[] = [];
  #run: RunInfo = {};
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
    if (event.type === "case") this.#case(event.result);
    else if (event.type === "notice")
      this.#screen.print([renderProblem(event.level, event.problem, aside.paint)], aside);
    else if (event.type === "progress") this.#progress = event;
    else if (event.type === "panel") this.#panels.push(event.panel);
    else if (event.type === "end") this.#end(event.summary);
    else if (event.type === "start") {
      this.#run = event.run;
      if (this.options.showsProgress) this.#screen.showProgress(() => this.#progress ?? this.#rowProgress());
    }
  }

  #rowProgress(): Progress | undefined {
    const { expectedRows = 0 } = this.#run;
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

  #case(result: CaseResult): void {
    this.#cases++;
    if (result.row) this.#rows++;
    if (result.inPanel) return;
    this.#knownBugs.add(result);
    for (const step of result.steps) if (step.skippedBaseline) this.#skippedBaselines++;
    const ofItsCause = this.#suspects.add(result)?.seen ?? 1;
    const failed = isFailure(result);
    if (failed) this.#failures++;
    if (failed && isFlaky(result)) this.#flaky++;
    if (failed && ofItsCause <= DETAILED_PER_CAUSE && this.#detailed.length < MOST_DETAILED)
      this.#detailed.push(result);

    const isShort = Math.max(this.#run.expectedRows ?? 0, this.#rows) <= MOST_LISTED_ROWS;
    const isListed =
      isShort || this.#run.dryRun || this.#run.verbose || !result.row || (failed && ofItsCause <= LISTED_PER_CAUSE);
    if (this.options.listsCases && isListed) this.#list(result);
  }

  #list(result: CaseResult): void {
    const { paint } = this.#screen.panes.report;
    const { suite } = result;
    if (suite.file !== this.#heading?.file)
      this.#print(["", `${paint.bold(visible(suite.name))}  ${paint.dim(visible(suite.file))}`]);
    this.#heading = suite;
    this.#print(this.#run.dryRun && !showsFailure(result) ? dryRunLines(result, paint) : caseLines(result, paint));
    const outputs = this.#run.verbose ? outputLines(result, paint) : [];
    if (outputs.length > 0) this.#print(outputs.map((line) => `      ${line}`));
  }

  #end(summary: Summary): void {
    const { report, aside } = this.#screen.panes;
    const { paint } = report;
    this.#screen.endProgress();
    for (const result of this.#detailed) this.#print(detailLines(result, paint));
    const hidden = this.#failures - this.#detailed.length;
    if (hidden > 0)
      this.#print(["", paint.dim(`${counted(hidden, "more failure")} not shown; --report html=FILE has them all`)]);
    const closing = [
      ...suspectLines(this.#suspects.list(), paint),
      ...[...this.#knownBugs.panels(), ...this.#panels].flatMap((panel) => panelLines(panel, paint)),
    ];
    if (closing.length > 0) this.#print(closing);
    for (const [index, problem] of summary.stopped.entries()) {
      this.#screen.print(
        [...(this.#printed || index > 0 ? [""] : []), renderProblem("error", problem, aside.paint)],
        aside,
      );
    }
    if (this.#run.dryRun && summary.exitCode === 0) this.#print(["", `${paint.bold("DRY RUN")}  nothing was started`]);
    else if (this.#cases > 0 || summary.stopped.length === 0)
      this.#print([
        "",
        summaryLine(summary, paint, {
          knownBugs: this.#knownBugs.count,
          flaky: this.#flaky,
          skippedBaselines: this.#skippedBaselines,
        }),
      ]);
  }
}

export function createTextReporter(panes: Panes, options: TextOptions): Reporter {
  const report = new TextReport(panes, options);
  return (event) => report.handle(event);
}

export const createReporter: CreateReporter = (sink) =>
  createTextReporter(plainPanes(sink), { listsCases: true, showsProgress: false });
