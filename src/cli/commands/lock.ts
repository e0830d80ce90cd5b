import { askServers } from "../../contract/catalog.ts";
import { emitFindings } from "../../contract/findings.ts";
import { schemaProblems, uncheckedParts } from "../../contract/fit.ts";
import { compareLocks } from "../../contract/lock-check.ts";
import {
  LOCKED_LISTS,
  type Lock,
  type LockedList,
  listsIn,
  lockOf,
  readLock,
  writeLock,
} from "../../contract/lock-file.ts";
import { selectOneRondo } from "../../engine/select-rondos.ts";
import type { MaskedOutput } from "../../masking/masked-output.ts";
import { ENTRY_WORDS } from "../../mcp/offered.ts";
import { badInput } from "../../model/fatal.ts";
import type { Row } from "../../model/row.ts";
import { counted, listed } from "../../model/words.ts";
import { visible } from "../../report/paint.ts";
import { refusingServers } from "../../rondo/analysis/http-refusals.ts";
import { firstRow } from "../../rondo/rows.ts";
import type { Selection } from "../../run/selection.ts";
import type { Run, RunServices } from "../../run/services.ts";
import { quoteCommand } from "../../system/shell.ts";
import type { Command, CommandLine, Flag } from "../command.ts";
import { OUT, OUTPUT, QUIET, REPORT, REPORT_FLAGS } from "../flags/output-flags.ts";
import { RONDO_FLAGS, ROW_FLAGS, rondoOptionsOf } from "../flags/rondo-flags.ts";
import { contextOf, KEEP_WORKSPACE, SERVER_FLAGS } from "../flags/server-flags.ts";
import { requireWith } from "../flags/values.ts";
import { asRun, withReports } from "../output/with-reports.ts";
import { withoutReports } from "../output/without-reports.ts";

const CHECK: Flag = { name: "check", help: "Fails if anything that is locked is gone or has changed" };

/** Such as `9 tools and 1 prompt`. Empty where it holds nothing. */
function contentsOf(lock: Lock): string {
  const counts = (["tools", ...listsIn(lock)] as const).flatMap((kind) => {
    const count = [...(lock[kind]?.values() ?? [])].reduce((sum, { size }) => sum + size, 0);
    return count > 0 ? counted(count, kind === "tools" ? "tool" : ENTRY_WORDS[kind]) : [];
  });
  return listed(counts);
}

async function target(line: CommandLine, services: RunServices): Promise<{ selection: Selection; file: string }> {
  const selection = await selectOneRondo("lock", rondoOptionsOf(line), services, { serversOnly: true });
  return { selection, file: line.value(OUT) ?? `${selection.rondo.plan.file}.lock` };
}

/** A row that expects to be refused would see no tools. */
async function firstRowLetIn({ rondo, rows }: Selection): Promise<Row | undefined> {
  const refusingIn = refusingServers(rondo);
  for await (const batch of rows()) for (const row of batch) if (refusingIn(row).size === 0) return row;
  return firstRow(rows());
}

async function liveLock(
  line: CommandLine,
  selection: Selection,
  lists: readonly LockedList[],
  services: RunServices,
): Promise<Lock> {
  const { rondo } = selection;
  const row = await firstRowLetIn(selection);
  const catalog = await askServers(rondo, contextOf(line, services), row, { lists });
  if (rondo.usage.serversUsingRows.size > 0)
    services.notify("note", { message: `the server's settings are those of row ${row?.number}` });
  for (const { tools } of catalog.values())
    for (const problem of [...tools.values()].flatMap((tool) => [...schemaProblems(tool), ...uncheckedParts(tool)]))
      services.notify("warning", problem);
  return lockOf(catalog, services.secrets);
}

async function write(line: CommandLine, services: RunServices, output: MaskedOutput): Promise<void> {
  requireWith(line, OUTPUT, CHECK);
  requireWith(line, REPORT, CHECK);
  const { selection, file } = await target(line, services);
  services.inputs.markComplete();
  services.inputs.refuse("--out", file);
  const live = await liveLock(line, selection, LOCKED_LISTS, services);
  if (!contentsOf(live))
    throw badInput({
      message: "the server lists no tools, prompts or resource templates, so there is nothing to lock",
    });
  writeLock(file, live, output);
  if (!line.has(QUIET)) output.print(file, (shown) => `Locked ${contentsOf(live)} in ${visible(shown)}\n`);
}

async function check(line: CommandLine, run: Run): Promise<void> {
  const { selection, file } = await target(line, run);
  const { rondo } = selection;
  run.inputs.add(file);
  const command = quoteCommand(["refrain", "lock", rondo.plan.file, ...(line.has(OUT) ? ["--out", file] : [])]);
  const locked = readLock(file, command);
  if (!contentsOf(locked)) throw badInput({ message: `${file} locks no tools`, hint: `write it with: ${command}` });
  emitFindings(rondo, compareLocks(locked, await liveLock(line, selection, listsIn(locked), run)), run);
  if (run.hasFailed()) run.notify("note", { message: `to accept these changes, run: ${command}` });
}

export const lock: Command = {
  usage: "RONDO",
  summary: "Writes tools, prompts and resource templates to a lock file, or checks them against it",
  flags: [...RONDO_FLAGS, ...SERVER_FLAGS, ...REPORT_FLAGS, ...ROW_FLAGS, CHECK, OUT, KEEP_WORKSPACE],
  examples: ["refrain lock zones.rondo.yaml", "refrain lock zones.rondo.yaml --check --report junit=drift.xml"],
  words: [1, 1],
  run: (line) =>
    line.has(CHECK)
      ? withReports(
          line,
          asRun((run) => check(line, run)),
        )
      : withoutReports(line, (services, output) => write(line, services, output)),
};
