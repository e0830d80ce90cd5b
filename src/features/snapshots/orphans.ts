// A row without a baseline passes a plain run. That is right for a new row, and a false green for one that has lost its own.

import type { Problem } from "../../base/problem.ts";
import { counted } from "../../base/words.ts";
import type { Snap } from "./snap-file.ts";

/** What tells apart the rows with one label. */
export const NUMBER = /(?: \((?:secret )?\d+\))+$/;
const labelIn = (key: string): string => key.replace(NUMBER, "");

const REVIEW = "run --update and review the diff of the .snap file";

/** Finds the stored baselines that were this table's, and that none of its rows is sure to meet any more. */
export class Orphans {
  /** Every row's key. */
  readonly keys = new Set<string>();
  /** The file knows neither this table nor any of its rows, so it may be new or have lost them all. */
  isStranger = false;
  #lost = 0;
  /** The labels whose rows may have taken each other's numbers. */
  readonly #shifted = new Set<string>();

  /** `table` is the name under which the file counts the rows. It is empty for the rondo's own. */
  constructor(readonly table: string) {}

  /** `snap` has the rows under their own keys. Those in `borrowed` stood under another, or not at all. */
  find(snap: Snap, borrowed: readonly string[]): void {
    const unclaimed = [...snap.keys()].filter((key) => key !== "" && !this.keys.has(key));
    const [claimed, before] = [this.#claimedIn(snap), snap.tables.get(this.table)];
    const ofOthers = claimed > 0 ? snap.tables.values().reduce((sum, count) => sum + count, 0) : 0;
    if (before !== undefined) this.#lost = Math.min(before - claimed, unclaimed.length);
    else if (this.table === "") this.#lost = unclaimed.length - ofOthers;
    else this.isStranger = claimed === 0 && unclaimed.length > 0;

    const differing = snap
      .keys()
      .filter((key) => !Bun.deepEquals(snap.get(key), snap.get(labelIn(key)) ?? snap.get(key)));
    const uneven = new Set(differing.map(labelIn));
    for (const key of [...borrowed, ...(this.#lost > 0 ? unclaimed : [])]) {
      const label = labelIn(key);
      if (key !== label && snap.has(label) && (uneven.has(label) || !snap.has(key))) this.#shifted.add(label);
    }
  }

  /** Why a row with this key cannot be judged by what is stored under it. */
  doubtOf(key: string, snap: Snap): Problem | undefined {
    if (this.#shifted.size > 0 && this.#shifted.has(labelIn(key)))
      return {
        message: `a row with the key "${labelIn(key)}" has come or gone, so this one may meet another's baseline`,
        hint: `give the rondo a case that tells them apart, or ${REVIEW}`,
      };
    if (this.#lost <= 0 || snap.has(key)) return undefined;
    return {
      message: `this row has no baseline, while the baselines of ${counted(this.#lost, "row")} are claimed by none`,
      hint: `if its key has changed on purpose, ${REVIEW}`,
    };
  }

  /** The count for a file that other tables may share. Lost rows stay in it until a whole update. */
  countFor(snap: Snap, isComplete: boolean): number | undefined {
    if (this.table === "" && snap.tables.size === 0) return undefined;
    return this.#claimedIn(snap) + (isComplete ? 0 : Math.max(this.#lost, 0)) || undefined;
  }

  #claimedIn(snap: Snap): number {
    return [...this.keys].filter((key) => snap.stepsOf(key).length > 0).length;
  }
}
