import { join } from "node:path";
import type { Flag } from "../../base/command-line.ts";
import { Exit } from "../../base/fatal.ts";
import { MaskedOutput } from "../../base/secrets/masked-output.ts";
import { Secrets } from "../../base/secrets/secrets.ts";
import { writeNew } from "../../base/system/files/atomic-file.ts";
import { tempFolder } from "../../base/system/files/temp.ts";
import { OWN_PROGRAM } from "../../base/system/process/own-program.ts";
import { quoteCommand, quoteWord } from "../../base/system/process/shell.ts";
import { QUIET, REPORT_FLAGS } from "../../report/flags.ts";
import { runRondos } from "../../run/run-rondos.ts";
import type { Command } from "../common/command.ts";
import { ROW_FLAGS } from "../common/rondo-flags.ts";
import { SERVER_FLAGS } from "../common/server-flags.ts";
import { withReports } from "../common/with-reports.ts";
import { PLAYING_FLAGS, runOptionsOf } from "../play/command.ts";

const DEMO_RONDO = "convert.rondo.yaml";
const DEMO_TABLE = "convert.csv";

const TABLE = `amount,from,to,fails,expected
5,km,mi,,3.11 mi
26.2,mi,km,,42.16 km
100,C,F,,212 F
-40,F,C,,-40 C
2.5,kg,lb,,5.51 lb
1,kg,km,true,cannot convert mass to length
many,km,mi,true,expected number
`;

function rondo(): string {
  const args = [...(Bun.isStandaloneExecutable ? [] : [Bun.main]), "demo", "--serve"];
  return `# Each row of the table is one case. Its cells fill the placeholders below.
server:
  command: ${JSON.stringify(OWN_PROGRAM)}
  args: [${args.map((word) => JSON.stringify(word)).join(", ")}]
data: ${DEMO_TABLE}
case: <<amount>> <<from>> to <<to>>
rondo:
  - name: converts the amount
    tool: convert
    args:
      amount: <<amount>> # sent as a number, because the tool's schema says so
      from: <<from>>
      to: <<to>>
    expect:
      is_error: <<fails>> # good and bad rows share the table
      contains: <<expected>>
`;
}

/** Files that are already there may have been edited, and are left alone. */
function writeDemo(folder: string): void {
  for (const [name, text] of Object.entries({ [DEMO_RONDO]: rondo(), [DEMO_TABLE]: TABLE })) {
    writeNew(join(folder, name), text);
  }
}

const SERVE: Flag = { name: "serve", help: "Runs the demo's server on stdio" };

function nextSteps(folder: string | undefined): string {
  if (folder === undefined) return "To get these files and change them, run: refrain demo tour";
  return `Change a row in ${quoteWord(join(folder, DEMO_TABLE))}, then run: ${quoteCommand(["refrain", join(folder, DEMO_RONDO)])}`;
}

export const demo: Command = {
  usage: "[DIR]",
  summary: "Plays a built-in rondo and table; with DIR, leaves the files there to edit",
  flags: [...REPORT_FLAGS, ...ROW_FLAGS, ...PLAYING_FLAGS, ...SERVER_FLAGS, SERVE],
  examples: ["refrain demo", "refrain demo tour"],
  words: [0, 1],
  async run(line) {
    if (line.has(SERVE)) {
      await (await import("./server.ts")).serveDemo();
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
