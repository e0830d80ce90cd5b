import { describe, expect, test } from "bun:test";
import { lazy } from "../../src/base/lazy.ts";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { read } from "../support/rondos.ts";
import { release } from "./copy.ts";

const { original, inCopy } = release("0.1.0");

const statuses = ({ cases }) => cases.map((one) => one.status);
const rowNumbers = ({ cases }) => cases.map((one) => one.row_number);
const diffs = ({ cases }) => cases.flatMap(({ steps }) => steps.flatMap((step) => step.diff ?? []));

const SUMS = [
  ["1", "2", "yes", "", "is 3.", "plain"],
  ["0.10", "0.25", "yes", "", "is 0.35.", 'says "hi", twice'],
  ["2", "2", "yes", "", "is 5.", "wrong on purpose # todo"],
  ["7", "1", "no", "", "is 8.", "switched off"],
  ["two", "2", "yes", "true", "expected number", "Växjö 東京"],
  ["007", "1e3", "no", "", "is 1007.", "two\nlines"],
].map(([a, b, run, fails, expected, note]) => ({ a, b, run, fails, expected, note }));

describe.each([
  {
    what: "a .snap",
    rondo: "cities.rondo.yaml",
    baselines: "cities.rondo.yaml.snap",
    cases: 2,
    change: { "cities.jsonl": ["hallå", "hej"] },
    shown: "+ Echo: first hej",
  },
  {
    what: "a rondo with inline baselines",
    rondo: "inline.rondo.yaml",
    baselines: "inline.rondo.yaml",
    cases: 4,
    change: { "inline.rondo.yaml": ["b: 2", "b: 5"] },
    shown: "+ The sum of 1 and 5 is 6.",
  },
  {
    what: "a recording",
    rondo: "recorded.rondo.yaml",
    baselines: "recorded.rondo.yaml",
    cases: 6,
    change: { "recorded.rondo.yaml": ['city: "007"', "city: Oslo"] },
    shown: "+ What's weather in Oslo?",
  },
])("$what", ({ rondo, baselines, cases, change, shown }) => {
  test("passes --snapshot", async () => {
    expect(statuses(await play([rondo, "--snapshot"], inCopy()))).toEqual(Array(cases).fill("passed"));
  });

  test("catches a changed value", async () => {
    expect(diffs(await play([rondo, "--snapshot"], inCopy(change)))[0]).toContain(shown);
  });

  test("is left as it is by --update", async () => {
    const run = await refrain([rondo, "--update"], inCopy());
    expect(run.code).toBe(0);
    expect(read(run, baselines)).toBe(original(baselines));
  });
});

describe("a lock file", () => {
  const check = (edits) => play(["lock", "sums.rondo.yaml", "--check"], inCopy(edits));
  // With no server to start, only the lock file can supply the schemas.
  const offline = (edits) =>
    play(
      ["validate", "sums.rondo.yaml", "--offline", "--strict"],
      inCopy({ "sums.rondo.yaml": ["command: node", "command: no-such-program"], ...edits }),
    );

  test("passes lock --check for each of its tools", async () => {
    expect(statuses(await check())).toEqual(Array(13).fill("passed"));
  });

  test("fails lock --check for the tool that differs", async () => {
    const { cases } = await check({ "sums.rondo.yaml.lock": ["First number", "Any number"] });
    expect(cases.filter((one) => one.status === "failed").map((one) => one.name)).toEqual([
      expect.stringContaining("get-sum"),
    ]);
  });

  test("lets validate --offline pass good rows", async () => {
    expect(statuses(await offline())).toEqual(["passed", "passed", "passed", "skipped", "passed", "skipped"]);
  });

  test("lets validate --offline catch a cell of the wrong type", async () => {
    const { cases } = await offline({ "sums.csv": ["1,2,yes", "one,2,yes"] });
    expect(cases[0].message).toContain('the argument "a" must be a number');
  });
});

describe("TAP shards, merged by report,", () => {
  const merged = lazy(() => play(["report", "shard-2.tap", "shard-1.tap"], inCopy()));

  test("exit as the whole run did", async () => {
    expect((await merged()).code).toBe(1);
  });

  test("keep each row's outcome, in row order", async () => {
    expect(statuses(await merged())).toEqual(["passed", "passed", "failed", "skipped", "passed", "skipped"]);
  });

  test("keep every row's values", async () => {
    expect((await merged()).cases.map((one) => one.row)).toEqual(SUMS);
  });

  test("keep the failure's details", async () => {
    expect((await merged()).cases[2]).toMatchObject({
      source: "sums.csv:4",
      rerun: "refrain play sums.rondo.yaml --row 3",
      steps: [{ name: "adds the numbers", expected: "is 5.", actual: "The sum of 2 and 2 is 4." }],
    });
  });

  test("do not pass when the failing shard is missing", async () => {
    expect((await play(["report", "shard-2.tap"], inCopy())).code).toBe(2);
  });
});

describe("a TAP report from validate", () => {
  const report = lazy(() => play(["report", "validate.tap"], inCopy()));

  test("keeps each row's outcome", async () => {
    expect(statuses(await report())).toEqual(["passed", "passed", "passed", "skipped", "passed", "skipped"]);
  });

  test("keeps every row's values", async () => {
    expect((await report()).cases.map((one) => one.row)).toEqual(SUMS);
  });
});

test.each(["whole.tap", "shard-1.tap"])("--rerun opens %s, and plays every row by today's rules", async (tap) => {
  expect(rowNumbers(await play(["sums.rondo.yaml", "--rerun", tap], inCopy()))).toEqual([1, 2, 3, 4, 5, 6]);
});
