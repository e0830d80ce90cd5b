import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { TimeSlice } from "../../src/base/system/wait.ts";
import { Constraint } from "../../src/table/covering/constraint.ts";
import { checkCoverable, coveringRows } from "../../src/table/covering/search.ts";
import { seeded } from "../support/property.ts";
import { crossed, tuplesIn } from "./tuples.ts";

const cover = async (sizes, strength, clauses = [], timeSlice = new TimeSlice()) =>
  (await coveringRows(sizes, strength, new Constraint(sizes, clauses), timeSlice)).map((row) => [...row]);
const axes = (size, count) => Array(count).fill(size);

/** A clause forbids some combinations of up to three axes, so together they often forbid what none does alone. */
const model = fc.array(fc.integer({ min: 1, max: 4 }), { minLength: 2, maxLength: 6 }).chain((sizes) => {
  const clause = fc
    .shuffledSubarray([...sizes.keys()], { minLength: 1, maxLength: Math.min(3, sizes.length) })
    .chain((named) => {
      const combinations = crossed(named.map((axis) => sizes[axis])).map(String);
      const most = Math.ceil(combinations.length / 2);
      return fc.record({ axes: fc.constant(named), forbidden: fc.subarray(combinations, { maxLength: most }) });
    });
  return fc.record({
    sizes: fc.constant(sizes),
    strength: fc.constantFrom(2, 2, 3, 4, 6),
    clauses: fc.array(clause, { maxLength: 5 }),
  });
});

test("under any constraint, the rows are allowed and hold every tuple that an allowed row holds", async () => {
  const property = fc.asyncProperty(model, async ({ sizes, strength, clauses }) => {
    const tested = clauses.map(({ axes, forbidden }) => ({
      axes,
      allows: (row) => !forbidden.includes(String(axes.map((axis) => row[axis]))),
    }));
    const allowed = crossed(sizes).filter((row) => tested.every(({ allows }) => allows(row)));
    const rows = await cover(sizes, strength, tested);
    const chosen = new Set(rows.map(String));
    expect(rows, "allowed rows, once each, in crossed order").toEqual(allowed.filter((row) => chosen.has(String(row))));
    expect(tuplesIn(rows, strength)).toEqual(tuplesIn(allowed, strength));
  });
  await fc.assert(property, seeded(80));
});

// The sizes are in docs/measurements.md. The hashes hold the rows still, since users' baselines are keyed by them.
test.each([
  ["3^4", axes(3, 4), 9, "421bf600"],
  ["3^13", axes(3, 13), 15, "8230338"],
  ["4^15 3^17 2^29", [...axes(4, 15), ...axes(3, 17), ...axes(2, 29)], 29, "4ef61063"],
  ["4^1 3^39 2^35", [4, ...axes(3, 39), ...axes(2, 35)], 21, "97499c87"],
  ["2^100", axes(2, 100), 10, "2e9c5e49"],
  ["10^20", axes(10, 20), 191, "10a716e0"],
])("all pairs of %s", async (_, sizes, count, hash) => {
  const rows = await cover(sizes, 2);
  const pairs = sizes.reduce((sum, size, axis) => sum + size * sizes.slice(axis + 1).reduce((a, b) => a + b, 0), 0);
  expect(tuplesIn(rows, 2).size).toBe(pairs);
  expect(rows).toHaveLength(count);
  expect(Bun.hash.crc32(JSON.stringify(rows)).toString(16)).toBe(hash);
});

test("a chain of conditions over 30 axes forbids pairs that no one of them names", async () => {
  const rising = Array.from({ length: 29 }, (_, at) => ({
    axes: [at, at + 1],
    allows: (row) => row[at] <= row[at + 1],
  }));
  const rows = await cover(axes(3, 30), 2, rising);
  expect(rows.filter((row) => String(row) !== String(row.toSorted()))).toEqual([]);
  expect(tuplesIn(rows, 2).size).toBe(((30 * 29) / 2) * 6);
});

test("a long axis needs no more rows than it has pairs with the next", async () => {
  const rows = await cover([3, 2000, 4], 2);
  expect(rows).toHaveLength(8000);
  expect(tuplesIn(rows, 2).size).toBe(8000 + 6000 + 12);
});

test("an interruption ends the search", async () => {
  const timeSlice = new TimeSlice(AbortSignal.abort(new Error("interrupted")));
  await expect(cover(axes(10, 16), 4, [], timeSlice)).rejects.toThrow("interrupted");
});

test("what is too large is refused by its size alone", () => {
  expect(() => checkCoverable([2000, 2000, 2], 2)).toThrow("more rows than the limit of 2 million");
  expect(() => checkCoverable(axes(2, 100), 6)).toThrow("more combinations than the limit of 30 million");
  expect(() => checkCoverable([...axes(1, 100), 2, 2], 6)).not.toThrow();
});
