const TURNS_BETWEEN_LOOKS = 2 ** 13;
/** A collection takes time in proportion to what is live, so a larger process may grow by more before the next. */
const ALLOWED_GROWTH = { bytes: 64e6, share: 1 / 8 } as const;

let turns = 0;
/** A run without a large reply stays below this, and so never collects here. */
let ceilingBytes = 256e6;

/**
 * Call it on each turn of a loop that may go through millions of values. Left alone, the runtime lets garbage grow to
 * twice what is live, which beside a large reply is hundreds of megabytes.
 */
export function limitGarbage(): void {
  if (++turns % TURNS_BETWEEN_LOOKS !== 0 || process.memoryUsage.rss() < ceilingBytes) return;
  Bun.gc(true);
  const bytes = process.memoryUsage.rss();
  ceilingBytes = bytes + Math.max(ALLOWED_GROWTH.bytes, bytes * ALLOWED_GROWTH.share);
}
