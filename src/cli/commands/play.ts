import type { Gate } from "../../coverage/gate.ts";
import type { ExitCode } from "../../model/fatal.ts";
import { Presenter } from "../../report/presenter.ts";
import type { Rondo } from "../../rondo/prepare.ts";
import { rowValues } from "../../rondo/rows.ts";
import { playRondos } from "../../run/play.ts";
import type { Run } from "../../run/runtime.ts";
import { type Filters, select } from "../../run/selection.ts";
import type { Snapshots } from "../../snapshot/snapshots.ts";
import type { Arguments } from "../arguments.ts";
import type { FlagName } from "../flags.ts";
import { withReports } from "../reported-run.ts";
import { inputsOf, rerunOf } from "../rerun.ts";
import { prepareRondos, runtimeOf } from "../rondo-options.ts";
import { countOf, filtersOf, refuseTogether, requireWith } from "../values.ts";

const FILTERS: readonly FlagName[] = ["row", "where", "rerun", "tags", "skip-tags"];

function checkFlags(args: Arguments): void {
  refuseTogether(args, "shard", ["coverage", "update"], "that needs to see every row, so give it a job of its own");
  refuseTogether(args, "dry-run", ["coverage", "update"], "a dry run makes no call");
  requireWith(args, "prune", "update");
  refuseTogether(args, "prune", FILTERS, "only an unfiltered run can tell which baselines are unused");
  requireWith(args, "manifest", "coverage");
}

async function passedBefore(file: string | undefined, inputs: string, run: Run): Promise<Filters["passedBefore"]> {
  if (file === undefined) return undefined;
  const passed = await (await import("../../merge/passed-rows.ts")).passedRows(file);
  const isSameRun = passed.inputs?.startsWith(inputs) !== false;
  if (!isSameRun) {
    run.notify("warning", {
      message: `${file} comes from other rondos, tables or flags; the rows that passed there are not played`,
    });
  }
  const presenter = new Presenter(run.secrets);
  return ({ suite }, row) => {
    const values = row && rowValues(row);
    // Once the table has changed, the report cannot show whether a secret in it has.
    if (!isSameRun && values?.values.some((value) => run.secrets.mask(value) !== value)) return false;
    return passed.has(suite.file, values && presenter.row(values), suite.columns);
  };
}

async function openSnapshots(args: Arguments, rondos: readonly Rondo[], run: Run): Promise<Snapshots | undefined> {
  if (!args.has("snapshot") && !args.has("update")) return undefined;
  return (await import("../../snapshot/snapshots.ts")).Snapshots.open(rondos, args.has("update"), run.secrets);
}

export async function play(args: Arguments, run: Run, paths: readonly string[], gate?: Gate): Promise<void> {
  checkFlags(args);
  const basics = runtimeOf(args, run);
  const dryRun = args.has("dry-run");
  const options = {
    jobs: countOf(args, "jobs") ?? 1,
    bail: args.has("bail"),
    dryRun,
    rerun: rerunOf(args, run.secrets),
  };
  const filters = filtersOf(args);
  const rondos = await prepareRondos(args, run, { paths });
  const hash = inputsOf(args, rondos, run.secrets);
  const selections = await select(
    rondos,
    { ...filters, passedBefore: await passedBefore(args.value("rerun"), hash, run) },
    run.signal,
  );
  const baselines = await openSnapshots(args, rondos, run);
  const runtime = { ...(gate?.watch(rondos, basics) ?? basics), baselines };

  // The shards of a rerun must not merge with those of a whole run.
  const inputs = args.has("rerun") ? `${hash}-rerun` : hash;
  const expectedRows = selections.reduce((sum, { count }) => sum + count, 0);
  run.emit({
    type: "start",
    run: { inputs, shard: filters.shard, expectedRows, dryRun },
  });
  run.signal.throwIfAborted();
  if (dryRun || expectedRows === 0) run.verdict.markChecked();
  if (expectedRows === 0)
    run.notify("note", { message: filters.shard ? "this shard has no rows" : "there is nothing to rerun" });
  let isComplete = false;
  try {
    await playRondos(selections, run, runtime, options);
    isComplete = run.verdict.passing && !FILTERS.some((flag) => args.has(flag));
  } finally {
    baselines?.save({ isComplete, prune: args.has("prune") }, run.notify);
  }
  await gate?.judge(run, runtime);
  for (const { plan } of gate || dryRun ? [] : rondos) {
    if (plan.coverage)
      run.notify("note", { message: `the coverage block of ${plan.file} went unchecked`, hint: "add --coverage" });
  }
}

export async function run(args: Arguments): Promise<ExitCode> {
  const gate = args.has("coverage")
    ? new (await import("../../coverage/gate.ts")).Gate(args.value("manifest"))
    : undefined;
  return withReports(args, (reported) => play(args, reported, args.words, gate), {
    atEnd: (reported) => gate?.writeManifest(reported),
  });
}
