import { describe, expect, test } from "bun:test";
import { noiseOf } from "../../src/features/against/noise/noise.ts";
import { JsonMatcher } from "../../src/steps/checks/json-match.ts";
import { start } from "../support/refrain.ts";
import { allReports } from "../support/reports.ts";
import { LOGGING, logged, MIRROR, playRondo, SCRIPTED, script, why } from "../support/rondos.ts";
import { isRunning } from "../support/servers.ts";

const ENDLESS =
  "lists.range(999).all(a, lists.range(999).all(b, lists.range(999).all(c, lists.range(999).all(d, true))))";

describe.each([true, false])("unordered, with allFields %p", (allFields) => {
  const matcher = () => new JsonMatcher({ unordered: true, allFields });

  test("tells deep trees apart by a leaf", () => {
    const tree = (leaf) => Array.from({ length: 200 }).reduce((inner) => ({ children: [inner, { name: "f" }] }), leaf);
    expect(matcher().matches(tree({ a: [1, 2] }), tree({ a: [2, 1] }))).toBe(true);
    expect(matcher().matches(tree({ a: [1, 1, 2] }), tree({ a: [2, 2, 1] }))).toBe(false);
    expect(matcher().matches(tree({ a: 1 }), tree({ a: 1, b: 2 }))).toBe(!allFields);
  });

  test("finds the odd one among many equal items", () => {
    const same = Array(300_000).fill(7);
    expect(matcher().differences(same, same.with(0, "odd"))).toEqual([
      { kind: "items", path: [], wanted: [7], found: ["odd"] },
    ]);
  });

  test("pairs many equal items behind many that have a part of them", () => {
    const [item, count] = [{ a: 1, b: 1 }, 60_000];
    const odd = Array.from({ length: count }, (_, n) => (n % 2 ? { a: 1, b: 2 } : { a: 2, b: 1 }));
    const [{ wanted, found }] = matcher().differences(Array(2 * count).fill(item), [
      ...odd,
      ...Array(count).fill(item),
    ]);
    expect([wanted.length, found]).toEqual([count, odd]);
  });

  test("does not take wanted items for equal that only look alike", () => {
    const found = [...Array(20).fill({ a: "1" }), ...Array(20).fill({ a: 1 })];
    expect(matcher().matches(found.toReversed(), found)).toBe(true);
  });
});

test("a step's timeout ends its rule, and the next step plays", async () => {
  const rondo = `rondo:
  - { tool: say, args: { text: a }, timeout: 1s, expect: { rule: "${ENDLESS}" } }
  - { tool: say, args: { text: b } }`;
  const { code, cases } = await playRondo(rondo, { server: MIRROR });
  expect([code, ...cases.map(({ status }) => status)]).toEqual([1, "failed", "passed"]);
  expect(why(cases[0])).toContain("rule could not be evaluated: it timed out after 1s");
});

/** A busy run prints nothing to wait for, so its server sends the signal, a moment after it has answered. */
const SIGNALLING = script(() => ({
  say: { run: () => String(setTimeout(() => process.kill(process.ppid, "SIGTERM"), 300)) },
}));

test.each([
  ["one endless expression", `{ assert: "${ENDLESS}" }`],
  ["a long loop of local steps", `{ assert: "lists.range(99999).all(x, x >= 0)", loop: "<<turns>>" }`],
])("SIGTERM during %s finishes the reports and ends the server", async (_, busy) => {
  const reports = allReports();
  const rondo = `${SCRIPTED}keys: { turns: "[${Array(100_000).keys().toArray()}]" }
rondo: [{ tool: say, args: { text: a } }, ${busy}, { sleep: 1h }]`;
  const files = { "server.mjs": SIGNALLING, "t.rondo.yaml": rondo };
  const run = start(["t.rondo.yaml", ...reports.flags], { files, env: LOGGING });
  expect((await run.finished).code).toBe(143);
  expect(reports.read(143).cases[0].status).toBe("passed");
  expect(isRunning(logged(run).starts[0].started)).toBe(false);
});

const gaveUp = (work) =>
  expect.objectContaining({
    problem: expect.objectContaining({ message: `${work} timed out after 5s`, inexcusable: true }),
  });

test("unordered gives up on many alike items, and the next comparison has its time anew", () => {
  // Each item has the same scalars at the same paths, so that nothing narrows its partners down.
  const item = (n) => ({ bits: [...n.toString(2).padStart(16, "0")].map((bit, at) => ({ at: [at], bit: [bit] })) });
  const items = Array.from({ length: 20_000 }, (_, n) => item(n));
  const matcher = new JsonMatcher({ unordered: true });
  expect(() => matcher.matches(items, items.toReversed())).toThrow(gaveUp("pairing the items of an unordered list"));
  const few = items.slice(0, 50);
  expect(matcher.matches(few, few.toReversed())).toBe(true);
});

test("the search for noise gives up on long texts with little in common", () => {
  const text = (word, words) => `${`${word} `.repeat(words)}\n`.repeat(2000);
  expect(() => noiseOf(text("a", 900), text("b", 901))).toThrow(
    gaveUp("the search for noise in the reference's output"),
  );
});

test("a comparison that runs out of time fails its step, even with ignore_errors", async () => {
  const bits = (n) => [...n.toString(2).padStart(16, "0")].map((bit, at) => ({ at: [at], bit: [bit] }));
  const items = Array.from({ length: 5000 }, (_, n) => bits(n));
  const files = { "wanted.json": JSON.stringify(items), "found.json": JSON.stringify(items.toReversed()) };
  const rondo = `keys: { wanted: wanted.json, found: found.json }
rondo:
  - { tool: say, args: { text: "<<found | file | text>>" }, unordered: true, ignore_errors: true, expect: { json: "<<wanted | file>>" } }`;
  const { code, cases } = await playRondo(rondo, { server: MIRROR, files });
  expect(code).toBe(1);
  expect(why(cases[0])).toContain("pairing the items of an unordered list timed out after 5s");
});
