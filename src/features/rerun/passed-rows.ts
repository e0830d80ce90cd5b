import { resolve } from "node:path";
import type { Summary } from "../../base/event.ts";
import type { CaseResult, RowValues, Suite } from "../../base/result.ts";
import { showsFailure } from "../../report/outcome.ts";
import { readTap } from "../../report/read/read-tap.ts";

interface PassedRows {
  /** Undefined where the report is cut off. */
  readonly summary?: Summary;
  /** Undefined where the report has no case of this rondo. */
  of(suite: Suite): PlayedRondo | undefined;
}

/** A set of rows, at eight bytes each. */
class Fingerprints {
  #hashes = new BigUint64Array(16);
  #size = 0;
  #sorted = true;

  add(hash: bigint): void {
    if (this.#size === this.#hashes.length) {
      const grown = new BigUint64Array(2 * this.#size);
      grown.set(this.#hashes);
      this.#hashes = grown;
    }
    this.#hashes[this.#size++] = hash;
    this.#sorted = false;
  }

  has(hash: bigint): boolean {
    if (!this.#sorted) this.#hashes.subarray(0, this.#size).sort();
    this.#sorted = true;
    let low = 0;
    for (let high = this.#size; low < high; ) {
      const middle = (low + high) >>> 1;
      if ((this.#hashes[middle] as bigint) < hash) low = middle + 1;
      else high = middle;
    }
    return low < this.#size && this.#hashes[low] === hash;
  }
}

/** The same for the same values, in whichever order the columns stand. */
function fingerprint({ values, digest = "" }: RowValues, columns: readonly string[]): bigint {
  const cells = columns.map((column, index) => JSON.stringify([column, values[index]]));
  return Bun.hash.wyhash(cells.sort().join() + digest);
}

/** What a report shows of one rondo. */
class PlayedRondo {
  readonly #passed = new Fingerprints();
  readonly #others = new Fingerprints();
  #stepPassed = false;
  /** A case without a row failed: a step of a rondo without a table, or the `after` steps. */
  #stepFailed = false;
  finished = false;

  constructor(readonly digest: string | undefined) {}

  add(result: CaseResult): void {
    const passed = result.status === "passed";
    if (result.row) (passed ? this.#passed : this.#others).add(fingerprint(result.row, result.suite.columns));
    else if (showsFailure(result)) this.#stepFailed = true;
    else this.#stepPassed ||= passed;
  }

  /** Without a row, it asks about a rondo that has no table. */
  has(row: RowValues | undefined, columns: readonly string[]): boolean {
    if (this.#stepFailed) return false;
    if (!row) return this.#stepPassed && this.finished;
    const hash = fingerprint(row, columns);
    return this.#passed.has(hash) && !this.#others.has(hash);
  }
}

/** The rows that an earlier TAP report shows as passed. It may be cut off. */
export async function passedRows(path: string): Promise<PassedRows> {
  const rondos = new Map<string, PlayedRondo>();
  const keyOf = ({ file, columns }: Suite): string => `${columns.length > 0}:${resolve(file)}`;
  let last: { suite: Suite; played: PlayedRondo } | undefined;
  let summary: Summary | undefined;
  for await (const event of readTap(path)) {
    if (event.type === "end") summary = event.summary;
    // A dry run passes its rows without playing them.
    if (event.type === "start" && event.run.dryRun) break;
    if (event.type === "end" && last && event.summary.stopped.length === 0) last.played.finished = true;
    if (event.type !== "case") continue;
    const { suite } = event.result;
    if (last?.suite !== suite) {
      if (last) last.played.finished = true;
      const key = keyOf(suite);
      last = { suite, played: rondos.get(key) ?? new PlayedRondo(suite.digest) };
      rondos.set(key, last.played);
    }
    last.played.add(event.result);
  }
  return { summary, of: (suite) => rondos.get(keyOf(suite)) };
}
