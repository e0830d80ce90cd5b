import { existsSync } from "node:fs";
import { type CommandLine, type Flag, refuseTogether, requireWith } from "../base/command-line.ts";
import { badInput } from "../base/fatal.ts";
import { quoteCommand } from "../base/system/process/shell.ts";
import { STRICT } from "../features/strict/strict.ts";
import { REPORT_FLAGS } from "../report/flags.ts";
import { stepsOf } from "../rondo/analysis/walk.ts";
import type { Rondo } from "../rondo/rondo.ts";
import { selectRondos } from "../rondo/select.ts";
import { serversCalledBy } from "../rondo/servers.ts";
import type { Run } from "../run/context.ts";
import { type Command, MANY } from "./common/command.ts";
import { RONDO_FLAGS, ROW_FLAGS, rondoOptionsOf, SERVER, TAG_FLAGS } from "./common/rondo-flags.ts";
import { contextOf, HEADER, KEEP_WORKSPACE, SERVER_FLAGS } from "./common/server-flags.ts";
import { asRun, withReports } from "./common/with-reports.ts";
import { type Catalog, Catalogs } from "./contract/catalog.ts";
import { catalogOf, lockFor, readLock } from "./contract/lock-file.ts";
import { listsNeededBy, RondoValidator } from "./contract/validator.ts";

const OFFLINE: Flag = { name: "offline", help: "Starts no server, and uses the lock file if there is one" };
const LOCK: Flag = { name: "lock", value: "FILE", help: "With --offline, one lock file for all the rondos" };

function ownCatalog({ plan: { file } }: Rondo, { notify }: Run, strict: boolean): Catalog | undefined {
  const [lock, command] = [`${file}.lock`, quoteCommand(["refrain", "lock", file])];
  if (existsSync(lock)) return catalogOf(lockFor(file, lock, readLock(lock, command), command));
  const unlocked = {
    message: `there is no ${lock}, so tools and arguments cannot be checked`,
    hint: `write it with: ${command}`,
  };
  if (strict) throw badInput(unlocked);
  notify("warning", unlocked);
  return undefined;
}

function sharedCatalogs(line: CommandLine, { inputs }: Run): ((rondo: Rondo) => Catalog) | undefined {
  const file = line.value(LOCK);
  if (file === undefined) return undefined;
  inputs.add(file);
  const command = quoteCommand(["refrain", "lock", ...line.words, "--out", file]);
  const whole = readLock(file, command);
  return ({ plan }) => catalogOf(lockFor(plan.file, file, whole, command));
}

async function validateAll(line: CommandLine, run: Run): Promise<void> {
  refuseTogether(line, OFFLINE, [SERVER, HEADER], "--offline starts no server");
  requireWith(line, LOCK, OFFLINE);
  const offline = line.has(OFFLINE);
  const live = new Catalogs(contextOf(line, run));
  const shared = sharedCatalogs(line, run);
  const selections = await selectRondos(rondoOptionsOf(line), run, { offline });
  for (const { rondo } of selections) run.inputs.add(`${rondo.plan.file}.lock`);
  const expectedRows = selections.reduce((sum, { count }) => sum + count, 0);
  run.emit({ type: "start", run: { expectedRows, validates: true } });
  for (const selection of selections.filter(({ count }) => count > 0)) {
    const { rondo } = selection;
    run.emit({ type: "suite", suite: rondo.suite });
    const strict = line.has(STRICT) || rondo.plan.strict;
    const steps = stepsOf(rondo.plan);
    const locked = offline ? (shared?.(rondo) ?? ownCatalog(rondo, run, strict)) : undefined;
    const catalogs = offline
      ? () => locked
      : live.of(rondo, { servers: serversCalledBy(steps, rondo), lists: listsNeededBy(steps) });
    await new RondoValidator(selection, run, strict).validate(catalogs);
  }
}

export const validate: Command = {
  usage: "RONDO…",
  summary: "Checks every step, for every row, against what the server lists, and calls no tool",
  flags: [
    ...RONDO_FLAGS,
    ...SERVER_FLAGS,
    ...REPORT_FLAGS,
    ...ROW_FLAGS,
    ...TAG_FLAGS,
    STRICT,
    OFFLINE,
    LOCK,
    KEEP_WORKSPACE,
  ],
  examples: ["refrain validate zones.rondo.yaml --data zones.csv --strict", "refrain validate tests/ --offline"],
  words: [1, MANY],
  run: (line) =>
    withReports(
      line,
      asRun((run) => validateAll(line, run)),
    ),
};
