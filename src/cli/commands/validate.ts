import { existsSync } from "node:fs";
import { type CatalogOf, liveCatalogs } from "../../contract/catalog.ts";
import { catalogOf, readLock } from "../../contract/lock-file.ts";
import { Validator } from "../../contract/validate.ts";
import { badInput, type ExitCode } from "../../model/fatal.ts";
import { stepsOf } from "../../rondo/analysis/walk.ts";
import type { Rondo } from "../../rondo/prepare.ts";
import { serversCalledBy } from "../../rondo/servers.ts";
import type { Run } from "../../run/runtime.ts";
import { select } from "../../run/selection.ts";
import { quoteCommand } from "../../system/shell.ts";
import type { Arguments } from "../arguments.ts";
import { withReports } from "../reported-run.ts";
import { prepareRondos, runtimeOf } from "../rondo-options.ts";
import { filtersOf, refuseTogether } from "../values.ts";

function lockedCatalogs({ plan: { file } }: Rondo, { notify }: Run, strict: boolean): CatalogOf {
  const [lock, command] = [`${file}.lock`, quoteCommand(["refrain", "lock", file])];
  const catalog = existsSync(lock) ? catalogOf(readLock(lock, command)) : undefined;
  const unlocked = {
    message: `there is no ${lock}, so tools and arguments cannot be checked`,
    hint: `write it with: ${command}`,
  };
  if (!catalog && strict) throw badInput(unlocked);
  if (!catalog) notify("warning", unlocked);
  return () => catalog;
}

export function run(args: Arguments): Promise<ExitCode> {
  return withReports(args, async (reported) => {
    refuseTogether(args, "offline", ["server"], "--offline starts no server");
    const runtime = runtimeOf(args, reported);
    const selections = await select(await prepareRondos(args, reported), filtersOf(args), reported.signal);
    reported.emit({ type: "start", run: { expectedRows: selections.reduce((sum, { count }) => sum + count, 0) } });
    for (const selection of selections.filter(({ count }) => count > 0)) {
      const { rondo } = selection;
      reported.emit({ type: "suite", suite: rondo.suite });
      const catalogs = args.has("offline")
        ? lockedCatalogs(rondo, reported, args.has("strict"))
        : liveCatalogs(rondo, runtime, serversCalledBy(stepsOf(rondo.plan), rondo));
      await new Validator(selection, reported, args.has("strict")).validate(catalogs);
    }
  });
}
