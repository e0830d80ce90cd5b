import { describe, expect, test } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { play } from "../support/reports.ts";
import { playRondo, read, SCRIPTED_WORDS, script, why } from "../support/rondos.ts";

const server = script(() => {
  let turn = 0;
  const answer = (text) => (text.startsWith("!") ? { isError: true, content: [{ type: "text", text }] } : text);
  return {
    say: { run: ({ text }) => `${text}${process.env.SUFFIX ?? ""}` },
    // Gives the parts of SAYS in turn, and then the last one again.
    next: {
      run() {
        const parts = (process.env.SAYS ?? "good").split("|");
        return answer(parts[Math.min(turn++, parts.length - 1)]);
      },
    },
  };
});

const SNAP = "t.rondo.yaml.snap";
const CHANGED = { SUFFIX: "!" };
const ROWS = "data: [{ t: a }, { t: b }]\n";
const SAY = "{ tool: say, args: { text: <<t>> } }";
const update = (rondo, env) => playRondo(rondo, { server, env, args: ["--update"] });
const again = ({ cwd }, args, env) => play(["t.rondo.yaml", ...args], { cwd, env });
const statuses = ({ cases }) => cases.map(({ status }) => status);

describe("a plain run", () => {
  test("compares a row's baseline, and needs none for a new row", async () => {
    const run = await update(`${ROWS}rondo: [${SAY}]`);
    writeFileSync(join(run.cwd, "more.csv"), "t\na\nnew\n");
    expect(statuses(await again(run, ["--data", "more.csv"], CHANGED))).toEqual(["failed", "passed"]);
    expect((await again(run, ["--no-snapshot"], CHANGED)).code).toBe(0);
  });

  test.each([
    ["a cell", "", "{ tool: say, args: { text: <<t>> }, RESULT }"],
    ["a key made of a cell", "keys: { k: x<<t>> }\n", "{ tool: say, args: { text: <<k>> }, RESULT }"],
    ["a capture", "", "{ tool: say, args: { text: <<t>> }, echo: e }, { tool: say, args: { text: <<e>> }, RESULT }"],
    ["a set key", "", "{ set: { e: row.t } }, { tool: say, args: { text: <<e>> }, RESULT }"],
    ["a loop", "", "{ tool: say, loop: [<<t>>], args: { text: <<item>> }, RESULT }"],
    ["a motif's key", "", "{ motif: m.yaml, with: { k: <<t>> } }"],
  ])("leaves out the result of a step that the table fills through %s", async (_, top, steps) => {
    const withResult = (text) => text.replace("RESULT", "result: [{ type: text, text: other }]");
    const files = { "m.yaml": withResult("rondo: [{ tool: say, args: { text: <<k>> }, RESULT }]") };
    const run = await playRondo(`${ROWS}${top}rondo: [${withResult(steps)}]`, { server, files });
    expect([run.code, (await again(run, ["--snapshot"])).code]).toEqual([0, 1]);
  });

  test("compares the result of a step that the table does not fill", async () => {
    const run = await playRondo(`${ROWS}rondo: [${SAY}, { tool: next, result: [{ type: text, text: other }] }]`, {
      server,
    });
    expect(run.cases.map(why)).toEqual(Array(2).fill("the output differs from its baseline"));
  });

  test("compares a row whose output is its step's result, once --update has seen it", async () => {
    const run = await update(`${ROWS}rondo: [{ tool: say, args: { text: <<t>> }, result: [{ type: text, text: a }] }]`);
    expect(statuses(await again(run, [], CHANGED))).toEqual(["failed", "failed"]);
  });

  test("leaves out and counts the baselines of calls that -e has changed, and of those alone", async () => {
    const steps = "{ tool: say, args: { text: <<k>> }, echo: e }, { tool: say, args: { text: <<e>> } }, { tool: next }";
    const run = await update(`keys: { k: one }\nrondo: [${steps}]`);
    const other = await again(run, ["-e", "k=two"], { SAYS: "changed" });
    expect(statuses(other)).toEqual(["passed", "passed", "failed"]);
    expect(other.stdout).toContain("2 passed, 1 failed (2 baselines left out)");
    expect((await play(["report", other.paths.tap])).stdout).toContain("(2 baselines left out)");
    expect(statuses(await again(run, ["-e", "k=one"], CHANGED))).toEqual(["failed", "failed", "passed"]);
    expect((await again(run, ["-e", "k=two", "--snapshot"])).code).toBe(1);
  });

  test("holds a refusal that graceful allows to the baseline", async () => {
    const run = await update("rondo: [{ tool: next, expect: { graceful: true } }]");
    expect(why((await again(run, [], { SAYS: "!not today" })).cases[0])).toContain("differs from its baseline");
  });

  test("gives --no-snapshot in a failure's rerun command, and refuses it beside the other two", async () => {
    const run = await playRondo("rondo: [{ tool: next, expect: { equals: x } }]", { server, args: ["--no-snapshot"] });
    expect(run.cases[0].rerun).toEndWith("--no-snapshot");
    for (const flag of ["--snapshot", "--update"]) {
      const { code, json } = await again(run, [flag, "--no-snapshot"]);
      expect([code, json.errors[0].message]).toEqual([2, `--no-snapshot cannot be used with ${flag}`]);
    }
  });
});

