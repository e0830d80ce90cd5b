import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { folder } from "../support/folder.ts";
import { seeded } from "../support/property.ts";
import { refrain } from "../support/refrain.ts";
import { play, prove } from "../support/reports.ts";
import { echo, rondo } from "./echo.ts";
import { hostile } from "./runs.ts";

const files = {
  "words.rondo.yaml": rondo([echo("<<word>>", 'word != "bad"')]),
  "words.csv": "word\none\nbad\nthree\n",
};
const words = ["words.rondo.yaml", "--data", "words.csv"];

/** Plays every shard at once, and gives their TAP files. */
async function shards(args, count, cwd) {
  const names = Array.from({ length: count }, (_, index) => `${index + 1}.tap`);
  const flags = (index) => ["--shard", `${index + 1}/${count}`, "--report", `tap=${names[index]}`];
  await Promise.all(names.map((_, index) => refrain([...args, ...flags(index)], { cwd })));
  return names;
}

function timingsAside({ code, json, junit, csv }) {
  const undated = (text) => text.replaceAll(json.started_at, "");
  const duration = csv.header.lastIndexOf("duration_ms");
  return {
    code,
    json: JSON.parse(
      JSON.stringify({ ...json, notices: [], started_at: "" }, (key, value) => (key.endsWith("_ms") ? 0 : value)),
    ),
    junit: undated(junit.text).replace(/ time="[\d.]+"/g, ""),
    csv: csv.rows.map((row) => row.toSpliced(duration, 1).map(undated)),
  };
}

test("for any table, shard count and job count, the merged shards equal the serial run", async () => {
  const cell = fc.record({ text: hostile, outcome: fc.constantFrom("pass", "pass", "fail", "skip") });
  const table = fc.array(cell, { minLength: 1, maxLength: 12 });
  const count = fc.integer({ min: 1, max: 4 });
  const property = fc.asyncProperty(table, count, count, async (rows, shardCount, jobs) => {
    const step = { ...echo("<<text>>", 'outcome != "fail"'), when: 'outcome != "skip"' };
    const cwd = folder({ "a.rondo.yaml": rondo([step]), "rows.json": JSON.stringify(rows) });
    const args = ["a.rondo.yaml", "--data", "rows.json"];
    const serial = await play(args, { cwd });
    const taps = await shards([...args, "--jobs", String(jobs)], shardCount, cwd);
    expect(serial.cases).toHaveLength(rows.length);
    expect(timingsAside(await play(["report", ...taps.reverse()], { cwd }))).toEqual(timingsAside(serial));
  });
  await fc.assert(property, { ...seeded(5), endOnFailure: true });
});

test("so do several rondos, with and without tables and with failing after steps", async () => {
  const hooked = { data: "words.csv", after: [echo("bye", "false")] };
  const cwd = folder({
    "words.csv": files["words.csv"],
    "a.rondo.yaml": rondo([echo("<<word>>")], hooked),
    "b.rondo.yaml": rondo([echo("hi"), echo("ho", "false")]),
    "c.rondo.yaml": rondo([echo("<<word>>")], { ...hooked, isolate: "row" }),
  });
  const [serial, taps] = await Promise.all([play(["."], { cwd }), shards(["."], 2, cwd)]);
  expect(serial.json).toMatchObject({ total: 12, failed: 5 });
  expect(timingsAside(await play(["report", ...taps], { cwd }))).toEqual(timingsAside(serial));
});

test("one TAP file gives back the run's other reports, with its time and without cutting long values again", async () => {
  const run = await play(words, { files: { ...files, "words.csv": `word\n${"x".repeat(20_000)}\nbad\n` } });
  const again = await play(["report", run.paths.tap]);
  expect(again.code).toBe(1);
  expect(again.json).toEqual(run.json);
  expect(again.stdout).toContain("refrain play words.rondo.yaml --data words.csv --row 2");
});

