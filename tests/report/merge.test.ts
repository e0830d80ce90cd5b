import { expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { badInput, unavailable } from "../../src/base/fatal.ts";
import { Verdict } from "../../src/base/verdict.ts";
import { mergedEnding, mergedEvents, openShards } from "../../src/features/shards/merge.ts";
import { readTap } from "../../src/report/read/read-tap.ts";
import { folder } from "../support/folder.ts";
import { seeded } from "../support/property.ts";
import { events, hostile, hostileCases, row, rowless, saved, written, zones } from "./runs.ts";

const shard = (index, count, cases, options) =>
  written("tap", events(cases, { suites: [zones], run: { inputs: "abc", shard: { index, count } }, ...options }));

async function merge(...pending) {
  const texts = await Promise.all(pending);
  const names = texts.map((_, index) => `${index + 1}.tap`);
  const dir = folder(Object.fromEntries(names.map((name, index) => [name, texts[index]])));
  const shards = await openShards(names.map((name) => join(dir, name)));
  const merged = await Array.fromAsync(mergedEvents(shards));
  const cases = merged.flatMap((event) => event.result ?? []);
  const verdict = new Verdict();
  for (const event of [...merged, { type: "merged", ending: mergedEnding(shards) }]) verdict.observe(event);
  const { exitCode, stopped } = verdict.summary(0);
  return { merged, names: cases.map(({ name }) => name), exitCode, reasons: stopped.map(({ message }) => message) };
}

test("reading TAP gives back the events that it was written from", async () => {
  const problem = { message: "careful\u2028", place: { file: "a.csv", line: 2 }, facts: [["a", "b"]] };
  const panel = { key: "k", title: "t", head: ["a"], rows: [{ status: "passed", cells: ["1"] }], data: { n: 1 } };
  const extra = [
    { type: "notice", level: "warning", problem },
    { type: "panel", panel },
  ];
  const property = fc.asyncProperty(hostileCases, async (cases) => {
    const run = events(cases, { run: { inputs: "abc", expectedRows: 3 }, extra });
    expect(await Array.fromAsync(readTap(saved(await written("tap", run))))).toEqual(run);
  });
  await fc.assert(property, seeded());
});

test("many rows come back with their steps and timings, also with Windows line ends", async () => {
  const rows = Array.from({ length: 1500 }, (_, n) => row(n + 1, [`é${n}`], n % 7 === 0 ? "failed" : "passed"));
  const text = (await written("tap", events(rows))).replaceAll("\n", "\r\n").trimEnd();
  expect(await Array.fromAsync(readTap(saved(`\ufeff${text}`)))).toEqual(events(rows));
});

test("rows come in order, whatever the order of the files", async () => {
  const [a, b, c] = [row(1, ["a"]), row(2, ["b"], "failed"), row(3, ["c"])];
  const { names, exitCode } = await merge(shard(3, 3, []), shard(2, 3, [b]), shard(1, 3, [a, c]));
  expect([names, exitCode]).toEqual([[a.name, b.name, c.name], 1]);
});

test("what every shard says is said once", async () => {
  const extra = [{ type: "notice", level: "warning", problem: { message: "unused column" } }];
  const after = (message) => rowless("after", "failed", { message });
  const { names, merged } = await merge(
    shard(1, 3, [row(1, ["a"]), after("left open")], { extra }),
    shard(2, 3, [row(2, ["b"]), after("left open")], { extra }),
    shard(3, 3, [row(3, ["c"]), after("gone")], { extra }),
  );
  expect(names.slice(2)).toEqual(["row 3: tz=c", "after", "after (2)"]);
  expect(merged.filter(({ type }) => type === "notice")).toEqual(extra);
});

test("the run has checked something if a shard with rows has", async () => {
  const idle = (count) => shard(1, count, [row(1, ["a"], "skipped")], { checked: false });
  expect((await merge(idle(2), shard(2, 2, [row(2, ["b"])]))).exitCode).toBe(0);
  expect((await merge(idle(2), shard(2, 2, []))).exitCode).toBe(2);
  expect((await merge(shard(1, 2, []), shard(2, 2, []))).exitCode).toBe(0);
});

test("a shard that stopped stops the run, even before it had read its inputs", async () => {
  const good = shard(1, 2, [row(1, ["a"])]);
  const stop = unavailable({ message: "no server" });
  expect(await merge(good, shard(2, 2, [], { stop }))).toMatchObject({ exitCode: 3, reasons: ["no server"] });
  const early = written("tap", events([], { stop: badInput({ message: "no such table" }) }));
  expect(await merge(good, early)).toMatchObject({ exitCode: 2, reasons: ["no such table", "shard 2/2 is missing"] });
});

test("missing shards are named, and the others' rows are kept", async () => {
  expect(await merge(shard(2, 3, [row(2, ["b"])]))).toMatchObject({
    names: ["row 2: tz=b"],
    exitCode: 2,
    reasons: ["shards 1/3 and 3/3 are missing"],
  });
});

test("a stream that is cut off anywhere fails as such", async () => {
  const text = await shard(1, 1, [row(1, ["a"]), row(2, ["b"])]);
  const path = saved("");
  for (let length = 0; length < text.length - 1; length++) {
    await Bun.write(path, text.slice(0, length));
    const types = (await Array.fromAsync(readTap(path))).map(({ type }) => type);
    expect(types).not.toContain("end");
  }
  for (const length of [0, 20, text.length - 5]) {
    const reasons = await merge(text.slice(0, length)).then(
      (merged) => merged.reasons,
      (stop) => [stop.message],
    );
    expect(reasons).toEqual(["the report is cut off before the run's end"]);
  }
});

test("a report of validate or load does not stand in for a missing shard", async () => {
  const { exitCode, reasons } = await merge(written("tap", events([], { run: {} })), shard(2, 2, []));
  expect([exitCode, reasons]).toEqual([2, ["shard 1/2 is missing"]]);
});

test.each([
  ["a repeated shard", () => [shard(1, 2, []), shard(1, 2, [])], /shard 1\/2 is given twice, in .*1.tap and .*2.tap/],
  ["another count", () => [shard(1, 2, []), shard(2, 3, [])], "one is shard 1/2 and the other shard 2/3"],
  [
    "other inputs",
    () => [shard(1, 2, []), shard(2, 2, [], { run: { inputs: "xyz", shard: { index: 2, count: 2 } } })],
    "are from different runs: their rondos, tables or flags differ",
  ],
  ["another tool's TAP", () => ["TAP version 13\nok 1\n1..1\n"], "not a TAP report that Refrain wrote"],
])("%s is refused", async (_, files, message) => {
  await expect(merge(...files())).rejects.toThrow(message);
});

test.each([
  ["a newer format", (text) => text.replace('"format":1', '"format":2'), "has format 2"],
  ["a failure turned to a pass", (text) => text.replace("not ok 2", "ok 2"), "test 2 is damaged"],
  ["a lost test", (text) => text.replace(/^ok 1.*?\.\.\.\n/ms, ""), "test 1 is missing"],
  ["a lost value", (text) => text.replace('"tz": "a"', '"ty": "a"'), "the row of test 1 is damaged"],
  ["another plan", (text) => text.replace("1..2", "1..3"), "totals do not match"],
  ["stray output", (text) => text.replace("not ok", "npm WARN\nnot ok"), "does not belong"],
  ["two reports in one file", (text) => text + text, "does not belong"],
  ["a broken comment", (text) => text.replace('"columns"', '"column"'), "the suite comment is damaged"],
])("a file with %s is refused", async (_, edit, message) => {
  const text = await shard(1, 1, [row(1, ["a"]), row(2, ["b"], "failed")]);
  await expect(merge(edit(text))).rejects.toThrow(message);
});

test("no damage to a failing report makes it pass, or fail without a reason", async () => {
  const text = await shard(1, 1, [row(1, ["a"]), row(2, ["b"], "failed"), row(3, ["c"], "skipped")]);
  const path = saved("");
  const at = fc.nat(text.length);
  const patch = fc.oneof(
    hostile,
    fc.tuple(at, fc.nat(200)).map(([from, length]) => text.slice(from, from + length)),
  );
  const property = fc.asyncProperty(at, fc.oneof(fc.nat(3), fc.nat(400)), patch, async (from, length, inserted) => {
    await Bun.write(path, text.slice(0, from) + inserted + text.slice(from + length));
    const read = await Array.fromAsync(readTap(path)).catch((stop) => expect(stop.exitCode).toBe(2));
    if (read?.at(-1)?.type !== "end") return;
    expect(read[0].type).toBe("start");
    expect(read.flatMap((event) => event.result?.status ?? [])).toEqual(["passed", "failed", "skipped"]);
  });
  await fc.assert(property, seeded());
});

test("a case that a panel shows is still known as one", async () => {
  const cases = ["a", "b"].map((tool) => ({ ...row(1, [tool]), row: undefined, inPanel: true }));
  expect(await Array.fromAsync(readTap(saved(await written("tap", events(cases)))))).toEqual(events(cases));
});