describe("the baseline of a loop item that does not come", () => {
  const rondo = `rondo:
  - { tool: next, echo: items, snapshot: false }
  - { name: each, tool: say, loop: <<items>>, when: item != "off", args: { text: <<item>> } }
  - { name: "each [kept]", tool: say, args: { text: x } }`;

  test.each([
    ['["a"]', "b"],
    ["[]", "a\nb"],
  ])("fails where the items are %s, until it is pruned", async (SAYS, missing) => {
    const run = await update(rondo, { SAYS: '["a","b"]' });
    const failed = (await again(run, [], { SAYS })).cases.filter(({ status }) => status === "failed");
    expect(failed.map(({ steps }) => steps[0].expected)).toEqual([missing]);
    await again(run, ["--update", "--prune"], { SAYS });
    expect((await again(run, ["--snapshot"], { SAYS })).code).toBe(0);
  });

  test("is left out and kept where -e gives the list", async () => {
    const run = await update("keys: { all: [a, b] }\nrondo: [{ tool: say, loop: <<all>>, args: { text: <<item>> } }]");
    const whole = read(run, SNAP);
    expect((await again(run, ["-e", 'all=["a"]'])).stdout).toContain("PASS  1 passed, 1 skipped (1 baseline left out)");
    await again(run, ["-e", 'all=["a"]', "--update", "--prune"]);
    expect(read(run, SNAP)).toBe(whole);
  });
});

test.each([
  ["/.*/", "one\ntwo", 2],
  ["/.*/", '{"content":"one"}', 2],
  ["/one/", "one two", 0],
])("the mask %s on %j leaves a run under --against with exit code %d", async (mask, SAYS, code) => {
  const args = ["--against", SCRIPTED_WORDS.join(" ")];
  const run = await playRondo(`rondo: [{ tool: next, mask: ["${mask}"] }]`, { server, args, env: { SAYS } });
  expect(run.code).toBe(code);
});

test("a baseline that a mask hides whole is no check for --coverage", async () => {
  const coverage = "coverage: { skip: { say: not now } }\n";
  const codes = ["/.*/", "/oo/"].map(async (mask) => {
    const run = await update(`${coverage}rondo: [{ tool: next, mask: ["${mask}"] }]`);
    return (await again(run, ["--coverage"])).code;
  });
  expect(await Promise.all(codes)).toEqual([1, 0]);
});

describe("--update leaves the baselines as they were", () => {
  const ROW = "data: [{ t: a }]\n";
  const against = ["--against", SCRIPTED_WORDS.join(" ")];
  test.each([
    ["of a flaky row", `${ROW}rondo: [{ tool: next, args: { t: <<t>> } }]`, ["--repeat", "3"], { SAYS: "bad|good" }],
    ["of a flaky step", "rondo: [{ tool: next }]", ["--repeat", "2"], { SAYS: "bad|!down" }],
    ["of a row whose later step fails", `${ROW}rondo: [${SAY}, { tool: next }]`, [], { ...CHANGED, SAYS: "!down" }],
    [
      "of a row with an error that both servers give",
      `${ROW}rondo: [${SAY}, { tool: next }]`,
      against,
      { ...CHANGED, SAYS: "!down" },
    ],
    ["of a step with an error that both servers give", "rondo: [{ tool: next }]", against, { SAYS: "!down" }],
    [
      "of a hook that fails",
      "before: [{ tool: say, args: { text: a } }, { tool: next }]\nrondo: [{ tool: next }]",
      [],
      { ...CHANGED, SAYS: "!down" },
    ],
  ])("%s", async (_, rondo, args, env) => {
    const run = await update(rondo);
    const files = () => ["t.rondo.yaml", SNAP].map((file) => existsSync(join(run.cwd, file)) && read(run, file));
    const before = files();
    await again(run, ["--update", ...args], env);
    expect(files()).toEqual(before);
  });
});

describe("--prune", () => {
  test("keeps what a rescued block did not reach, and the rescue that a passing one did not need", async () => {
    const block = `{ block: [{ tool: next }, ${SAY}], rescue: [{ name: saves, tool: say, args: { text: r } }] }`;
    const run = await update(`data: [{ t: a }]\nrondo: [${block}]`);
    for (const SAYS of ["!down", "good"]) expect((await again(run, ["--update", "--prune"], { SAYS })).code).toBe(0);
    expect(Object.keys(Bun.YAML.parse(read(run, SNAP)).cases["t=a"])).toHaveLength(3);
  });

  test.each([
    ["--matrix", "matrix: { t: [a, b] }\n", ["--matrix", "t=a"]],
    ["--data", ROWS, ["--data", "few.csv"]],
    ["-e or --vars", `${ROWS}case: <<t>><<k>>\nkeys: { k: x }\n`, ["-e", "k=y"]],
  ])("is refused where %s changes the rondo's own cases", async (flag, top, args) => {
    const run = await update(`${top}rondo: [${SAY}]`);
    const whole = read(run, SNAP);
    writeFileSync(join(run.cwd, "few.csv"), "t\na\n");
    const { code, json } = await again(run, ["--update", "--prune", ...args]);
    expect([code, read(run, SNAP)]).toEqual([2, whole]);
    expect(json.errors[0].message).toContain(flag);
  });

  test("drops nothing where the coverage gate fails", async () => {
    const run = await update(`${ROWS}rondo: [${SAY}]`);
    const whole = read(run, SNAP);
    writeFileSync(join(run.cwd, "t.rondo.yaml"), read(run, "t.rondo.yaml").replace(", { t: b }", ""));
    expect([(await again(run, ["--update", "--prune", "--coverage"])).code, read(run, SNAP)]).toEqual([1, whole]);
  });
});
