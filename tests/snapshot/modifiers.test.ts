import { describe, expect, test } from "bun:test";
import { blocks, playSteps, replying, warningsOf } from "../check/replies.ts";
import { play } from "../support/reports.ts";
import { playRondo, read, script } from "../support/rondos.ts";

/** Holds a result to a baseline that is written in the step. */
function compare(baseline, result, rest, options) {
  const stored = JSON.stringify([baseline].flat().map((text) => ({ type: "text", text })));
  return playSteps(replying(result, `${rest}, result: ${stored}`), { args: ["--snapshot"], ...options });
}

describe("a snapshot", () => {
  test.each([
    ["[1,2]", "[2,1]", "unordered: true", "passed"],
    ["[1,2]", "[2,2]", "unordered: true", "failed"],
    ['[{"a":1}]', '[{"a":1,"b":2}]', "unordered: true", "failed"],
    ['{"a":[1,2],"b":[1,2]}', '{"a":[2,1],"b":[2,1]}', "unordered: [a]", "failed"],
    ['{"n":0.3}', '{"n":0.305}', "tolerance: 0.01", "passed"],
    ['{"n":0.3}', '{"n":0.32}', "tolerance: 0.01", "failed"],
    ["0.3", "0.305", "tolerance: 0.01", "passed"],
    ['{"a":1}', 'Took 5ms: {"a":1}', "parse: embedded", "passed"],
    ['Took 3ms: {"a":1}', 'Took 5ms: {"a":1}', "parse: embedded", "passed"],
    [['{"a":1}', '{"a":2}'], blocks('{"a":2}', '{"a":1}'), "parse: blocks, unordered: true", "passed"],
    ['{"a":1}', blocks('{"a":1}'), "parse: blocks", "passed"],
    ['{"at":1,"x":[{"at":2}]}', '{"at":3,"x":[{"at":4}]}', 'mask: ["**.at"]', "passed"],
    ['{"at":1,"x":[{"n":2}]}', '{"at":3,"x":[{"n":4}]}', 'mask: ["**.at"]', "failed"],
  ])("of %j against %j with %s has %s", async (baseline, result, rest, status) => {
    expect((await compare(baseline, result, rest)).statuses).toEqual([status]);
  });

  test("under unordered shows only the items without a partner", async () => {
    const run = await compare('{"a":[1,2,3]}', '{"a":[3,4,1]}', "unordered: true");
    expect(run.cases[0].steps[0].diff).toBe("  items without a partner:\n- a: 2\n+ a: 4");
  });

  test("that matches within its leniency is not written again", async () => {
    const run = await compare("[1,2]", "[2,1.05]", "unordered: true, tolerance: 0.1", { args: ["--update"] });
    expect(run.json.notices).toEqual([]);
  });

  test("adds the step's masks to those of defaults", async () => {
    const run = await compare('{"a":1,"b":1}', '{"a":2,"b":2}', "mask: a", { top: "defaults: { mask: b }" });
    expect(run.statuses).toEqual(["passed"]);
  });

  test("holds <<port>> in place of the port", async () => {
    const server = script(() => ({
      where: { run: () => JSON.stringify({ url: `http://127.0.0.1:${process.env.P}/x`, port: Number(process.env.P) }) },
    }));
    const rondo = `server: { command: ${JSON.stringify(process.execPath)}, args: [server.mjs], env: { P: <<port>> } }\nrondo:\n  - tool: where\n`;
    const first = await playRondo(rondo, { server, args: ["--update"] });
    expect(read(first, "t.rondo.yaml")).toContain("127.0.0.1:<<port>>/x");
    expect((await play(["t.rondo.yaml", "--snapshot"], { cwd: first.cwd })).code).toBe(0);
  });
});

describe("a mask", () => {
  test("is filled in from a cell, which may hold a list or nothing", async () => {
    const table = 'm\n"[""a"",""b""]"\na\n/\\d/\n""\n';
    expect((await compare('{"a":1,"b":1}', '{"a":2,"b":2}', "mask: [<<m>>]", { table })).statuses).toEqual([
      "passed",
      "failed",
      "passed",
      "failed",
    ]);
  });

  test("may name the placeholder of the workspace", async () => {
    const step = `  - { tool: say, args: { text: <<workspace>>/tmp2 }, mask: '/<<workspace>>/tmp\\d/', result: [{ text: <<masked>> }] }\n`;
    expect((await playSteps(step, { top: "workspace: { files: { a: b } }", args: ["--snapshot"] })).code).toBe(0);
  });

  test("that never matched gets a warning", async () => {
    expect(warningsOf(await compare('{"a":1}', '{"a":1}', "mask: [a, creatd]"))).toEqual([
      "the mask creatd never matched",
    ]);
  });

  test("under defaults need match in one step only", async () => {
    const steps = [replying('{"a":1}'), replying('{"b":1}')];
    expect(warningsOf(await playSteps(steps, { top: "defaults: { mask: b }", args: ["--update"] }))).toEqual([]);
  });

  test("gets no warning from a run that leaves rows out", async () => {
    const run = await compare("{}", "{}", "mask: <<m>>", { table: "m\na\nb\n", args: ["--snapshot", "--row", "1"] });
    expect(warningsOf(run)).toEqual([]);
  });

  test("that meets text says so, and names the parse", async () => {
    const run = await compare('Got {"id":1}', 'Got {"id":2}', "mask: id");
    expect(run.cases[0].steps[0].problems[0].hint).toContain(
      "the mask id needs JSON, but the parse stopped at prose (line 1, column 1); parse: embedded",
    );
  });
});
