import { Redactor } from "../masking/redactor.ts";
import type { PlayedRondo } from "../merge/passed-rows.ts";
import type { Summary } from "../model/event.ts";
import { Exit } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { rowValues } from "../rondo/rows.ts";
import type { Filters } from "../run/selection.ts";
import type { RunServices } from "../run/services.ts";
import { type Digests, UNKNOWABLE } from "./digests.ts";
import type { RunOptions } from "./options.ts";

function whyAllArePlayed(file: string, { suite }: Rondo): Problem {
  const all = `all of ${suite.file} is played again`;
  return suite.digest === UNKNOWABLE
    ? {
        message: `${all}: its steps read a secret from -e, --vars or the environment, and no report can show that it is the same`,
      }
    : { message: `${file} comes from other rondos, tables or flags, so ${all}` };
}

/** A failure of the run as a whole belongs to no row, so only the whole run can show that it is gone. */
function hasFailedAsWhole({ exitCode, stopped }: Summary): boolean {
  return stopped.length > (exitCode >= Exit.interrupted ? 1 : 0);
}

/** Tells in which rows an earlier TAP report shows that the same steps passed on exactly the same values. */
export async function passedBefore(
  { rerun: file = "", coverage, against }: RunOptions,
  rondos: readonly Rondo[],
  digests: Digests,
  { secrets, notify }: RunServices,
  isStrict: (rondo: Rondo) => boolean,
): Promise<Filters["passedBefore"]> {
  const { summary, of } = await (await import("../merge/passed-rows.ts")).passedRows(file);
  // A row may pass under --against and yet compare nothing, which only the report's end tells.
  const hasChecked = summary?.checked ?? against === undefined;
  const why =
    (coverage && "--coverage needs to see them all") ||
    (summary && hasFailedAsWhole(summary) && `the run of ${file} failed as a whole`) ||
    (!hasChecked && `${file} does not show that anything was checked`);
  if (why) {
    notify("note", { message: `every row is played again, since ${why}` });
    return undefined;
  }
  const vouchedFor = (rondo: Rondo): PlayedRondo | undefined => {
    const { suite, plan } = rondo;
    const played = of(suite);
    if (!played) return undefined;
    if (played.digest !== suite.digest || suite.digest === UNKNOWABLE) {
      // Playing more rows is no flaw, and must not fail the very run that is to confirm a repair.
      notify(isStrict(rondo) ? "note" : "warning", whyAllArePlayed(file, rondo));
      return undefined;
    }
    const mayFailAtEnd = plan.after.length > 0 || Boolean(plan.workspace?.teardown.length) || isStrict(rondo);
    if (summary || played.finished || !mayFailAtEnd) return played;
    notify("note", { message: `all of ${suite.file} is played again, since ${file} does not show how it ended` });
    return undefined;
  };
  const vouched = new Map(rondos.map((rondo) => [rondo, vouchedFor(rondo)]));
  const redactor = new Redactor(secrets);
  return (rondo, row) => {
    const played = vouched.get(rondo);
    if (!played) return false;
    const digest = row && digests.ofRow(rondo, row);
    return digest !== UNKNOWABLE && played.has(row && redactor.row(rowValues(row, digest)), rondo.suite.columns);
  };
}
