import type { Panel, RunEvent, RunInfo, Summary } from "../model/event.ts";
import { type CaseResult, isFailure } from "../model/result.ts";
import type { Sink } from "../system/streams/sink.ts";
import { CaseData, embedded } from "./html/case-data.ts";
import type { PageRun } from "./html/data.ts";
import { Latency } from "./html/latency.ts";
import { MARKS } from "./html/marks.ts";
import { Notices } from "./html/notices.ts";
import { PlainFailures } from "./html/plain-failures.ts";
import { type LinkTo, latencyRows, panelTables, suiteRows, suspectCards } from "./html/sections.ts";
import { renderPage } from "./html/templates.ts";
import { verdictView } from "./html/verdict.ts";
import { totalOf } from "./outcome.ts";
import { visible } from "./paint.ts";
import type { CreateReporter } from "./reporter.ts";
import { type Suspect, Suspects } from "./suspects.ts";
import { KnownBugs } from "./tallies/known-bugs.ts";
import { SuiteTallies } from "./tallies/suites.ts";
import { TraitCounts } from "./tallies/traits.ts";

/** Keeps the run's figures in memory and its cases in spools, and writes the page once the totals are known. */
class HtmlReport {
  readonly #cases: CaseData;
  readonly #failures: PlainFailures;
  readonly #suites = new SuiteTallies();
  readonly #suspects = new Suspects();
  readonly #knownBugs = new KnownBugs();
  readonly #latency = new Latency();
  readonly #notices = { warning: new Notices("warning"), note: new Notices("note") };
  readonly #panels: Panel[] = [];
  readonly #traits = new TraitCounts();
  readonly #failedGates = new Set<string>();
  #run: RunInfo = {};
  #rowsPlayed = 0;
  #lastFile?: string;

  constructor(folder: string) {
    this.#cases = new CaseData(folder);
    this.#failures = new PlainFailures(folder);
  }

  observe(event: RunEvent): void {
    this.#suites.observe(event);
    if (event.type === "start") this.#run = event.run;
    else if (event.type === "case") this.#case(event.result);
    else if (event.type === "panel") this.#panels.push(event.panel);
    else if (event.type === "notice") this.#notices[event.level].add(event.problem);
  }

  async write(summary: Summary, sink: Sink): Promise<void> {
    const spools = [this.#failures.spool, this.#cases.spool];
    for (const [at, piece] of renderPage(this.#view(summary)).entries()) {
      sink.write(piece);
      await spools[at]?.copyTo(sink);
    }
  }

  #case(result: CaseResult): void {
    const cause = this.#suspects.add(result);
    this.#cases.add(result, cause?.id, this.#traits.add(result));
    this.#failures.add(result, cause);
    this.#knownBugs.add(result);
    this.#latency.add(result);
    const { suite, row, inPanel } = result;
    if (inPanel && isFailure(result)) this.#failedGates.add(suite.name);
    if (inPanel) return;
    if (row || (suite.columns.length === 0 && suite.file !== this.#lastFile)) this.#rowsPlayed++;
    this.#lastFile = suite.file;
  }

  #view(summary: Summary): object {
    const run = this.#run;
    const suites = this.#suites.list(summary);
    const suspects = this.#suspects.list();
    const linkTo: LinkTo = (view) => ({ view, hasAnchor: this.#failures.hasAnchor(view) });
    return {
      verdict: verdictView({ run, summary, suites, failedGates: [...this.#failedGates], rowsPlayed: this.#rowsPlayed }),
      traits: this.#traits.list(),
      warnings: this.#notices.warning.view(),
      notes: this.#notices.note.view(),
      suites: suiteRows(suites, linkTo),
      suspects: suspectCards(suspects, suites.length > 1, linkTo),
      panels: panelTables([...this.#knownBugs.panels(), ...this.#panels]),
      latency: latencyRows(this.#latency.list()),
      hasCases: totalOf(summary.counts) > 0,
      hasFailures: !this.#failures.isEmpty,
      failuresLeftOut: this.#failures.leftOut,
      runData: embedded(this.#runData(suspects)),
    };
  }

  #runData(suspects: readonly Suspect[]): PageRun {
    return {
      suites: this.#cases.suites(suspects),
      causes: Object.fromEntries(suspects.map(({ id, cause }) => [id, visible(cause)])),
      traits: Object.fromEntries(this.#traits.list().map(({ trait }) => [trait.key, trait.badge])),
      marks: MARKS,
    };
  }
}

/** One page that loads nothing, and runs no script but its own. */
export const createReporter: CreateReporter = (sink, folder = ".") => {
  const report = new HtmlReport(folder);
  return (event) => (event.type === "end" ? report.write(event.summary, sink) : report.observe(event));
};
