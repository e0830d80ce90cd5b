import { existsSync } from "node:fs";
import type { Notify } from "../../base/event.ts";
import { badInput, type FatalError } from "../../base/fatal.ts";
import type { MaskedOutput } from "../../base/secrets/masked-output.ts";
import { quoteWord } from "../../base/system/process/shell.ts";
import { counted } from "../../base/words.ts";
import type { GivenHeaders } from "../../mcp/credentials.ts";
import { isLocalServer, LOCAL_CONFIG } from "../../mcp/lookup.ts";
import type { ServerSettings, Session, Tool } from "../../mcp/session.ts";
import { visible } from "../../report/printable.ts";
import type { PlayContext } from "../../run/hooks.ts";
import { schemaWarnings } from "../../steps/checks/tool-schemas.ts";
import { FORMULA } from "../../table/csv/cells.ts";
import { callerOf } from "../common/lone-caller.ts";
import { schemaProblems } from "../contract/fit.ts";
import { refusalsOf } from "./refusals.ts";
import { MOST_TOOLS, shortSummary, shortTable } from "./short-table.ts";
import {
  headerNotes,
  isConfigured,
  maskedWordNotes,
  refusalsNote,
  starterHeaders,
  starterRondo,
  starterServer,
  starterTable,
} from "./starter.ts";
import { type StarterRow, starterRows } from "./starter-rows.ts";

const LONGEST_WAIT_MS = 5000;

interface StarterFiles {
  readonly rondo: string;
  readonly table: string;
}

/** A server as the command line named it, and what that came to. */
interface StarterSource {
  readonly words: readonly string[];
  readonly settings: ServerSettings;
  readonly headers: GivenHeaders;
  readonly session: Session;
}

const taken = (file: string): FatalError =>
  badInput({ message: `${file} exists, and init never overwrites a file`, hint: "choose another name" });

/** The names of the rondo and its table. Throws unless both are free. */
export function starterFiles(rondo: string): StarterFiles {
  if (!/\.ya?ml$/i.test(rondo))
    throw badInput({ message: `the rondo's name comes first, and "${rondo}" does not end in .yaml` });
  const table = rondo.replace(/(\.rondo)?\.ya?ml$/i, ".csv");
  for (const file of [rondo, table]) if (existsSync(file)) throw taken(file);
  return { rondo, table };
}

function rowsOf(tool: Tool, notify: Notify): StarterRow[] {
  const reason =
    schemaProblems(tool)[0]?.message ?? (FORMULA.test(tool.name) && "a spreadsheet would read its name as a formula");
  if (reason) notify("warning", { message: `${tool.name} gets no rows: ${reason}` });
  for (const warning of schemaWarnings(tool, "inputSchema")) notify("warning", warning);
  return reason ? [] : starterRows(tool);
}

function nextSteps(files: StarterFiles, rows: readonly StarterRow[], isShort: boolean): string {
  const tools = new Set(rows.map(({ tool }) => tool)).size;
  const off = rows.filter(({ run }) => run === "no").length;
  const [rondo, table] = [quoteWord(files.rondo), visible(files.table)];
  const wrote = `Wrote ${visible(files.rondo)} and ${table}: ${counted(rows.length, "row")} for ${counted(tools, "tool")}.`;
  const fill = `  2. refrain ${rondo} --fill expected
  3. Read what that wrote, since the server may be wrong. From then on: refrain ${rondo}`;
  if (isShort)
    return `${wrote}
${shortSummary(rows)}

Next:
  1. In ${table}, ${off < rows.length ? "now or later, " : ""}pick the tools that matter, give them real arguments and set run to yes.
${fill}
  4. For boundaries and bad arguments: refrain fuzz ${rondo}
  5. Before you switch on a tool that changes something, point the server at data to throw away.
`;
  return `${wrote}
${off > 0 ? `${counted(off, "row")} ${off === 1 ? "is" : "are"} switched off, because the tool may change something or a value is made up.\n` : ""}
Next:
  1. In ${table}, replace the made-up arguments and set run to yes.${off === rows.length ? " Until then, nothing plays." : ""}
${fill}
  4. For the tools that change something, give the rondo a workspace with data to throw away. Then add --coverage.
`;
}

/** Writes a first rondo and table for a server's tools, and says what to do next. */
export async function writeStarter(
  files: StarterFiles,
  { words, settings, headers, session }: StarterSource,
  output: MaskedOutput,
  context: PlayContext,
): Promise<void> {
  const { notify } = context;
  const all = [...session.tools.values()].flatMap((tool) => rowsOf(tool, notify));
  if (all.length === 0) throw badInput({ message: "the server lists no tool that rows could be written for" });
  const isShort = session.tools.size > MOST_TOOLS;
  const call = await callerOf("init", session, context, Math.min(context.timeoutMs, LONGEST_WAIT_MS));
  const refusals = await refusalsOf(session, all, call);
  const rows = isShort ? await shortTable(session, all, call, notify) : all;
  const server = { words, settings, headers: starterHeaders(headers) };
  const rondoText = (masked: typeof server): string =>
    starterRondo(starterServer(masked.words, masked.settings, masked.headers, files.rondo, refusals), files.table);
  if (!output.createFile(files.table, rows, starterTable)) throw taken(files.table);
  if (!output.createFile(files.rondo, server, rondoText)) throw taken(files.rondo);
  for (const note of maskedWordNotes(output.masked(words), files.rondo)) notify("warning", note);
  if (isConfigured(words, settings) && isLocalServer(words[0] as string)) {
    notify("note", {
      message: `${files.rondo} names a server in ./${LOCAL_CONFIG}, so it plays only from this folder`,
      hint: "to play it from any folder, give init the server's command or URL",
    });
  }
  if (refusals.length > 0) notify("note", refusalsNote(refusals, files.rondo, !isConfigured(words, settings)));
  for (const note of headerNotes(server.headers, files.rondo, settings.url === words[0])) notify("note", note);
  output.print(files, (shown) => nextSteps(shown, rows, isShort));
}
