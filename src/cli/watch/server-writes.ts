/** How many runs in a row may answer a change that came during the run before. */
const MOST_REPLAYS = { ofAnyFile: 1, ofRestedFile: 4 } as const;

/**
 * A server may write to a file that is watched, such as the database on its command line, and nothing tells its
 * writes from a user's. This decides when such a change is played for, so that a run cannot call for itself for ever.
 */
export class ServerWrites {
  /** The files that runs are taken to write. */
  #written = new Set<string>();
  /** The files that have changed in every whole run so far. Undefined before the first. */
  #alwaysChanged?: Set<string>;
  #count = 0;

  /**
   * Takes the files that changed during a run, and whether that `isWhole`. Gives those that call for another run, or
   * else those that are from now on taken to be written by runs.
   */
  after(changed: readonly string[], isWhole: boolean): { replay: string[]; dismissed: string[] } {
    const fresh = changed.filter((file) => !this.#written.has(file));
    const hasRested = (file: string): boolean => this.#alwaysChanged?.has(file) === false;
    const most = fresh.some(hasRested) ? MOST_REPLAYS.ofRestedFile : MOST_REPLAYS.ofAnyFile;
    if (isWhole) {
      this.#written = this.#written.intersection(new Set(changed));
      this.#alwaysChanged = new Set(changed).intersection(this.#alwaysChanged ?? new Set(changed));
    }
    this.#count = fresh.length > 0 && this.#count < most ? this.#count + 1 : 0;
    if (this.#count > 0) return { replay: fresh, dismissed: [] };
    for (const file of fresh) this.#written.add(file);
    return { replay: [], dismissed: fresh };
  }
}
