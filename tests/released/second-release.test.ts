import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { read } from "../support/rondos.ts";
import { release } from "./copy.ts";

const { original, inCopy } = release("0.1.0-f4ba561");
const statuses = ({ cases }) => cases.map((one) => one.status);
const failedNames = ({ cases }) => cases.filter((one) => one.status === "failed").map((one) => one.name);

describe.each([
  ["prompts.rondo.yaml.lock", ["prompts.rondo.yaml"]],
  ["suite.lock", ["prompts.rondo.yaml", "greet.rondo.yaml", "stars.rondo.yaml", "--out", "suite.lock"]],
])("%s", (file, words) => {
  const check = (edits) => play(["lock", ...words, "--check"], inCopy(edits));

  test("passes lock --check", async () => {
    expect((await check()).code).toBe(0);
  });

  test("fails it for the prompt that differs", async () => {
    const run = await check({ [file]: ["Name of the city", "Any city"] });
    expect(failedNames(run)).toEqual([expect.stringContaining("args-prompt")]);
  });
});

test("a lock of several rondos holds each to its own tools", async () => {
  const edits = { "shop.mjs": ["maximum: 5", "maximum: 4"] };
  const run = await play(["lock", "stars.rondo.yaml", "--out", "suite.lock", "--check"], inCopy(edits));
  expect(failedNames(run)).toEqual([expect.stringContaining("stars")]);
});

describe("report keeps", () => {
  const report = (file) => play(["report", file], inCopy());

  test("a known bug", async () => {
    expect(await report("known-bugs.tap")).toMatchObject({
      code: 0,
      cases: [{ status: "passed" }, { status: "skipped", xfail: "SHOP-7", steps: [{ actual: "1 stars" }] }],
    });
  });

  test("a difference", async () => {
    expect(await report("differences.tap")).toMatchObject({
      code: 1,
      cases: [{ status: "passed" }, { status: "failed", steps: [{ diff: "- Hi, Bo\n+ Hello, Bo" }] }],
    });
  });

  test("a finding", async () => {
    expect(await report("findings.tap")).toMatchObject({
      code: 1,
      cases: [{ name: "fuzz: stars", calls: 43, findings: [{ kind: "internal-error", args: { count: -1 } }] }],
    });
  });
});

describe("the files of fuzz --out", () => {
  test("fail while the bug is there, and pass once it is mended", async () => {
    expect(statuses(await play(["found.rondo.yaml"], inCopy()))).toEqual(["failed"]);
    const mended = inCopy({ "shop.mjs": ["count < 0", "false"] });
    expect(statuses(await play(["found.rondo.yaml"], mended))).toEqual(["passed"]);
  });

  test("are known to fuzz as its own", async () => {
    const run = await refrain(
      ["fuzz", "stars.rondo.yaml", "--tool", "stars", "--runs", "20", "--out", "found.rondo.yaml"],
      inCopy(),
    );
    expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining("added 0 rows") });
    expect(run.stderr).not.toContain("has been edited");
    expect(read(run, "found.jsonl")).toBe(original("found.jsonl"));
  });

  test("are added to once the rondo has lost its first line", async () => {
    const edit = [/^.*\n/.exec(original("found.rondo.yaml"))[0], ""];
    const run = await refrain(
      ["fuzz", "stars.rondo.yaml", "--tool", "stars", "--runs", "20", "--out", "found.rondo.yaml"],
      inCopy({ "found.rondo.yaml": edit, "found.jsonl": [original("found.jsonl"), ""] }),
    );
    expect(run.stderr).toContain("added 1 row");
    expect(read(run, "found.rondo.yaml")).toBe(original("found.rondo.yaml").replace(...edit));
  });
});

test("an artifacts folder is cleared, but for a file that was changed", async () => {
  const edits = { "artifacts/greet/row-2/1-reply.json": ["Bo", "Mine"] };
  const run = await refrain(["stars.rondo.yaml", "--artifacts", "artifacts"], inCopy(edits));
  expect(run.code).toBe(0);
  expect(readdirSync(join(run.cwd, "artifacts/greet/row-2"))).toEqual(["1-reply.json"]);
});

describe.each([
  ["secret.rondo.yaml", ["passed", "passed"]],
  ["secret-inline.rondo.yaml", ["passed"]],
])("the baselines of %s, which hold a masked secret,", (rondo, passed) => {
  test("pass --snapshot", async () => {
    expect(statuses(await play([rondo, "--snapshot"], inCopy()))).toEqual(passed);
  });

  test("catch a change beside the secret, and do not show it", async () => {
    const run = await play([rondo, "--snapshot"], inCopy({ "shop.mjs": ['"Hello"', '"Howdy"'] }));
    expect(statuses(run)).toEqual(passed.map(() => "failed"));
    expect(run.stdout).toContain("+ Howdy, al with ");
    expect(run.stdout).not.toContain("made-up-phrase");
  });
});

test("a .snap that is keyed by every column outlives a new one, and --update names the row that differs", async () => {
  const rondo = "secret.rondo.yaml";
  const noted = original("users.csv").replace(/^\w+/gm, (first) => `${first},${first === "user" ? "note" : "a note"}`);
  const options = inCopy({
    "users.csv": [original("users.csv"), noted],
    [`${rondo}.snap`]: ["Hello, bo", "Hi, bo"],
  });
  expect(statuses(await play([rondo], options))).toEqual(["passed", "failed"]);
  expect((await play([rondo, "--update"], options)).stderr).toMatch(/changed {2}row 2: user=bo, phrase=\*\*\*\n/);
  expect(statuses(await play([rondo, "--snapshot"], options))).toEqual(["passed", "passed"]);
});
