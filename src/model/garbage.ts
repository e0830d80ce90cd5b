/** About what it leaves behind to convert, write or compare one JSON value. */
const BYTES_OF_A_VALUE = 250;
const BYTES_BETWEEN_LOOKS = 2e6;
/** A collection takes time in proportion to what is live, so a larger process may grow by more before the next. */
const ALLOWED_GROWTH = { bytes: 64e6, share: 1 / 8 } as const;

let bytesSinceLook = 0;
/** A run without a large reply stays below this, and so never collects here. */
let ceilingBytes = 256e6;

/**
 * Call it for each of what may be millions of values, or with the size of a text that may be huge. Left alone, the
 * runtime lets garbage grow to twice what is live, which beside a large reply is hundreds of megabytes.
 */
export function limitGarbage(bytesLeftBehind: number = BYTES_OF_A_VALUE): void {
  bytesSinceLook += bytesLeftBehind;
  if (bytesSinceLook < BYTES_BETWEEN_LOOKS) return;
  bytesSinceLook = 0;
  if (process.memoryUsage.rss() < ceilingBytes) return;
  Bun.gc(true);
  const bytes = process.memoryUsage.rss();
  ceilingBytes = bytes + Math.max(ALLOWED_GROWTH.bytes, bytes * ALLOWED_GROWTH.share);
}
