import { basename } from "node:path";
import { unparse } from "papaparse";
import type { ServerSettings } from "../mcp/session.ts";
import { spellText, spellValue } from "../rondo/write/spelling.ts";
import { COLUMNS, type StarterRow } from "./starter-rows.ts";

/** A configured server goes by its name, so that its credentials stay where they are. */
export function serverLines(words: readonly string[], { command, args, url }: ServerSettings): string[] {
  const [first = ""] = words;
  if (url === first) return ["server:", `  url: ${spellText(url)}`];
  if (command !== first || args.length !== words.length - 1) return [`server: ${spellText(first)}`];
  return ["server:", `  command: ${spellText(command)}`, ...(args.length > 0 ? [`  args: ${spellValue(args)}`] : [])];
}

export function starterTable(rows: readonly StarterRow[]): string {
  return `${unparse([...rows], { columns: [...COLUMNS], newline: "\n" })}\n`;
}

export function starterRondo(server: readonly string[], tableFile: string, rows: readonly StarterRow[]): string {
  // A check that is blank in every row would be refused, so until one is filled in, a rule stands guard.
  const check = rows.some(({ expected }) => expected)
    ? ["contains: <<expected>>"]
    : ['rule: expected == ""', `message: !literal "to check expected, replace this rule with contains: <<expected>>"`];
  return `# Each row of the table is one call, and one case in the report. Its columns:
#
#   run       yes or no. Rows start as no where the tool may change something.
#   tool      the tool to call
#   about     what the row tries
#   args      the arguments, as JSON. Values such as "example" are made up: put in real ones.
#   fails     true where the call must be refused
#   expected  text that the output, or the error, must contain. Blank checks nothing.
${server.join("\n")}
data: ${spellText(basename(tableFile))}
case: <<tool>> <<about>>
rondo:
  - name: answers as the table says
    when: run.lowerAscii() in ["yes", "y", "true", "1"]
    tool: <<tool>>
    args: <<args>>
    expect:
      is_error: <<fails>>
      ${check.join("\n      ")}
`;
}
