import { badInput } from "../../base/fatal.ts";
import type { Picks } from "./tuple-counts.ts";

/** How many branches joining the clauses may make. */
const MOST_BRANCHES = 3_000_000;

/** One of the conditions that every row must meet. */
export interface Clause {
  /** The only axes that the condition depends on. */
  readonly axes: readonly number[];
  allows(row: Picks): boolean;
}

/** A question for one axis. Each of its values leads on, unless no allowed row goes that way. */
interface Decision {
  readonly id: number;
  readonly axis: number;
  readonly next: readonly (Decision | undefined)[];
}

/** Where every allowed row ends. */
const ALLOWED: Decision = { id: 0, axis: -1, next: [] };

/** Axes that share a clause are asked for one after the other, which keeps a diagram small. */
function axisOrder(clauses: readonly Clause[]): number[] {
  const clausesOf = new Map<number, Clause[]>();
  for (const clause of clauses) for (const axis of clause.axes) clausesOf.getOrInsert(axis, []).push(clause);
  const busiestFirst = (a: number, b: number): number =>
    (clausesOf.get(b)?.length ?? 0) - (clausesOf.get(a)?.length ?? 0);
  const order = new Set<number>();
  const visit = (axis: number): void => {
    if (order.has(axis)) return;
    order.add(axis);
    const neighbours = new Set(clausesOf.get(axis)?.flatMap(({ axes }) => axes));
    for (const neighbour of [...neighbours].sort(busiestFirst).reverse()) visit(neighbour);
  };
  for (const axis of [...clausesOf.keys()].sort(busiestFirst)) visit(axis);
  return [...order];
}

/**
 * The rows that all clauses allow, as a reduced decision diagram: equal parts are shared, and an axis that makes no
 * difference is not asked for. Undefined where there is no such row.
 */
function diagramOf(sizes: readonly number[], clauses: readonly Clause[]): Decision | undefined {
  const depths = new Map(axisOrder(clauses).map((axis, depth) => [axis, depth]));
  const depthOf = (axis: number): number => depths.get(axis) as number;
  const made = new Map<string, Decision>();
  const joined = new Map<string, Decision | undefined>();
  let branches = 0;

  function ofClause(clause: Clause): Decision | undefined {
    const axes = clause.axes.toSorted((a, b) => depthOf(a) - depthOf(b));
    const row = new Int32Array(sizes.length);
    const from = (at: number): Decision | undefined => {
      const axis = axes[at];
      if (axis === undefined) return clause.allows(row) ? ALLOWED : undefined;
      return decision(axis, (value) => {
        row[axis] = value;
        return from(at + 1);
      });
    };
    return from(0);
  }

  /** The rows that both diagrams allow. */
  function join(left: Decision | undefined, right: Decision | undefined): Decision | undefined {
    if (!left || !right) return undefined;
    if (left === ALLOWED || left === right) return right;
    if (right === ALLOWED) return left;
    return joined.getOrInsertComputed(`${left.id} ${right.id}`, () => {
      const { axis, next } = depthOf(left.axis) < depthOf(right.axis) ? left : right;
      branches += next.length;
      if (branches > MOST_BRANCHES)
        throw badInput({
          message: "the conditions of --where tie too many axes to each other for --pairwise",
          hint: "leave out some conditions, or put the values that go together into one table",
        });
      const after = (from: Decision, value: number): Decision | undefined =>
        from.axis === axis ? from.next[value] : from;
      return decision(axis, (value) => join(after(left, value), after(right, value)));
    });
  }

  function decision(axis: number, after: (value: number) => Decision | undefined): Decision | undefined {
    const next = Array.from({ length: sizes[axis] as number }, (_, value) => after(value));
    if (next.every((other) => other === next[0])) return next[0];
    return made.getOrInsert(`${axis} ${next.map((other) => other?.id)}`, { id: made.size + 1, axis, next });
  }

  return clauses.reduce<Decision | undefined>((all, clause) => join(all, ofClause(clause)), ALLOWED);
}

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
