import { join } from "node:path";
import { DEMO_RONDO, DEMO_TABLE, writeDemo } from "../../demo/files.ts";
import { MaskedOutput } from "../../masking/masked-output.ts";
import type { Flag } from "../../model/command-line.ts";
import { Exit } from "../../model/fatal.ts";
import { Secrets } from "../../model/secrets.ts";
import { QUIET, REPORT_FLAGS } from "../../report/flags.ts";
import { runRondos } from "../../run/run-rondos.ts";
import { tempFolder } from "../../system/files/temp.ts";
import { quoteCommand, quoteWord } from "../../system/process/shell.ts";
import type { Command } from "../command.ts";
import { ROW_FLAGS } from "../flags/rondo-flags.ts";
import { SERVER_FLAGS } from "../flags/server-flags.ts";
import { withReports } from "../output/with-reports.ts";
import { PACE_FLAGS, runOptionsOf } from "./play.ts";

const SERVE: Flag = { name: "serve", help: "Runs the demo's server on stdio" };

function nextSteps(folder: string | undefined): string {
  if (folder === undefined) return "To get these files and change them, run: refrain demo tour";
  return `Change a row in ${quoteWord(join(folder, DEMO_TABLE))}, then run: ${quoteCommand(["refrain", join(folder, DEMO_RONDO)])}`;
}

export const demo: Command = {
  usage: "[DIR]",
  summary: "Plays a built-in rondo and table; with DIR, leaves the files there to edit",
  flags: [...REPORT_FLAGS, ...ROW_FLAGS, ...PACE_FLAGS, ...SERVER_FLAGS, SERVE],
  examples: ["refrain demo", "refrain demo tour"],
  words: [0, 1],
  async run(line) {
    if (line.has(SERVE)) {
      await (await import("../../demo/server.ts")).serveDemo();
      return Exit.ok;
    }
    const [folder] = line.words;
    const code = await withReports(line, (signal, listener) => {
      if (folder === undefined) process.chdir(tempFolder().path);
      writeDemo(folder ?? ".");
      return runRondos({ ...runOptionsOf(line), paths: [join(folder ?? ".", DEMO_RONDO)] }, signal, listener);
    });
    if (code === Exit.ok && !line.has(QUIET)) new MaskedOutput(new Secrets()).printAside(`\n${nextSteps(folder)}\n`);
    return code;
  },
};
