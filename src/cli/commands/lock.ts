import { askServers } from "../../contract/catalog.ts";
import { emitFindings } from "../../contract/findings.ts";
import { schemaProblems } from "../../contract/fit.ts";
import { compareLocks } from "../../contract/lock-check.ts";
import { type Lock, lockOf, lockText, readLock } from "../../contract/lock-file.ts";
import { badInput, type ExitCode } from "../../model/fatal.ts";
import { counted } from "../../model/words.ts";
import { visible } from "../../report/paint.ts";
import { firstRow } from "../../rondo/rows.ts";
import type { Run, Surroundings } from "../../run/runtime.ts";
import type { Selection } from "../../run/selection.ts";
import { writeAtomically } from "../../system/atomic-file.ts";
import { quoteCommand } from "../../system/shell.ts";
import { stdout } from "../../system/stream-sink.ts";
import type { Arguments } from "../arguments.ts";
import { withoutReports } from "../plain-run.ts";
import { withReports } from "../reported-run.ts";
import { prepareOne, runtimeOf } from "../rondo-options.ts";
import { requireWith } from "../values.ts";

const fileOf = (args: Arguments, { rondo }: Selection): string => args.value("out") ?? `${rondo.plan.file}.lock`;
const toolCount = (servers: Lock): number => [...servers.values()].reduce((sum, { size }) => sum + size, 0);

async function liveLock(args: Arguments, { rondo, rows }: Selection, surroundings: Surroundings): Promise<Lock> {
  const row = await firstRow(rows());
  const catalog = await askServers(rondo, runtimeOf(args, surroundings), row);
  if (rondo.survey.serversUsingRows.size > 0)
    surroundings.notify("note", { message: `the server's settings are those of row ${row?.number}` });
  for (const tools of catalog.values())
    for (const problem of [...tools.values()].flatMap(schemaProblems)) surroundings.notify("warning", problem);
  return lockOf(catalog, surroundings.secrets);
}

async function write(args: Arguments, surroundings: Surroundings): Promise<undefined> {
  requireWith(args, "output", "check");
  requireWith(args, "report", "check");
  const selection = await prepareOne(args, surroundings, true);
  const file = fileOf(args, selection);
  surroundings.inputs.refuse("--out", file);
  const lock = await liveLock(args, selection, surroundings);
  if (toolCount(lock) === 0) throw badInput({ message: "the server lists no tools, so there is nothing to lock" });
  writeAtomically(file, lockText(lock));
  if (!args.has("quiet")) stdout.write(`Locked ${counted(toolCount(lock), "tool")} in ${visible(file)}\n`);
}

async function check(args: Arguments, reported: Run): Promise<void> {
  const selection = await prepareOne(args, reported, true);
  const { rondo } = selection;
  const file = fileOf(args, selection);
  reported.inputs.add(file);
  const command = quoteCommand(["refrain", "lock", rondo.plan.file, ...(args.has("out") ? ["--out", file] : [])]);
  const locked = readLock(file, command);
  if (toolCount(locked) === 0) throw badInput({ message: `${file} locks no tools`, hint: `write it with: ${command}` });
  emitFindings(rondo, compareLocks(locked, await liveLock(args, selection, reported)), reported);
  if (reported.verdict.failing) reported.notify("note", { message: `to accept these changes, run: ${command}` });
}

export function run(args: Arguments): Promise<ExitCode> {
  return args.has("check")
    ? withReports(args, (reported) => check(args, reported))
    : withoutReports(args, (plain) => write(args, plain));
}
