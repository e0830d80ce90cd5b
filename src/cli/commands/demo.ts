import { join } from "node:path";
import { DEMO_RONDO, DEMO_TABLE, writeDemo } from "../../demo/files.ts";
import { Exit, type ExitCode } from "../../model/fatal.ts";
import { quoteCommand, quoteWord } from "../../system/shell.ts";
import { stderr } from "../../system/stream-sink.ts";
import { tempFolder } from "../../system/temp.ts";
import type { Arguments } from "../arguments.ts";
import { withReports } from "../reported-run.ts";
import { play } from "./play.ts";

function nextSteps(folder: string | undefined): string {
  if (folder === undefined) return "To get these files and change them, run: refrain demo tour";
  return `Change a row in ${quoteWord(join(folder, DEMO_TABLE))}, then run: ${quoteCommand(["refrain", join(folder, DEMO_RONDO)])}`;
}

export async function run(args: Arguments): Promise<ExitCode> {
  if (args.has("serve")) {
    await (await import("../../demo/server.ts")).serveDemo();
    return Exit.ok;
  }
  const [folder] = args.words;
  const code = await withReports(args, (reported) => {
    if (folder === undefined) process.chdir(tempFolder().path);
    writeDemo(folder ?? ".");
    return play(args, reported, [join(folder ?? ".", DEMO_RONDO)]);
  });
  if (code === Exit.ok && !args.has("quiet")) stderr.write(`\n${nextSteps(folder)}\n`);
  return code;
}
