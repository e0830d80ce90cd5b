import { ALLOWED, type Clause, type Decision, diagramOf } from "./diagram.ts";
import type { Picks } from "./tuple-counts.ts";

/** The rows that all clauses allow, also where several clauses forbid something only together. */
export class Constraint {
  /** How many values the last `repair` tried. */
  lastEffort = 0;
  readonly #root: Decision | undefined;
  readonly #deadEnds = new Set<Decision>();

  constructor(sizes: readonly number[], clauses: readonly Clause[]) {
    this.#root = diagramOf(sizes, clauses);
  }

  allows(row: Picks): boolean {
    let decision = this.#root;
    while (decision && decision !== ALLOWED) decision = decision.next[row[decision.axis] as number];
    return decision === ALLOWED;
  }

  /** Makes the row an allowed one, keeping the `fixed` axes and what it can of the others. False if there is none. */
  repair(row: Picks, fixed: readonly number[]): boolean {
    this.lastEffort = 0;
    if (this.#deadEnds.size > 0) this.#deadEnds.clear();
    return this.#repairFrom(this.#root, row, fixed);
  }

  #repairFrom(decision: Decision | undefined, row: Picks, fixed: readonly number[]): boolean {
    if (decision === ALLOWED) return true;
    if (!decision || this.#deadEnds.has(decision)) return false;
    const { axis, next } = decision;
    for (let step = 0, steps = fixed.includes(axis) ? 1 : next.length; step < steps; step++) {
      this.lastEffort++;
      const value = ((row[axis] as number) + step) % next.length;
      if (!this.#repairFrom(next[value], row, fixed)) continue;
      row[axis] = value;
      return true;
    }
    this.#deadEnds.add(decision);
    return false;
  }
}
