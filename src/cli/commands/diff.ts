import { Catalogs } from "../../contract/catalog.ts";
import { diffRondo } from "../../contract/diff.ts";
import { emitFindings } from "../../contract/findings.ts";
import type { CommandLine } from "../../model/command-line.ts";
import { REPORT_FLAGS } from "../../report/flags.ts";
import { selectOneRondo } from "../../rondo/select.ts";
import type { Run } from "../../run/context.ts";
import type { Command } from "../command.ts";
import { RONDO_FLAGS, ROW_FLAGS, rondoOptionsOf, TAG_FLAGS } from "../flags/rondo-flags.ts";
import { contextOf, KEEP_WORKSPACE, SERVER_FLAGS } from "../flags/server-flags.ts";
import { asRun, withReports } from "../output/with-reports.ts";

async function compare(line: CommandLine, run: Run): Promise<void> {
  const context = contextOf(line, run);
  const selection = await selectOneRondo("diff", rondoOptionsOf(line), run);
  const { rondo } = selection;
  emitFindings(rondo, await diffRondo(selection, new Catalogs(context).of(rondo), run.signal), run);
}

export const diff: Command = {
  usage: "RONDO",
  summary: "Shows what the live server's tools mean for a rondo",
  flags: [...RONDO_FLAGS, ...SERVER_FLAGS, ...REPORT_FLAGS, ...ROW_FLAGS, ...TAG_FLAGS, KEEP_WORKSPACE],
  examples: ["refrain diff zones.rondo.yaml --data zones.csv"],
  words: [1, 1],
  run: (line) =>
    withReports(
      line,
      asRun((run) => compare(line, run)),
    ),
};
