import { liveCatalogs } from "../../contract/catalog.ts";
import { diffRondo } from "../../contract/diff.ts";
import { emitFindings } from "../../contract/findings.ts";
import type { ExitCode } from "../../model/fatal.ts";
import type { Arguments } from "../arguments.ts";
import { withReports } from "../reported-run.ts";
import { prepareOne, runtimeOf } from "../rondo-options.ts";

export function run(args: Arguments): Promise<ExitCode> {
  return withReports(args, async (reported) => {
    const runtime = runtimeOf(args, reported);
    const selection = await prepareOne(args, reported);
    const { rondo } = selection;
    emitFindings(rondo, await diffRondo(selection, liveCatalogs(rondo, runtime), reported.signal), reported);
  });
}
