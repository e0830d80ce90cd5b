import type { Notify, Summary } from "../model/event.ts";
import { asFatal } from "../model/fatal.ts";
import { counted } from "../model/words.ts";
import type { Selection } from "../rondo/scan.ts";
import { selectRondos } from "../rondo/select.ts";
import { previewCases } from "./cases.ts";
import type { Run } from "./context.ts";
import { StackKeeper } from "./environment/stack-keeper.ts";
import type { Hooks } from "./hooks.ts";
import { wrapped } from "./hooks.ts";
import { inLanes } from "./in-lanes.ts";
import type { RunOptions } from "./options.ts";
import { playContextOf } from "./options.ts";
import { pairwisePanel } from "./pairwise-panel.ts";
import { playRondo } from "./play-rondo.ts";
import { previewStep } from "./step/resolve.ts";
import type { RunListener } from "./with-run.ts";
import { withRun } from "./with-run.ts";

/** Plays each selection as a suite, and reports them in their order. By its end, every server has stopped. */
async function playSuites(
  selections: readonly Selection[],
  options: RunOptions,
  run: Run,
  hooks: readonly Hooks[],
): Promise<void> {
  const { reuseServer, parallel = 1, rerunFlags } = options;
  const sharing = selections.filter(({ count }) => reuseServer && count > 0);
  const stacks = new StackKeeper(sharing.flatMap(({ rondo }) => [rondo, ...rondo.companions]));
  const context = playContextOf(options, run, hooks);
  const startedAt = performance.now();
  let unplayed = 0;
  const playSuite = wrapped(hooks, "aroundSuite", async (suite) => {
    if (suite.selection.count === 0) return;
    if (options.dryRun) return previewCases(suite.selection, suite, () => previewStep);
    const left = await playRondo(suite, options);
    unplayed += left;
  });
  try {
    await inLanes(selections, parallel, run, async (selection, lane) => {
      const { suite } = selection.rondo;
      const notify: Notify = (level, problem) => lane.notify(level, problem, suite.file);
      lane.emit({ type: "suite", suite });
      await playSuite({ ...context, ...lane, notify, selection, stacks, rerunFlags });
      run.signal.throwIfAborted();
    });
  } finally {
    await stacks.close();
  }
  run.signal.throwIfAborted();
  if (options.bail && unplayed > 0) run.notify("note", { message: `--bail left ${counted(unplayed, "row")} unplayed` });
  const advice = reuseServer ? undefined : stacks.adviceAfter((performance.now() - startedAt) * parallel);
  if (advice) run.notify("note", advice);
}

async function readAndPlay(options: RunOptions, run: Run, hooks: readonly Hooks[]): Promise<void> {
  const selections = await selectRondos(options, run, { checksCells: true, hooks });
  run.inputs.markComplete();
  const info = {
    expectedRows: selections.reduce((sum, { count }) => sum + count, 0),
    dryRun: options.dryRun === true,
    rondos: selections.length > 1 ? selections.map(({ rondo }) => rondo.suite.file) : undefined,
  };
  await wrapped(hooks, "aroundSuites", async (suites) => {
    run.emit({ type: "start", run: suites.info });
    run.signal.throwIfAborted();
    await playSuites(selections, options, run, hooks);
    const pairs = pairwisePanel(selections.map(({ rondo }) => rondo));
    if (pairs) run.emit({ type: "panel", panel: pairs });
  })({ selections, info });
}

/**
 * The runner's front door: plays rondos, tells the listener what happens, and resolves to the summary with its exit
 * code. It prints nothing, never rejects and keeps no state, so it may be called again, or several times at once.
 * When the signal is aborted, the run plays `always` and `after`, stops its servers and ends as failed.
 */
export function runRondos(options: RunOptions, signal: AbortSignal, listener: RunListener): Promise<Summary> {
  const work = async (outer: Run): Promise<void> => {
    outer.inputs.add(...options.paths, ...(options.data ?? []));
    const hooks = (await options.hooksFor?.(outer)) ?? [];
    // A failure aborts the run at once, so that each hook further out can still finish its work.
    const playFrom = (index: number, run: Run): Promise<void> => {
      const own = hooks[index];
      if (own && !own.aroundRun) return playFrom(index + 1, run);
      if (!own && run.signal.aborted) return Promise.resolve();
      const playing = own?.aroundRun?.(run, (inner) => playFrom(index + 1, inner)) ?? readAndPlay(options, run, hooks);
      return playing.catch((error) => run.abort(asFatal(error)));
    };
    await playFrom(0, outer);
  };
  return withRun(work, signal, listener);
}
