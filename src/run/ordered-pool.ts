/** A row starts only this close to the next one to report, so that one slow row cannot pile up results. */
const WINDOW_PER_JOB = 64;
const SMALLEST_WINDOW = 512;

interface OrderedPool<T, R> {
  readonly jobs: number;
  work(item: T): Promise<R>;
  /** Gets the results in the order of their items. */
  report(result: R, item: T): void;
  /** Whether reporting it takes less time than any round trip, so that it can wait until the next item has started. */
  isQuickToReport?(result: R): boolean;
  /** Asked before each start. */
  isHalted(): boolean;
  /** Hears at once of work that threw, so that the rest can be cancelled. */
  onError(error: unknown): void;
  backlog(): Promise<unknown> | undefined;
}

/** Works on up to `jobs` items at once. Whatever happens, it waits for all that it started and reports those that finished. */
export async function runInOrder<T, R>(
  batches: AsyncIterable<readonly T[]> | Iterable<readonly T[]>,
  pool: OrderedPool<T, R>,
): Promise<void> {
  const window = Math.max(SMALLEST_WINDOW, pool.jobs * WINDOW_PER_JOB);
  const queue: { done: boolean; finished?: { result: R; item: T } }[] = [];
  let running = 0;
  let wake: (() => void) | undefined;

  const start = async (item: T): Promise<void> => {
    const entry: (typeof queue)[number] = { done: false };
    queue.push(entry);
    running++;
    try {
      entry.finished = { result: await pool.work(item), item };
    } catch (error) {
      pool.onError(error);
    }
    entry.done = true;
    running--;
    wake?.();
  };
  const reportFinished = (): void => {
    while (queue[0]?.done) {
      const finished = queue.shift()?.finished;
      if (finished) pool.report(finished.result, finished.item);
    }
  };
  const isFull = (): boolean => running >= pool.jobs || queue.length >= window;
  const nextFinish = (): Promise<void> =>
    new Promise((resolve) => {
      wake = resolve;
    });

  try {
    for await (const batch of batches) {
      for (const item of batch) {
        while (isFull()) {
          // Calls that go out together do so at the end of the turn, and must not wait for the reports.
          if (pool.jobs > 1) await undefined;
          reportFinished();
          if (isFull()) await (pool.backlog() ?? nextFinish());
        }
        // A quick result is reported while the server is busy with the next row. A slow one would add to that row's time.
        const next = queue[0]?.finished;
        if (next && !pool.isQuickToReport?.(next.result)) reportFinished();
        if (pool.isHalted()) return;
        void start(item);
      }
      // With one job, the next batch is read only between rows, so that it adds to no row's time.
      if (pool.jobs === 1) for (reportFinished(); running > 0; ) await nextFinish();
    }
  } finally {
    for (reportFinished(); running > 0; reportFinished()) await nextFinish();
  }
}
