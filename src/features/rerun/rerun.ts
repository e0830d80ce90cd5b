import { type CommandLine, type Flag, flagWords } from "../../base/command-line.ts";
import type { Summary } from "../../base/event.ts";
import { Exit } from "../../base/fatal.ts";
import { lazy } from "../../base/lazy.ts";
import { Redactor } from "../../base/secrets/redactor.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { rowValues } from "../../rondo/rows.ts";
import type { Scanner } from "../../rondo/scan.ts";
import { sparedRowsCall } from "../../rondo/select.ts";
import { AGAINST } from "../against/against.ts";
import { COVERAGE } from "../coverage/coverage.ts";
import type { Feature, FeatureSetup } from "../feature.ts";
import { REPEAT } from "../repeat/repeat.ts";
import { UPDATE } from "../snapshots/snapshots.ts";
import { Digests, UNKNOWABLE } from "./digests.ts";

export const RERUN: Flag = {
  name: "rerun",
  value: "FILE.tap",
  task: "choice",
  help: "Only the rows that this report does not show as passed",
};

/** Why a report vouches for no row at all, if it does not. */
function whyNoneIsSpared(file: string, summary: Summary | undefined, line: CommandLine): string | undefined {
  if (line.has(COVERAGE)) return "--coverage needs to see them all";
  // A failure of the run as a whole belongs to no row, so only the whole run can show that it is gone.
  if (summary && summary.stopped.length > (summary.exitCode >= Exit.interrupted ? 1 : 0))
    return `the run of ${file} failed as a whole`;
  // A row may pass under --against and yet compare nothing, which only the report's end tells.
  return (summary?.checked ?? !line.has(AGAINST)) ? undefined : `${file} does not show that anything was checked`;
}

function whyAllArePlayed(file: string, { suite }: Rondo): string {
  const all = `all of ${suite.file} is played again`;
  return suite.digest === UNKNOWABLE
    ? `${all}: its steps read a secret from -e, --vars or the environment, and no report can show that it is the same`
    : `${file} comes from other rondos, tables or flags, so ${all}`;
}

/** Gives for each rondo the scanner that spares the rows in which the same steps have passed on the same values. */
async function sparing(
  file: string,
  digests: Digests,
  { line, run }: FeatureSetup,
): Promise<(rondo: Rondo) => Scanner> {
  const { summary, of } = await (await import("./passed-rows.ts")).passedRows(file);
  const why = whyNoneIsSpared(file, summary, line);
  if (why) run.notify("note", { message: `every row is played again, since ${why}` });
  const redactor = new Redactor(run.secrets);
  return (rondo) => {
    const { suite, plan } = rondo;
    let played = why ? undefined : of(suite);
    if (!played) return {};
    if (!summary && !played.finished && (plan.after.length > 0 || plan.workspace?.teardown.length || plan.strict)) {
      run.notify("note", { message: `all of ${suite.file} is played again, since ${file} does not show how it ended` });
      return {};
    }
    return {
      spares(row) {
        const digest = row && played && digests.ofRow(rondo, row);
        return (
          digest !== UNKNOWABLE &&
          played?.has(row && redactor.row(rowValues(rondo, row, digest)), suite.columns) === true
        );
      },
      // Whether the steps are the same is known only now, since the rows name some of the files that they read.
      end() {
        if (played?.digest === suite.digest && suite.digest !== UNKNOWABLE) return false;
        // Playing more rows is no flaw, and must not fail the very run that is to confirm a repair.
        run.notify(plan.strict ? "note" : "warning", { message: whyAllArePlayed(file, rondo) });
        played = undefined;
        return true;
      },
    };
  };
}

/** Every run writes the digests into its report, so that a later one can tell what has stayed the same. */
export const rerun: Feature = {
  flags: [RERUN],
  hooks(setup) {
    const { line, run } = setup;
    const file = line.value(RERUN);
    const judging = line.flags.filter((flag) => (flag.judges && flag !== REPEAT) || flag === UPDATE);
    const digests = new Digests(flagWords(line, judging), run.secrets);
    if (file !== undefined) run.inputs.addEarlierTap(file);
    const earlier = lazy(async () => (file === undefined ? undefined : sparing(file, digests, setup)));
    return {
      async scan(rondo) {
        const own = (await earlier())?.(rondo);
        const end = (): ReturnType<NonNullable<Scanner["end"]>> => {
          rondo.suite.digest = digests.ofSteps(rondo);
          return own?.end?.();
        };
        return { ...own, end };
      },
      async aroundSuites({ selections, info }, play) {
        if (file === undefined) return play({ selections, info });
        if (info.expectedRows === 0 && !info.shard) run.notify("note", { message: "there is nothing to rerun" });
        // The shards of a rerun must not merge with those of a whole run.
        await play({ selections, info: { ...info, inputs: `${info.inputs}-rerun` } });
        if (!info.shard && !run.isPassing() && !run.hasFailed() && (await sparedRowsCall(selections)))
          run.emit({ type: "partial", havePassed: true });
      },
      aroundSuite: (suite, play) => play({ ...suite, digestOf: (row) => digests.ofRow(suite.selection.rondo, row) }),
    };
  },
};
