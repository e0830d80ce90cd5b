import { type CommandLine, type Flag, requireWith } from "../base/command-line.ts";
import { warnOnce } from "../base/event.ts";
import { badInput } from "../base/fatal.ts";
import type { MaskedOutput } from "../base/secrets/masked-output.ts";
import { quoteCommand } from "../base/system/process/shell.ts";
import { counted, listed } from "../base/words.ts";
import { ENTRY_WORDS } from "../mcp/offered.ts";
import { OUTPUT, QUIET, REPORT, REPORT_FLAGS } from "../report/flags.ts";
import { visible } from "../report/printable.ts";
import type { Selection } from "../rondo/scan.ts";
import { selectRondos } from "../rondo/select.ts";
import type { CommandContext, Run } from "../run/context.ts";
import { type Command, MANY } from "./common/command.ts";
import { OUT, RONDO_FLAGS, ROW_FLAGS, rondoOptionsOf } from "./common/rondo-flags.ts";
import { contextOf, KEEP_WORKSPACE, SERVER_FLAGS } from "./common/server-flags.ts";
import { asRun, withReports } from "./common/with-reports.ts";
import { withoutReports } from "./common/without-reports.ts";
import { Catalogs, firstRowLetIn } from "./contract/catalog.ts";
import { emitFindings } from "./contract/findings.ts";
import { schemaProblems, uncheckedParts } from "./contract/fit.ts";
import { compareLocks } from "./contract/lock-check.ts";
import {
  catalogOf,
  joinLocks,
  LOCKED_LISTS,
  type Lock,
  type LockedList,
  type LockFile,
  listsIn,
  lockFor,
  lockOf,
  readLock,
  writeLock,
} from "./contract/lock-file.ts";

const CHECK: Flag = { name: "check", help: "Fails if anything that is locked is gone or has changed" };

/** Such as `9 tools and 1 prompt`. Empty where it holds nothing. */
function contentsOf(lock: Lock): string {
  const counts = (["tools", ...listsIn(lock)] as const).flatMap((kind) => {
    const count = [...(lock[kind]?.values() ?? [])].reduce((sum, { size }) => sum + size, 0);
    return count > 0 ? counted(count, kind === "tools" ? "tool" : ENTRY_WORDS[kind]) : [];
  });
  return listed(counts);
}

function lockFileOf(line: CommandLine, { rondo }: Selection): string {
  return line.value(OUT) ?? `${rondo.plan.file}.lock`;
}

async function liveLock(
  selection: Selection,
  lists: readonly LockedList[],
  catalogs: Catalogs,
  command: CommandContext,
): Promise<Lock> {
  const { rondo } = selection;
  const row = await firstRowLetIn(selection);
  const catalog = await catalogs.of(rondo, { lists, despiteHttpErrors: true })(row);
  if (rondo.usage.serversUsingRows.size > 0)
    command.notify("note", { message: `the server's settings are those of row ${row?.number}` });
  return lockOf(catalog, command.secrets);
}

/** Once for each problem, however many rondos use its server. */
function schemaWarner({ notify }: CommandContext): (lock: Lock) => void {
  const warn = warnOnce(notify);
  return (lock) => {
    const tools = catalogOf(lock)
      .values()
      .flatMap(({ tools }) => tools.values());
    for (const tool of tools) [...schemaProblems(tool), ...uncheckedParts(tool)].forEach(warn);
  };
}

async function write(line: CommandLine, command: CommandContext, output: MaskedOutput): Promise<void> {
  requireWith(line, OUTPUT, CHECK);
  requireWith(line, REPORT, CHECK);
  const selections = await selectRondos(rondoOptionsOf(line), command, { serversOnly: true });
  command.inputs.markComplete();
  for (const selection of selections) command.inputs.refuse("--out", lockFileOf(line, selection));
  const catalogs = new Catalogs(contextOf(line, command));
  const warnOfSchemas = schemaWarner(command);
  const files = new Map<string, Map<string, Lock>>();
  for (const selection of selections) {
    const live = await liveLock(selection, LOCKED_LISTS, catalogs, command);
    const { file } = selection.rondo.plan;
    if (!contentsOf(live)) {
      const message = "the server lists no tools, prompts or resource templates, so there is nothing to lock";
      throw badInput({ message, place: selections.length > 1 ? { file } : undefined });
    }
    warnOfSchemas(live);
    files.getOrInsert(lockFileOf(line, selection), new Map()).set(file, live);
  }
  for (const [file, byRondo] of files) {
    const joined = joinLocks(file, byRondo);
    writeLock(file, joined, output);
    if (!line.has(QUIET)) output.print(file, (shown) => `Locked ${contentsOf(joined.lock)} in ${visible(shown)}\n`);
  }
}

async function check(line: CommandLine, run: Run): Promise<void> {
  const selections = await selectRondos(rondoOptionsOf(line), run, { serversOnly: true });
  const out = line.value(OUT);
  const flags = [...(out === undefined ? [] : ["--out", out]), ...(line.configured.has(CHECK) ? ["--no-check"] : [])];
  const command = quoteCommand(["refrain", "lock", ...line.words, ...flags]);
  const read = new Map<string, LockFile>();
  const expected = selections.map((selection) => {
    const file = lockFileOf(line, selection);
    run.inputs.add(file);
    const whole = read.getOrInsertComputed(file, () => readLock(file, command));
    const locked = lockFor(selection.rondo.plan.file, file, whole, command);
    if (!contentsOf(locked)) throw badInput({ message: `${file} locks no tools`, hint: `write it with: ${command}` });
    return { selection, locked };
  });
  const catalogs = new Catalogs(contextOf(line, run));
  const warnOfSchemas = schemaWarner(run);
  const compared: Lock[][] = [];
  for (const { selection, locked } of expected) {
    const live = await liveLock(selection, listsIn(locked), catalogs, run);
    // Twenty rondos on one server would show each change twenty times.
    if (compared.some((pair) => Bun.deepEquals(pair, [locked, live]))) continue;
    compared.push([locked, live]);
    warnOfSchemas(live);
    emitFindings(selection.rondo, compareLocks(locked, live), run);
  }
  if (run.hasFailed()) run.notify("note", { message: `to accept these changes, run: ${command}` });
}

export const lock: Command = {
  usage: "RONDO…",
  summary: "Writes tools, prompts and resource templates to a lock file, or checks them against it",
  flags: [...RONDO_FLAGS, ...SERVER_FLAGS, ...REPORT_FLAGS, ...ROW_FLAGS, CHECK, OUT, KEEP_WORKSPACE],
  examples: [
    "refrain lock zones.rondo.yaml",
    "refrain lock tests/ --out suite.lock",
    "refrain lock zones.rondo.yaml --check --report junit=drift.xml",
  ],
  words: [1, MANY],
  run: (line) =>
    line.has(CHECK)
      ? withReports(
          line,
          asRun((run) => check(line, run)),
        )
      : withoutReports(line, (command, output) => write(line, command, output)),
};
