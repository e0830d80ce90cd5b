import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { Artifacts } from "../artifacts/artifacts.ts";
import type { Gate } from "../coverage/gate.ts";
import type { Summary } from "../model/event.ts";
import { asFatal, badInput } from "../model/fatal.ts";
import { isPlayed } from "../rondo/analysis/iterations.ts";
import { previewOf } from "../rondo/analysis/preview-steps.ts";
import { stepsOf } from "../rondo/analysis/walk.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { CaseEmitter } from "../run/cases.ts";
import { checkCells } from "../run/check-cells.ts";
import { type Selection, select } from "../run/selection.ts";
import type { Run } from "../run/services.ts";
import type { Snapshots } from "../snapshot/snapshots.ts";
import { Digests } from "./digests.ts";
import { isFiltered, playContextOf, type RunOptions } from "./options.ts";
import { pairwisePanel } from "./pairwise-panel.ts";
import { playSuites } from "./play-suites.ts";
import { passedBefore } from "./rerun.ts";
import { filtersOf, prepareRondos } from "./select-rondos.ts";
import { StrictWarnings } from "./strict.ts";
import { type RunListener, withRun } from "./with-run.ts";

function hasBaselines({ plan }: Rondo): boolean {
  const hasResult = stepsOf(plan).some((step) => step.kind === "call" && step.snapshot.baseline);
  return hasResult || existsSync(`${plan.file}.snap`);
}

/** With other rows or labels than its own, all that a rondo's own rows have stored would count as unused. */
function refuseOtherRows({ plan, layers }: Rondo, { data = [], matrix = [], sheet }: RunOptions): void {
  const own = plan.data;
  const flag =
    (matrix.length > 0 && (own || plan.matrix.length > 0) && "--matrix") ||
    (own && data.some((file) => !("file" in own) || resolve(file) !== resolve(own.file)) && "--data") ||
    (own && "file" in own && sheet !== undefined && sheet !== own.sheet && "--sheet") ||
    (plan.label?.placeholders.some(({ name }) => layers.overrides.has(name)) && "-e or --vars");
  if (!flag) return;
  throw badInput({
    message: `--prune cannot be used where ${flag} changes the cases of ${plan.file}`,
    hint: "it would drop the baselines of those that it leaves out",
  });
}

async function openSnapshots(options: RunOptions, rondos: readonly Rondo[], run: Run): Promise<Snapshots | undefined> {
  const { baselines: mode, dryRun, prune } = options;
  if (prune) for (const rondo of rondos) refuseOtherRows(rondo, options);
  if (!mode || (mode === "stored" && (dryRun || !rondos.some(hasBaselines)))) return undefined;
  return (await import("../snapshot/snapshots.ts")).Snapshots.open(rondos, mode, run.secrets);
}

async function artifactsOf({ artifacts, shard }: RunOptions, run: Run): Promise<Artifacts | undefined> {
  return artifacts ? new (await import("../artifacts/artifacts.ts")).Artifacts(artifacts, shard, run) : undefined;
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

async function play(
  options: RunOptions,
  run: Run,
  gate: Gate | undefined,
  strict: StrictWarnings,
  artifacts: Artifacts | undefined,
): Promise<void> {
  const { shard, rerun, verbose, dryRun = false, prune = false } = options;
  const filters = filtersOf(options);
  const digests = new Digests(options, run.secrets);
  const notify = strict.notifyFor();
  const prepared = await prepareRondos(options, { ...run, notify }, {}, strict.notifyFor);
  const rondos = prepared.map((rondo) => ({ ...rondo, suite: { ...rondo.suite, digest: digests.ofSteps(rondo) } }));
  strict.learn(rondos);
  const hash = await digests.ofInputs(rondos);
  const passed =
    rerun === undefined
      ? undefined
      : await passedBefore(options, rondos, digests, run, (rondo) => strict.isStrict(rondo));
  const selections = await select(rondos, { ...filters, passedBefore: passed }, run.signal);
  await checkCells(selections, run.signal);
  const baselines = await openSnapshots(options, rondos, run);
  run.inputs.markComplete();
  const evidence = { hasJobs: (options.jobs ?? 1) > 1, verbose: verbose === true, artifacts };
  const plain = { ...playContextOf(options, run), notify, baselines, evidence, onRowEnd: options.onRowEnd };
  const context = gate?.watch(rondos, plain) ?? plain;

  const comparisons =
    options.against === undefined
      ? undefined
      : new (await import("../run/against/comparisons.ts")).Comparisons(run.emit);

  // The shards of a rerun must not merge with those of a whole run.
  const inputs = rerun === undefined ? hash : `${hash}-rerun`;
  const expectedRows = selections.reduce((sum, { count }) => sum + count, 0);
  const files = rondos.length > 1 ? rondos.map(({ suite }) => suite.file) : undefined;
  await artifacts?.open(inputs);
  run.emit({
    type: "start",
    run: {
      inputs,
      shard,
      expectedRows,
      dryRun,
      verbose: verbose || undefined,
      rondos: files,
      compares: comparisons && true,
    },
  });
  run.signal.throwIfAborted();
  if (expectedRows === 0)
    run.notify("note", { message: shard ? "this shard has no rows" : "there is nothing to rerun" });
  let isComplete = false;
  try {
    await playSuites(selections, run, { options, context, digests, strict, artifacts, comparisons, baselines });
    if ((shard || rerun !== undefined) && !run.isPassing() && !run.hasFailed() && (await sparedRowsCall(selections)))
      run.emit({ type: "excused", by: shard ? "shard" : "rerun" });
    if (!run.hasFailed()) await gate?.askIdleServers(context);
    // These came after their own suite had ended.
    new CaseEmitter(rondos.at(-1) as Rondo, run.emit).warnings(strict.takeFailures());
    comparisons?.report();
    const pairs = pairwisePanel(rondos);
    if (pairs) run.emit({ type: "panel", panel: pairs });
    gate?.judge(run);
    isComplete = !isFiltered(options) && !shard && rerun === undefined && run.isPassing();
  } finally {
    await baselines?.save({ isComplete, prune }, run.notify);
  }
  const ungated = gate || dryRun ? [] : rondos.flatMap(({ plan }) => plan.coverage?.file ?? []);
  for (const file of new Set(ungated))
    run.notify("note", { message: `the coverage block of ${file} went unchecked`, hint: "add --coverage" });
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
    if (options.rerun !== undefined) run.inputs.addEarlierTap(options.rerun);
    const strict = new StrictWarnings(run.notify, options.strict === true);
    const artifacts = await artifactsOf(options, run);
    if (!run.signal.aborted)
      await play(options, run, gate, strict, artifacts).catch((error) => run.abort(asFatal(error)));
    strict.showRest();
    await artifacts?.close();
    gate?.writeManifest(run);
  };
  return withRun(work, signal, listener);
}
