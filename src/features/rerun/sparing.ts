// Decides which rows a rerun need not play, and has their earlier cases reported in their place.

import type { CommandLine } from "../../base/command-line.ts";
import { Exit } from "../../base/fatal.ts";
import { lazy } from "../../base/lazy.ts";
import type { Row } from "../../base/row.ts";
import { Redactor } from "../../base/secrets/redactor.ts";
import { listed } from "../../base/words.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { rowValues } from "../../rondo/rows.ts";
import type { Scanner } from "../../rondo/scan.ts";
import type { Hooks } from "../../run/hooks.ts";
import { COVERAGE } from "../coverage/coverage.ts";
import type { FeatureSetup } from "../feature.ts";
import { knownBugOf } from "../known-bugs/known-bugs.ts";
import { unrefuted } from "../shards/merge.ts";
import { SHARD } from "../shards/shards.ts";
import { playCarrying } from "./carry.ts";
import { type Digests, UNKNOWABLE } from "./digests.ts";
import { type EarlierRondo, EarlierRuns, hasPassedWhole } from "./earlier-runs.ts";

/** Why the reports vouch for no row at all, if they do not. */
function whyNoneIsSpared({ summaries }: EarlierRuns, line: CommandLine): string | undefined {
  if (line.has(COVERAGE)) return "--coverage needs to see them all";
  // A failure of the run as a whole belongs to no row, so only the whole run can show that it is gone.
  for (const [file, { stopped, exitCode }] of summaries)
    if (stopped.length > (exitCode >= Exit.interrupted ? 1 : 0)) return `the run of ${file} failed as a whole`;
  return undefined;
}

/** The same for one rondo, whose cases may all have passed. */
function whyWhole({ plan }: Rondo, { endsEarly, tentative }: EarlierRondo, line: CommandLine): string | undefined {
  if (endsEarly?.isCutOff && (plan.after.length > 0 || plan.workspace?.teardown.length || plan.strict))
    return `${endsEarly.file} does not show how it ended`;
  // Such a warning fails only the merge, which needs to hear of it from every shard again.
  const mayFail = line.has(SHARD) ? tentative.length > 0 : unrefuted(tentative).length > 0;
  return plan.strict && mayFail ? "only all its rows can tell whether a warning holds" : undefined;
}

function whyChanged(files: readonly string[], { suite }: Rondo): string {
  const all = `all of ${suite.file} is played again`;
  return suite.digest === UNKNOWABLE
    ? `${all}: its steps read a secret from -e, --vars or the environment, and no report can show that it is the same`
    : `${listed(files, "or")} comes from other rondos, tables or flags, so ${all}`;
}

/** Spares the rows in which the same steps have passed on the same values. */
export function sparing(files: readonly string[], digests: Digests, { line, options, run }: FeatureSetup): Hooks {
  const earlier = new EarlierRuns();
  const redactor = new Redactor(run.secrets);
  /** For each rondo, by row number. A row is looked up once, since a secret that is learnt later changes its mask. */
  const caseIds = new Map<Rondo, number[]>();
  const sparesAny = lazy(async () => {
    for (const file of files) await earlier.read(file);
    const why = whyNoneIsSpared(earlier, line);
    if (why) run.notify("note", { message: `every row is played again, since ${why}` });
    return !why;
  });

  function idOf(rondo: Rondo, played: EarlierRondo, row: Row): number {
    const ids = caseIds.getOrInsertComputed(rondo, () => []);
    const find = (digest: string | undefined): number =>
      digest === UNKNOWABLE
        ? 0
        : earlier.find(played, redactor.row(rowValues(rondo, row, digest)), rondo.suite.columns);
    ids[row.number] ??= find(digests.ofRow(rondo, row));
    return ids[row.number] as number;
  }

  function scanner(rondo: Rondo, played: EarlierRondo): Scanner {
    let vouches = true;
    return {
      // A row that passes under the mark of a known bug fails, and the mark may be new.
      carries: (row) =>
        vouches &&
        (row ? idOf(rondo, played, row) > 0 : hasPassedWhole(played)) &&
        knownBugOf(rondo, row) === undefined,
      // Whether the steps are the same is known only now, since the rows name some of the files that they read.
      end() {
        const { suite, plan } = rondo;
        if (played.digest === suite.digest && suite.digest !== UNKNOWABLE) return false;
        // Playing more rows is no flaw, and must not fail the very run that is to confirm a repair.
        run.notify(plan.strict ? "note" : "warning", { message: whyChanged(files, rondo) });
        vouches = false;
        return true;
      },
    };
  }

  return {
    aroundRun: (own, play) => play(own).finally(() => earlier.close()),
    async scan(rondo) {
      const played = (await sparesAny()) ? earlier.of(rondo.suite) : undefined;
      const why = played && whyWhole(rondo, played, line);
      if (why) run.notify("note", { message: `all of ${rondo.suite.file} is played again, since ${why}` });
      return played && !why ? scanner(rondo, played) : undefined;
    },
    aroundSuites({ selections, info }, play) {
      if (info.expectedRows === 0 && !info.shard) run.notify("note", { message: "there is nothing to rerun" });
      const carried = options.dryRun ? 0 : selections.reduce((sum, { carried }) => sum + carried, 0);
      return play({ selections, info: { ...info, expectedRows: (info.expectedRows ?? 0) + carried } });
    },
    async aroundSuite(suite, play) {
      const { rondo, carried } = suite.selection;
      const played = earlier.of(rondo.suite);
      // A dry run shows only what would play.
      if (!played || carried === 0 || options.dryRun) return play(suite);
      if (rondo.table) return playCarrying(suite, play, (row) => earlier.caseOf(idOf(rondo, played, row)));
      for (const step of played.steps) suite.emit({ type: "case", result: { ...step, suite: rondo.suite } });
      return play(suite);
    },
  };
}
