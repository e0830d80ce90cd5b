import type { CommandLine, Flag } from "../base/command-line.ts";
import { FORMATS } from "./formats.ts";

export const OUTPUT: Flag = {
  name: "output",
  value: "FORMAT",
  choices: Object.keys(FORMATS),
  task: "reports",
  help: "On stdout: text, tap, junit, json, csv, html, markdown or otlp",
};
export const REPORT: Flag = {
  name: "report",
  value: "FORMAT=FILE",
  repeats: true,
  task: "reports",
  help: "Also writes a report to a file; otlp=URL posts to a collector",
};
export const QUIET: Flag = { name: "quiet", short: "q", task: "reports", help: "Prints only failures and the summary" };
/** Of every command that has cases. */
export const REPORT_FLAGS: readonly Flag[] = [OUTPUT, REPORT, QUIET];

export function asksFor(line: CommandLine, format: string): boolean {
  return line.value(OUTPUT) === format || line.values(REPORT).some((request) => request.startsWith(`${format}=`));
}
