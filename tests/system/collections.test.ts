import { expect, test } from "bun:test";
import { HashCounter } from "../../src/base/collections.ts";

test("a counter of hashes agrees with a Map as it grows, also where their low bits are equal", () => {
  const hashes = [0, 2 ** 53 - 1, ...Array.from({ length: 3000 }, (_, n) => (n % 700) * 2 ** 32 + (n % 3))];
  const [counter, uses] = [new HashCounter(), new Map()];
  const counted = (hash) => uses.set(hash, (uses.get(hash) ?? 0) + 1).get(hash);
  const twice = [...hashes, ...hashes];
  expect(twice.map((hash) => counter.add(hash))).toEqual(twice.map(counted));
});
