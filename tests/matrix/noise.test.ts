import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { noiseOf } from "../../src/features/against/noise/noise.ts";
import { drift, sameOutput } from "../../src/features/snapshots/drift.ts";
import { applyMasks } from "../../src/features/snapshots/masks.ts";
import { compilePlaces } from "../../src/language/query/grab.ts";
import { compilePattern } from "../../src/language/query/pattern.ts";
import { seeded } from "../support/property.ts";

const text = (value) => (typeof value === "string" ? value : JSON.stringify(value));
const UUIDS = ["1", "2", "3"].map((digit) => `${digit.repeat(8)}-aaaa-4bbb-8ccc-${digit.repeat(12)}`);

/** Whether the keys that the summary prints make two outputs the same, as they would in a step. */
function sameWithKeys({ remedies }, left, right) {
  const valuesOf = (wanted) => remedies.filter(({ key }) => key === wanted).map(({ value }) => value);
  const masks = valuesOf("mask").map((source) =>
    source.startsWith("/") ? { pattern: compilePattern(source.slice(1, -1)) } : { path: compilePlaces(source) },
  );
  const unordered = valuesOf("unordered").map(compilePlaces);
  return sameOutput(applyMasks(left, masks), applyMasks(right, masks), { unordered });
}

const turned = (items, by) => [...items.slice(by), ...items.slice(0, by)];
const people = (copy, last) => ["ann", "bob", "cy", last].map((name, at) => ({ name, id: 10 * copy + at }));

// Each makes the output of one copy, with a value that is not noise.
describe.each([
  ["a field", (copy, sum) => ({ id: UUIDS[copy], sum }), ["mask id"]],
  ["a field of every item", (copy, sum) => ({ all: [1, sum].map((n) => ({ n, at: copy })) }), ["mask all.#.at"]],
  ["a field of one item", (copy, sum) => [{ v: copy }, { v: sum }], ["mask 0.v"]],
  ["every item", (copy, sum) => ({ ids: [copy, copy + 10], sum }), ["mask ids"]],
  ["a key that a path must escape", (copy, sum) => ({ "a.b*": copy, sum }), ["mask a\\.b\\*"]],
  ["the length of a list", (copy, sum) => ({ log: Array(copy).fill(0), sum }), ["mask log"]],
  ["the order of a list", (copy, sum) => ({ tags: turned(["a", "b", sum], copy) }), ["unordered tags"]],
  ["order and ids", (copy, sum) => turned(people(copy, sum), copy), ["unordered .", "mask #.id"]],
  ["a UUID in text", (copy, sum) => `Order ${UUIDS[copy]} is ${sum}.`, [expect.stringContaining("/[0-9a-f]{8}")]],
  ["a time in text", (copy, sum) => `${sum} at 2026-01-02T10:00:0${copy}.5Z`, [expect.stringContaining("/\\d{4}-")]],
  [
    "one time of two",
    (copy, sum) => `from: 1 May 9:00:00\nto: 1 May 9:00:1${copy} ${sum}`,
    [expect.stringContaining("/to: .*?")],
  ],
  ["a word behind its name", (copy, sum) => `id=x${copy},sum=${sum}`, ["mask /id=[\\w.:+-]+/"]],
  ["a word whose lead comes twice", (copy, sum) => `id is ${copy}, sum is ${sum}`, ["mask /id is [\\w.:+-]+/"]],
  ["the first word", (copy, sum) => `${copy}ms for ${sum}`, ["mask /(?m)^[\\w.:+-]+ for/"]],
  [
    "several words",
    (copy, sum) => `Tip: ${["be kind", "sleep", "eat more greens"][copy]}. Sum ${sum}`,
    ["mask /Tip: .*?\\. Sum/"],
  ],
  ["text without spaces", (copy, sum) => `订单${copy}的总额是${sum}`, ["mask /单[\\w.:+-]+/"]],
  ["text in a wrapper", (copy, sum) => ({ content: `took ${copy}ms for ${sum}` }), ["mask /took [\\w.:+-]+/"]],
  ["JSON in a wrapper", (copy, sum) => ({ content: text({ id: copy, sum }) }), ["mask id"]],
  ["lines in a field", (copy, sum) => ({ ok: true, log: `pid ${copy}\nsum ${sum}` }), ["mask /pid [\\w.:+-]+/"]],
  [
    "the order of lines",
    (copy, sum) => turned([`a ${copy}x`, "b", `c ${sum}`], copy).join("\n"),
    [expect.any(String), "none the order of its lines changes"],
  ],
  [
    "ids as keys",
    (copy, sum) => ({ [`a${copy}`]: { n: 1 }, [`b${copy}`]: { n: sum } }),
    ["none a mask would hide all of it"],
  ],
])("noise in %s", (_, make, keys) => {
  const [first, second, third, changed] = [make(0, "5"), make(1, "5"), make(2, "5"), make(2, "6")].map(text);
  const noise = noiseOf(first, second);

  test("is ignored, and a change beside it is not", () => {
    expect(noise.hasStablePart).toBe(true);
    expect(noise.removeFrom(third)).toBe(first);
    expect(sameOutput(first, noise.removeFrom(changed), {})).toBe(false);
  });

  test("is put as keys that do the same", () => {
    expect(noise.remedies.map(({ key, value }) => `${key} ${value}`)).toEqual(keys);
    if (noise.remedies.some(({ key }) => key === "none")) return;
    expect(sameWithKeys(noise, first, third)).toBe(true);
    expect(sameWithKeys(noise, first, changed)).toBe(false);
  });
});

