import type { Artifacts } from "../artifacts/artifacts.ts";
import { newTraceId } from "../model/span.ts";
import { counted } from "../model/words.ts";
import type { Comparisons } from "../run/against/comparisons.ts";
import { CaseEmitter, type CaseOptions } from "../run/cases.ts";
import { playRondo } from "../run/play-rondo.ts";
import { previewCases } from "../run/preview-cases.ts";
import type { Pace } from "../run/row-scheduler.ts";
import type { Selection } from "../run/selection.ts";
import type { PlayContext, Run } from "../run/services.ts";
import { previewStep } from "../run/step/preview-step.ts";
import type { Snapshots } from "../snapshot/snapshots.ts";
import type { Digests } from "./digests.ts";
import { EvidenceEmitter } from "./evidence-emitter.ts";
import { inLanes } from "./in-lanes.ts";
import { isFiltered, type RunOptions } from "./options.ts";
import { StackKeeper } from "./stack-keeper.ts";
import type { StrictWarnings } from "./strict.ts";

/** What all the suites of a run are played with. */
export interface SuiteSetup {
  readonly options: RunOptions;
  readonly context: PlayContext;
  readonly digests: Digests;
  readonly strict: StrictWarnings;
  readonly artifacts?: Artifacts;
  readonly baselines?: Snapshots;
  /** Set under `--against`. */
  readonly comparisons?: Comparisons;
}

/** Resolves to the number of rows that were started. */
function playOnStacks(
  selection: Selection,
  cases: CaseEmitter,
  run: Run,
  keeper: StackKeeper,
  { options, context, strict, comparisons }: SuiteSetup,
): Promise<number> {
  const { rondo } = selection;
  const { jobs = 1, bail = false, repeat = 1, parallel = 1 } = options;
  const traceId = options.traced ? newTraceId() : undefined;
  const own = { ...context, traceId, notify: strict.notifyFor(rondo.plan.file, run.notify) };
  return keeper.lend(rondo, own, async (stacks, isReused) => {
    const pace = { jobs, bail, repeat, isFailing: () => strict.hasAny, isStrict: strict.isStrict(rondo) };
    const play = (beside?: Pace["beside"]): Promise<number> =>
      playRondo(selection, cases, run, own, { ...pace, beside }, stacks);
    const playing = comparisons
      ? (await import("../run/against/references.ts")).withReferences(
          rondo,
          own,
          comparisons,
          keeper.lend.bind(keeper),
          play,
        )
      : play();
    const started = await playing.catch((error) => {
      // A report shows a suite as finished when another follows it, and --rerun relies on that.
      if (parallel > 1 && !rondo.table && cases.hasAny) cases.unfinished();
      throw error;
    });
    if (isReused && cases.hasFailure) {
      run.notify("note", {
        message: `with --reuse-server, ${rondo.suite.file} got its server as earlier rondos had left it`,
        hint: "if it passes alone, reset that state under before",
      });
    }
    return started;
  });
}

/** Only all of a rondo's rows and steps can tell that a mask never matches. So a shard leaves that to the merge. */
function warnOfIdleMasks({ rondo, hasPassedRows }: Selection, run: Run, setup: SuiteSetup): void {
  const { options, baselines, strict } = setup;
  if (!baselines || isFiltered(options) || hasPassedRows) return;
  const { warnings, refuted } = baselines.idleMasks(rondo);
  if (!options.shard) for (const warning of warnings) strict.notifyFor(rondo.plan.file, run.notify)("warning", warning);
  else if (warnings.length + refuted.length > 0)
    run.emit({ type: "tentative", warnings, refuted, isStrict: strict.isStrict(rondo) });
}

/** Resolves to the number of rows that were left unplayed. */
async function playSuite(selection: Selection, run: Run, keeper: StackKeeper, setup: SuiteSetup): Promise<number> {
  const { rondo, count } = selection;
  const { options, digests, strict, artifacts } = setup;
  run.emit({ type: "suite", suite: rondo.suite });
  const digestOf: CaseOptions["digestOf"] = (row) => digests.ofRow(rondo, row);
  const evidence = artifacts || rondo.secretCaptures.size > 0 ? new EvidenceEmitter(rondo, run, artifacts) : undefined;
  const cases = new CaseEmitter(rondo, (evidence ?? run).emit, { rerunFlags: options.rerunFlags, digestOf });
  try {
    if (count === 0) return 0;
    if (options.dryRun) {
      await previewCases(selection, cases, run, () => previewStep);
      return 0;
    }
    const unplayed = count - (await playOnStacks(selection, cases, run, keeper, setup));
    if (!(options.bail && run.hasFailed())) warnOfIdleMasks(selection, run, setup);
    return unplayed;
  } finally {
    const failures = strict.takeFailures(rondo);
    // The shards that have rows of this rondo fail on its warnings, or else the first, so that a merge has each once.
    if (count > 0 || !options.shard || (options.shard.index === 1 && !selection.hasOtherShards))
      cases.warnings(failures);
    else for (const warning of failures) run.notify("warning", warning);
    evidence?.flush();
  }
}

/** Plays each selection as a suite, and reports them in their order. By its end, every server has stopped. */
export async function playSuites(selections: readonly Selection[], run: Run, setup: SuiteSetup): Promise<void> {
  const { reuseServer, parallel = 1 } = setup.options;
  const sharing = reuseServer
    ? selections.filter(({ count }) => count > 0).flatMap(({ rondo }) => [rondo, ...rondo.references])
    : [];
  const keeper = new StackKeeper(sharing);
  const startedAt = performance.now();
  let unplayed = 0;
  try {
    await inLanes(selections, parallel, run, async (selection, lane) => {
      const left = await playSuite(selection, lane, keeper, setup);
      unplayed += left;
      run.signal.throwIfAborted();
    });
  } finally {
    await keeper.close();
  }
  run.signal.throwIfAborted();
  if (unplayed > 0) run.notify("note", { message: `--bail left ${counted(unplayed, "row")} unplayed` });
  const advice = reuseServer ? undefined : keeper.adviceAfter((performance.now() - startedAt) * parallel);
  if (advice) run.notify("note", advice);
}
