import type { Notify, Summary } from "../base/event.ts";
import { asFatal } from "../base/fatal.ts";
import { counted } from "../base/words.ts";
import type { Selection } from "../rondo/scan.ts";
import { selectRondos } from "../rondo/select.ts";
import { pairwisePanel } from "../rondo/table/pairwise-panel.ts";
import { previewCases } from "./cases.ts";
import type { Run } from "./context.ts";
import { StackKeeper } from "./environment/stack-keeper.ts";
import { type Hooks, wrapped } from "./hooks.ts";
import { playContextOf, type RunOptions } from "./options.ts";
import { runInOrder } from "./ordered-pool.ts";
import { playRondo } from "./play-rondo.ts";
import { previewStep } from "./step/resolve.ts";
import { type RunListener, withRun } from "./with-run.ts";

/** Plays up to `width` suites at once. The reports hear of each only when all those before it have ended. */
async function inLanes<T>(
  suites: readonly T[],
  width: number,
  run: Run,
  play: (suite: T, lane: Run) => Promise<void>,
): Promise<void> {
  if (width === 1) {
    for (const suite of suites) await play(suite, run);
    return;
  }
  const fail = (error: unknown): void => run.abort(asFatal(error));
  let reported: Promise<unknown> = Promise.resolve();
  await runInOrder([suites], {
    jobs: width,
    work(suite) {
      const lane = run.lane();
      const played = play(suite, lane).catch(fail);
      reported = Promise.all([reported.then(lane.release).catch(fail), played]);
      return played;
    },
    report() {},
    isHalted: () => run.signal.aborted,
    onError: fail,
    backlog: run.backlog,
  });
  await reported;
  run.signal.throwIfAborted();
}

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
  const unplayedIn = new Map<Selection, number>();
  const playSuite = wrapped(hooks, "aroundSuite", async (suite) => {
    if (suite.selection.count === 0) return;
    if (options.dryRun) return previewCases(suite.selection, suite, () => (step) => previewStep(step, run.secrets));
    unplayedIn.set(suite.selection, await playRondo(suite, options));
  });
  try {
    await inLanes(selections, parallel, run, async (selection, lane) => {
      const { suite } = selection.rondo;
      const notify: Notify = (level, problem) => lane.notify(level, problem, suite.file);
      lane.emit({ type: "suite", suite });
      let isWhole = false;
      try {
        await playSuite({ ...context, ...lane, notify, selection, stacks, rerunFlags });
        run.signal.throwIfAborted();
        isWhole = !unplayedIn.get(selection);
      } finally {
        if (selections.length > 1) lane.emit({ type: "suite-end", isWhole });
      }
    });
  } finally {
    await stacks.close();
  }
  run.signal.throwIfAborted();
  const unplayed = unplayedIn.values().reduce((sum, left) => sum + left, 0);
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
