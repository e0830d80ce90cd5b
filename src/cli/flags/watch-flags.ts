import { existsSync } from "node:fs";
import type { CommandLine, Flag } from "../../model/command-line.ts";
import { requireWith } from "../../model/command-line.ts";
import { badInput } from "../../model/fatal.ts";
import { OUTPUT } from "../../report/flags.ts";

export const WATCH: Flag = {
  name: "watch",
  task: "debugging",
  help: "Plays again when a rondo, a table or the server's file changes",
};
export const WATCH_PATH: Flag = {
  name: "watch-path",
  value: "PATH",
  repeats: true,
  task: "debugging",
  help: "With --watch, one more file or folder",
};

/** Throws for a command line that no change of a file could mend. */
export function checkWatchFlags(line: CommandLine): void {
  requireWith(line, WATCH_PATH, WATCH);
  const format = line.value(OUTPUT) ?? "text";
  if (line.has(WATCH) && format !== "text") {
    throw badInput({
      message: `--watch cannot be used with --output ${format}`,
      hint: `one report would follow another; --report ${format}=FILE always has the last`,
    });
  }
  const missing = line.values(WATCH_PATH).find((path) => !existsSync(path));
  if (missing === undefined) return;
  const hint = /[*?]/.test(missing) ? "give the folder; patterns are not read" : undefined;
  throw badInput({ message: `--watch-path names "${missing}", which does not exist`, hint });
}
