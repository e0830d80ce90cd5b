import type { CommandLine } from "../../base/command-line.ts";
import { badInput } from "../../base/fatal.ts";
import { OUTPUT } from "../../report/flags.ts";
import type { Command } from "./command.ts";

/** For a command that has no reports, and prints either its usual format or JSON. */
export function outputOr(usual: string): Pick<Command, "ownHelp" | "ownChoices"> {
  return { ownHelp: { [OUTPUT.name]: `${usual} or json (${usual})` }, ownChoices: { [OUTPUT.name]: [usual, "json"] } };
}

export function wantsJson(line: CommandLine, usual: string): boolean {
  const format = line.value(OUTPUT) ?? usual;
  if (format === usual || format === "json") return format === "json";
  const hint = "if the flag is the server's, put -- before the server's command";
  throw badInput({ message: `--output must be ${usual} or json, not "${format}"`, hint });
}
