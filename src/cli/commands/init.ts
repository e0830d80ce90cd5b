import { existsSync } from "node:fs";
import { schemaProblems } from "../../contract/fit.ts";
import type { Tool } from "../../mcp/session.ts";
import type { Notify } from "../../model/event.ts";
import { badInput, type ExitCode, type FatalError } from "../../model/fatal.ts";
import { counted } from "../../model/words.ts";
import { visible } from "../../report/paint.ts";
import { starterRondo, starterServer, starterTable } from "../../scaffold/starter.ts";
import { FORMULA, type StarterRow, starterRows } from "../../scaffold/starter-rows.ts";
import { writeNew } from "../../system/atomic-file.ts";
import { quoteWord } from "../../system/shell.ts";
import { stdout } from "../../system/stream-sink.ts";
import type { Arguments } from "../arguments.ts";
import { serverWords, withServer } from "../lone-server.ts";
import { withoutReports } from "../plain-run.ts";

const taken = (file: string): FatalError =>
  badInput({ message: `${file} exists, and init never overwrites a file`, hint: "choose another name" });

function rowsOf(tool: Tool, notify: Notify): StarterRow[] {
  const reason =
    schemaProblems(tool)[0]?.message ?? (FORMULA.test(tool.name) && "a spreadsheet would read its name as a formula");
  if (reason) notify("warning", { message: `${tool.name} gets no rows: ${reason}` });
  return reason ? [] : starterRows(tool);
}

function nextSteps(rondoFile: string, tableFile: string, rows: readonly StarterRow[]): string {
  const tools = new Set(rows.map(({ tool }) => tool)).size;
  const off = rows.filter(({ run }) => run === "no").length;
  const [rondo, table] = [quoteWord(rondoFile), visible(tableFile)];
  return `Wrote ${visible(rondoFile)} and ${table}: ${counted(rows.length, "row")} for ${counted(tools, "tool")}.
${off > 0 ? `${counted(off, "row")} ${off === 1 ? "is" : "are"} switched off, because the tool may change something or needs a real value.\n` : ""}
Next:
  1. In ${table}, replace the made-up arguments and fill in expected.
  2. refrain validate ${rondo} --strict
  3. refrain ${rondo}
  4. Give the rondo a workspace with data to throw away, set run to yes, and add --coverage.
`;
}

export function run(args: Arguments): Promise<ExitCode> {
  return withoutReports(args, async (surroundings) => {
    const [rondoFile = "", ...words] = args.words;
    if (!/\.ya?ml$/i.test(rondoFile))
      throw badInput({ message: `the rondo's name comes first, and "${rondoFile}" does not end in .yaml` });
    const tableFile = rondoFile.replace(/(\.rondo)?\.ya?ml$/i, ".csv");
    for (const file of [rondoFile, tableFile]) if (existsSync(file)) throw taken(file);
    return withServer(words, args, surroundings, async ({ tools }, settings) => {
      const rows = [...tools.values()].flatMap((tool) => rowsOf(tool, surroundings.notify));
      if (rows.length === 0) throw badInput({ message: "the server lists no tool that rows could be written for" });
      const texts = {
        [tableFile]: starterTable(rows),
        [rondoFile]: starterRondo(starterServer(serverWords(words), settings), tableFile, rows),
      };
      for (const [file, text] of Object.entries(texts))
        if (!writeNew(file, surroundings.secrets.mask(text))) throw taken(file);
      stdout.write(nextSteps(rondoFile, tableFile, rows));
      return undefined;
    });
  });
}
