import { asFatal } from "../model/fatal.ts";
import type { Run } from "./context.ts";
import { runInOrder } from "./ordered-pool.ts";

/** Plays up to `width` suites at once. The reports hear of each only when all those before it have ended. */
export async function inLanes<T>(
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