test.each([
  ["a noisy field that is gone", { id: 1, n: 1 }, { id: 2, n: 1 }, { n: 1 }, "- id: 1"],
  ["a noisy field of another type", { id: 1, n: 1 }, { id: 2, n: 1 }, { id: null, n: 1 }, "- id: 1\n+ id: null"],
  ["a new field", { id: 1, n: 1 }, { id: 2, n: 1 }, { id: 3, n: 1, m: 2 }, "+ m: 2"],
  ["a new field beside an optional one", { hit: 1, n: 1 }, { n: 1 }, { n: 1, m: 2 }, "+ m: 2"],
  [
    "an order that the copies agree on",
    { id: 1, l: [1, 2] },
    { id: 2, l: [1, 2] },
    { id: 3, l: [2, 1] },
    "- l[0]: 1\n+ l[0]: 2\n- l[1]: 2\n+ l[1]: 1",
  ],
  ["a sentence in place of a noisy word", "id 1 ok", "id 2 ok", "id is not ok", "- id 1 ok\n+ id is not ok"],
  ["a word beside a noisy one", "id 1 sum 5", "id 2 sum 5", "id 3 sum 6", "- id 1 sum 5\n+ id 1 sum 6"],
  ["a longer number behind noise", "a, 5", "b; 5", "c; 15", "- a, 5\n+ a; 15"],
  ["a sign", "id 1 sum 5", "id 2 sum 5", "id 3 sum -5", "- id 1 sum 5\n+ id 1 sum -5"],
  ["a line more", "id 1\nok", "id 2\nok", "warning\nid 3\nok", "+ warning\n  id 1\n  ok"],
  ["a line behind noise", "tip: be kind", "tip: sleep", "tip: eat\nerror", "  tip: be kind\n+ error"],
])("%s is a difference, and the diff shows no noise", (_, first, second, output, diff) => {
  expect(drift(text(first), noiseOf(text(first), text(second)).removeFrom(text(output)), {})).toBe(diff);
});

test.each([
  [UUIDS[0], UUIDS[1]],
  ["0.25", "0.75"],
  ["heads, twice", "tails, once"],
  ['{"id":1,"at":[2]}', '{"id":3,"at":[4]}'],
  ['{"result":"a1"}', '{"result":"b2"}'],
])("nothing is left to compare of %s and %s", (first, second) => {
  expect(noiseOf(first, second).hasStablePart).toBe(false);
});

test("what the tolerance allows is no noise, so a greater change there still shows", () => {
  const noise = noiseOf('{"id":1,"sum":1}', '{"id":2,"sum":1.001}', { amount: 0.01, isRelative: false });
  expect(noise.removeFrom('{"id":3,"sum":9}')).toBe('{"id":1,"sum":9}');
});

test("neither copy ever differs from the first, whatever they hold", () => {
  const word = fc.constantFrom("a", "b", "1", "-1.5", " ", " ", "\n", ",", "é", "字", "__proto__");
  const words = fc.array(word, { maxLength: 8 }).map((all) => all.join(""));
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      fc.nat(2),
      words,
      fc.array(tie("value"), { maxLength: 3 }),
      fc.dictionary(word, tie("value"), { maxKeys: 2 }),
    ),
  }));
  const output = fc.oneof(
    words,
    fc.array(value, { minLength: 2, maxLength: 2 }).map(text),
    words.map((content) => text({ content })),
  );
  const property = fc.property(output, output, (first, second) => {
    const noise = noiseOf(first, second);
    expect(sameOutput(first, noise.removeFrom(first), {})).toBe(true);
    expect(drift(first, noise.removeFrom(second), {})).toBe(drift(first, first, {}));
    sameWithKeys(noise, first, second);
  });
  fc.assert(property, seeded(500));
});
