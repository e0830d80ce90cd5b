import type { Flag } from "../command.ts";

export const OUTPUT: Flag = { name: "output", value: "FORMAT", help: "On stdout: text, tap, junit, json, csv or html" };
export const REPORT: Flag = {
  name: "report",
  value: "FORMAT=FILE",
  repeats: true,
  help: "Also writes a report to a file",
};
export const QUIET: Flag = { name: "quiet", help: "Prints only failures and the summary" };
export const OUT: Flag = { name: "out", value: "FILE", help: "The file to write" };

/** Of every command that has cases. */
export const REPORT_FLAGS: readonly Flag[] = [OUTPUT, REPORT, QUIET];
