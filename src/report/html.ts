import type { Summary } from "../base/event.ts";
import { isFailure } from "../base/result.ts";
import { CaseData, embedded, PlainFailures } from "./html/cases.ts";
import type { PageRun } from "./html/data.ts";
import { Latency, noticeList, panelTables, suiteRows, suspectCards, verdictView } from "./html/sections.ts";
import { MARKS, renderPage } from "./html/templates.ts";
import { totalOf } from "./outcome.ts";
import { Overview } from "./overview.ts";
import { visible } from "./printable.ts";
import type { CreateReporter } from "./reporter.ts";
import { FirstNotices, SuiteTallies, TraitCounts } from "./tallies.ts";

/**
 * One page that loads nothing, and runs no script but its own. The run's figures are kept in memory and its cases in
 * spools, until the totals are known.
 */
export const createReporter: CreateReporter = (sink, folder = ".") => {
  const overview = new Overview();
  const cases = new CaseData(folder);
  const failures = new PlainFailures(folder);
  const tallies = new SuiteTallies();
  const traits = new TraitCounts();
  const latency = new Latency();
  const warnings = new FirstNotices("warning");
  const notes = new FirstNotices("note");
  const failedGates = new Set<string>();
  let rowsPlayed = 0;
  let lastFile: string | undefined;

  function view(summary: Summary): object {
    const suites = tallies.list(summary);
    const suspects = overview.suspects.list();
    const runData: PageRun = {
      suites: cases.suites(suspects),
      causes: Object.fromEntries(suspects.map(({ id, cause }) => [id, visible(cause)])),
      traits: Object.fromEntries(traits.list().map(({ trait }) => [trait.key, trait.badge])),
      marks: MARKS,
    };
    return {
      verdict: verdictView({ run: overview.run, summary, suites, failedGates: [...failedGates], rowsPlayed }),
      tested: overview.tested.lines(),
      traits: traits.list(),
      warnings: noticeList(warnings),
      notes: noticeList(notes),
      suites: suiteRows(suites, failures),
      suspects: suspectCards(suspects, suites.length > 1 ? cases.titles() : undefined, failures),
      panels: panelTables(overview.panels()),
      latency: latency.rows(),
      hasCases: totalOf(summary.counts) > 0,
      hasFailures: failures.shown > 0,
      failuresLeftOut: failures.leftOut,
      runData: embedded(runData),
    };
  }

  async function finish(summary: Summary): Promise<void> {
    const spools = [failures.spool, cases.spool];
    for (const [at, piece] of renderPage(view(summary)).entries()) {
      sink.write(piece);
      await spools[at]?.copyTo(sink);
    }
  }

  return (event) => {
    const cause = overview.observe(event);
    for (const observer of [tallies, warnings, notes]) observer.observe(event);
    if (event.type === "case") {
      const { result } = event;
      const { suite, row, inPanel } = result;
      cases.add(result, cause?.id, traits.add(result));
      failures.add(result, cause, overview.run.rondos !== undefined);
      // Another run, and perhaps another server, gave the times of a case that is carried over.
      if (!result.carriedOver) latency.add(result);
      if (!inPanel) {
        if (row || (suite.columns.length === 0 && suite.file !== lastFile)) rowsPlayed++;
        lastFile = suite.file;
      } else if (isFailure(result)) failedGates.add(suite.name);
    }
    return event.type === "end" ? finish(event.summary) : undefined;
  };
};