test("a merge that lacks a piece fails, and says which", async () => {
  const cwd = folder({ ...files, "words.csv": "word\none\ntwo\n", "foreign.tap": "1..1\nok 1\n" });
  const taps = await shards(words, 3, cwd);
  const whole = await play(["report", ...taps], { cwd });
  expect([whole.code, whole.json.total, whole.json.notices]).toEqual([0, 2, []]);
  for (const path of [whole.paths.tap, join(cwd, "3.tap")]) expect(prove(path)?.ok).not.toBe(false);

  writeFileSync(join(cwd, "cut.tap"), readFileSync(join(cwd, "2.tap"), "utf8").replace(/# refrain end.*/s, ""));
  writeFileSync(join(cwd, "words.csv"), "word\none\nother\n");
  await refrain([...words, "--shard", "3/3", "--report", "tap=other.tap"], { cwd });
  const faults = [
    [["1.tap", "3.tap"], "shard 2/3 is missing"],
    [["1.tap", "cut.tap", "3.tap"], "the report is cut off"],
    [[...taps, "1.tap"], "shard 1/3 is given twice"],
    [["1.tap", "2.tap", "other.tap"], "1.tap and other.tap are from different runs"],
    [["foreign.tap"], "not a TAP report that Refrain wrote"],
    [["gone.tap"], "cannot read the report: no such file"],
  ];
  for (const [given, message] of faults) {
    const { code, json } = await play(["report", ...given], { cwd });
    expect([code, json.errors[0].message]).toEqual([2, expect.stringContaining(message)]);
  }
});

test("a run that could not start is reported with its own exit code", async () => {
  const run = await play([...words, "--server", "./no-such-server"], { files });
  const again = await play(["report", run.paths.tap]);
  expect([run.code, again.code, again.json.errors]).toEqual([3, 3, run.json.errors]);
});

test("--rerun plays the rows that failed or are new, wherever they now stand", async () => {
  const { cwd, paths } = await play(words, { files });
  writeFileSync(join(cwd, "words.csv"), "word\nnew\nthree\none\nbad\n");
  const { code, cases, played } = await play([...words, "--rerun", paths.tap], { cwd });
  expect([code, played.map(({ name }) => name)]).toEqual([1, ["row 1: word=new", "row 4: word=bad"]]);
  expect(cases.slice(1, 3)).toMatchObject([
    { name: "row 2: word=three", source: "words.csv:3", status: "passed" },
    { name: "row 3: word=one", source: "words.csv:4", status: "passed" },
  ]);

  writeFileSync(join(cwd, "words.csv"), "word\nthree\none\n");
  expect(await play([...words, "--rerun", paths.tap], { cwd })).toMatchObject({ code: 0, played: [] });
});

test("--rerun knows rows whose values were masked or cut", async () => {
  const rows = [
    { word: "x".repeat(20_000), token: "hunter2-hunter2" },
    { word: "bad", token: "swordfish-swordfish" },
  ];
  const secret = rondo([echo("<<word>> <<token>>", 'word != "bad"')], { data: rows, secrets: ["token"] });
  const { cwd, paths } = await play(["a.rondo.yaml"], { files: { "a.rondo.yaml": secret } });
  const { played } = await play(["a.rondo.yaml", "--rerun", paths.tap], { cwd });
  expect(played.map(({ row }) => row)).toEqual([{ word: "bad", token: "***" }]);
});

const axes = ["a=1,2,3,4", "b=x,y,z", "c=p,q,r,s,t"].flatMap((axis) => ["--matrix", axis]);

test.each([
  ['b != "y"', "all 20 rows with `b=y` failed; no other row did"],
  ['a != "2" || c != "s"', "all 3 rows with `a=2` and `c=s` failed; no other row did"],
])("the suspects name the fault planted by %s", async (rule, finding) => {
  const planted = { "a.rondo.yaml": rondo([echo("<<a>><<b>><<c>>", rule)]) };
  const { json, stdout } = await play(["a.rondo.yaml", ...axes], { files: planted });
  expect(json.suspects.flatMap(({ findings }) => findings)).toEqual([finding]);
  expect(stdout).toContain(finding);
});

test("--output csv is the table with its results, and nothing else", async () => {
  const { stdout, csv, paths } = await play([...words, "--output", "csv"], { files });
  expect(stdout).toBe(readFileSync(paths.csv, "utf8"));
  expect(csv.rows.map((row) => row.slice(0, 3))).toEqual([
    ["one", "passed", ""],
    ["bad", "failed", "echoes"],
    ["three", "passed", ""],
  ]);
});
