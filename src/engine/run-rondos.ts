import type { Gate } from "../coverage/gate.ts";
import type { Summary } from "../model/event.ts";
import { asFatal } from "../model/fatal.ts";
import { counted } from "../model/words.ts";
import { isPlayed } from "../rondo/analysis/iterations.ts";
import { previewOf } from "../rondo/analysis/preview-steps.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { CaseEmitter } from "../run/cases.ts";
import { checkCells } from "../run/check-cells.ts";
import { playRondo } from "../run/play-rondo.ts";
import { previewCases } from "../run/preview-cases.ts";
import { type Selection, select } from "../run/selection.ts";
import type { PlayContext, Run } from "../run/services.ts";
import { previewStep } from "../run/step/preview-step.ts";
import type { Snapshots } from "../snapshot/snapshots.ts";
import { Digests } from "./digests.ts";
import { playContextOf, type RunOptions } from "./options.ts";
import { passedBefore } from "./rerun.ts";
import { filtersOf, prepareRondos } from "./select-rondos.ts";
import { type RunListener, withRun } from "./with-run.ts";

async function openSnapshots(options: RunOptions, rondos: readonly Rondo[], run: Run): Promise<Snapshots | undefined> {
  if (!options.snapshot && !options.update) return undefined;
  return (await import("../snapshot/snapshots.ts")).Snapshots.open(rondos, options.update === true, run.secrets);
}

function isFiltered({ rows, where, shard, rerun, tags, skipTags }: RunOptions): boolean {
  return Boolean(rows || where !== undefined || shard || rerun !== undefined || tags?.length || skipTags?.length);
}

async function sparedRowsCall(selections: readonly Selection[]): Promise<boolean> {
  for (const { rondo, spared } of selections) {
    const preview = previewOf(rondo);
    for await (const rows of spared())
      for (const row of rows)
        for (const step of preview.row(row)) if (step.step.kind === "call" && isPlayed(step)) return true;
  }
  return false;
}

async function playEach(
  selections: readonly Selection[],
  options: RunOptions,
  run: Run,
  context: PlayContext,
  digests: Digests,
): Promise<void> {
  const { jobs = 1, bail = false, dryRun, rerunFlags } = options;
  let unplayed = 0;
  for (const selection of selections) {
    run.emit({ type: "suite", suite: selection.rondo.suite });
    if (selection.count === 0) continue;
    const cases = new CaseEmitter(selection.rondo, run.emit, {
      rerunFlags,
      digestOf: (row) => digests.ofRow(selection.rondo, row),
    });
    if (dryRun) await previewCases(selection, cases, run, () => previewStep);
    else unplayed += selection.count - (await playRondo(selection, cases, run, context, { jobs, bail }));
  }
  if (unplayed > 0) run.notify("note", { message: `--bail left ${counted(unplayed, "row")} unplayed` });
}

async function play(options: RunOptions, run: Run, gate: Gate | undefined): Promise<void> {
  const { shard, rerun, dryRun = false, prune = false } = options;
  const filters = filtersOf(options);
  const digests = new Digests(options, run.secrets);
  const prepared = await prepareRondos(options, run);
  const rondos = prepared.map((rondo) => ({ ...rondo, suite: { ...rondo.suite, digest: digests.ofSteps(rondo) } }));
  const hash = await digests.ofInputs(rondos);
  const passed = rerun === undefined ? undefined : await passedBefore(rerun, rondos, digests, run);
  const selections = await select(rondos, { ...filters, passedBefore: passed }, run.signal);
  await checkCells(selections, run.signal);
  const baselines = await openSnapshots(options, rondos, run);
  run.inputs.markComplete();
  const plain = { ...playContextOf(options, run), baselines };
  const context = gate?.watch(rondos, plain) ?? plain;

  // The shards of a rerun must not merge with those of a whole run.
  const inputs = rerun === undefined ? hash : `${hash}-rerun`;
  const expectedRows = selections.reduce((sum, { count }) => sum + count, 0);
  run.emit({ type: "start", run: { inputs, shard, expectedRows, dryRun } });
  run.signal.throwIfAborted();
  if (expectedRows === 0)
    run.notify("note", { message: shard ? "this shard has no rows" : "there is nothing to rerun" });
  let isComplete = false;
  try {
    await playEach(selections, options, run, context, digests);
    if ((shard || rerun !== undefined) && !run.isPassing() && !run.hasFailed() && (await sparedRowsCall(selections)))
      run.emit({ type: "excused", by: shard ? "shard" : "rerun" });
    const isWhole = !isFiltered(options) && !(options.bail && run.hasFailed());
    for (const warning of isWhole ? (baselines?.idleMasks ?? []) : []) run.notify("warning", warning);
    isComplete = isWhole && run.isPassing();
  } finally {
    await baselines?.save({ isComplete, prune }, run.notify);
  }
  await gate?.judge(run, context);
  for (const { plan } of gate || dryRun ? [] : rondos) {
    if (plan.coverage)
      run.notify("note", { message: `the coverage block of ${plan.file} went unchecked`, hint: "add --coverage" });
  }
}

/**
 * The engine's front door: plays rondos, tells the listener what happens, and resolves to the summary with its exit
 * code. It prints nothing, never rejects and keeps no state, so it may be called again, or several times at once.
 * When the signal is aborted, the run plays `always` and `after`, stops its servers and ends as failed.
 */
export function runRondos(options: RunOptions, signal: AbortSignal, listener: RunListener): Promise<Summary> {
  const work = async (run: Run): Promise<void> => {
    const gate = options.coverage && new (await import("../coverage/gate.ts")).Gate(options.coverage.manifest);
    run.inputs.add(...options.paths, ...(options.data ?? []));
    if (!run.signal.aborted) await play(options, run, gate).catch((error) => run.abort(asFatal(error)));
    gate?.writeManifest(run);
  };
  return withRun(work, signal, listener);
}
