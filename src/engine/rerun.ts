import { Redactor } from "../masking/redactor.ts";
import type { Problem } from "../model/problem.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { rowValues } from "../rondo/rows.ts";
import type { Filters } from "../run/selection.ts";
import type { RunServices } from "../run/services.ts";
import { type Digests, UNKNOWABLE } from "./digests.ts";

function whyAllArePlayed(file: string, { suite }: Rondo): Problem {
  const all = `all of ${suite.file} is played again`;
  return suite.digest === UNKNOWABLE
    ? {
        message: `${all}: its steps read a secret from -e, --vars or the environment, and no report can show that it is the same`,
      }
    : { message: `${file} comes from other rondos, tables or flags, so ${all}` };
}

/** Tells in which rows an earlier TAP report shows that the same steps passed on exactly the same values. */
export async function passedBefore(
  file: string,
  rondos: readonly Rondo[],
  digests: Digests,
  { secrets, notify }: RunServices,
  isStrict: (rondo: Rondo) => boolean,
): Promise<Filters["passedBefore"]> {
  const passed = await (await import("../merge/passed-rows.ts")).passedRows(file);
  // A report without digests can vouch only for the very same run, and not for what that read besides its files.
  const isSameRun = passed.inputs?.startsWith(digests.ofInputsUnmasked(rondos)) === true;
  const comparable = new Map(
    rondos.map((rondo) => {
      const { suite, usage } = rondo;
      const played = passed.of(suite);
      const isSame =
        played?.digest === undefined ? isSameRun && usage.ofSteps.variables.size === 0 : played.digest === suite.digest;
      if (isSame && suite.digest !== UNKNOWABLE) return [rondo, played];
      // Playing more rows is no flaw, and must not fail the very run that is to confirm a repair.
      if (played) notify(isStrict(rondo) ? "note" : "warning", whyAllArePlayed(file, rondo));
      return [rondo, undefined];
    }),
  );
  const redactor = new Redactor(secrets);
  return (rondo, row) => {
    const played = comparable.get(rondo);
    if (!played) return false;
    const digest = row && played.digest !== undefined ? digests.ofRow(rondo, row) : undefined;
    return digest !== UNKNOWABLE && played.has(row && redactor.row(rowValues(row, digest)), rondo.suite.columns);
  };
}
