import type { PageSuite } from "../data.ts";
import { type Case, isFailure } from "./run.ts";

const MOST_DOWN = 60;
const MOST_ACROSS = 40;
/** Two columns move together when they have hardly more pairs of values than one of them has values. */
const LEAST_SPREAD = 1.5;

/** A column whose values repeat, and are few enough for a grid. */
export interface Axis {
  readonly name: string;
  readonly column: number;
  /** In the order of the table. */
  readonly values: readonly string[];
  /** How far passes and failures stay mixed within its values. It is 0 where they tell the two apart. */
  readonly mixture: number;
}

export const valueOn = ({ values }: Case, { column }: Pick<Axis, "column">): string => values?.[column] ?? "";
export const fitsAcross = ({ values }: Axis): boolean => values.length <= MOST_ACROSS;

function axisOf(name: string, column: number, rows: readonly Case[]): Axis[] {
  const groups = new Map<string, { rows: number; failed: number }>();
  for (const one of rows) {
    const value = valueOn(one, { column });
    const group = groups.get(value) ?? { rows: 0, failed: 0 };
    group.rows++;
    if (isFailure(one)) group.failed++;
    if (groups.set(value, group).size > MOST_DOWN) return [];
  }
  if (groups.size < 2 || groups.size === rows.length) return [];
  const variance = [...groups.values()].reduce((sum, { rows, failed }) => sum + (failed * (rows - failed)) / rows, 0);
  // Divided by the degrees of freedom, since many small groups look pure by luck.
  return [{ name, column, values: [...groups.keys()], mixture: variance / (rows.length - groups.size) }];
}

/** The axes that the suspects name come first, and then those that tell most about the failures. */
export function axesOf({ columns, blamed }: PageSuite, rows: readonly Case[]): Axis[] {
  const rank = ({ name }: Axis): number => (blamed.includes(name) ? blamed.indexOf(name) : blamed.length);
  const axes = columns.flatMap((name, column) => axisOf(name, column, rows));
  return axes.sort((a, b) => rank(a) - rank(b) || a.mixture - b.mixture);
}

function moveTogether(a: Axis, b: Axis, rows: readonly Case[]): boolean {
  const enough = LEAST_SPREAD * Math.max(a.values.length, b.values.length);
  const pairs = new Set<string>();
  return !rows.some((one) => pairs.add(`${valueOn(one, a)}\n${valueOn(one, b)}`).size >= enough);
}

/** The best axis to cross with `down`. One that moves with it would fill only a diagonal. */
export function partnerOf(down: Axis, axes: readonly Axis[], rows: readonly Case[]): Axis | undefined {
  return axes.find((axis) => axis !== down && fitsAcross(axis) && !moveTogether(down, axis, rows));
}
