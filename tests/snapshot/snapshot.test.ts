import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { start } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { playRondo, read, SCRIPTED, script, serverBlock, why } from "../support/rondos.ts";
import { filesystem } from "../support/servers.ts";

const server = script(() => ({
  say: { run: ({ text }) => String(text) },
  env: { run: () => process.env.SAYS },
  wrapped: { run: () => ({ content: [], structuredContent: { content: process.env.SAYS } }) },
  shot: {
    run: () => ({
      content: [{ type: "image", mimeType: "image/png", data: btoa(process.env.SAYS) }],
      structuredContent: { w: 1 },
    }),
  },
  image: { run: () => ({ content: [{ type: "image", mimeType: "image/png", data: btoa(process.env.SAYS) }] }) },
  random: { run: () => crypto.randomUUID() },
  hang: { run: () => new Promise(() => {}) },
}));

const SNAP = "t.rondo.yaml.snap";
const update = (rondo, options) => playRondo(rondo, { server, ...options, args: ["--update"] });
const again = ({ cwd }, args, env) => play(["t.rondo.yaml", ...args], { cwd, env });
const write = ({ cwd }, file, text) => writeFileSync(join(cwd, file), text);

/** Baselines `first`, then compares `second` with it. */
async function drift(first, second, step = "tool: env") {
  return again(await update(`rondo: [{ ${step} }]`, { env: { SAYS: first } }), ["--snapshot"], { SAYS: second });
}

describe("a plain step", () => {
  test("has its baseline written into the rondo, and nothing else changes", async () => {
    const rondo = `${SCRIPTED}rondo:\n  # first\n  - tool: say   # trailing\n    args: {text: "a\\nb"}\n\n  - tool: random\n    snapshot: false\n`;
    const run = await update(rondo);
    expect(read(run, "t.rondo.yaml")).toBe(
      rondo.replace('b"}\n', 'b"}\n    result:\n      - type: text\n        text: |-\n          a\n          b\n'),
    );
    expect([existsSync(join(run.cwd, SNAP)), (await again(run, ["--snapshot"])).code]).toEqual([false, 0]);
  });

  test("without a baseline fails, and says how to write one", async () => {
    const run = await playRondo("rondo: [{ tool: random }]", { server, args: ["--snapshot"] });
    expect([run.code, run.cases[0].steps[0].problems]).toMatchObject([
      1,
      [{ message: "this call has no baseline", hint: expect.stringContaining("--update") }],
    ]);
  });

  test("joins the texts of result, and ignores it only under --no-snapshot", async () => {
    const rondo = (last) =>
      `rondo: [{ tool: say, args: { text: "a\\n1.10" }, result: [{ type: text, text: a }, { type: text, text: ${last} }] }]`;
    const codes = [["1.10", "--snapshot"], ["1.1", "--snapshot"], ["1.1"], ["1.1", "--no-snapshot"]].map(
      async ([last, ...args]) => (await playRondo(rondo(last), { server, args })).code,
    );
    expect(await Promise.all(codes)).toEqual([0, 1, 1, 0]);
  });

  test("without a baseline is not excused by ignore_errors or rescue", async () => {
    const rondo =
      "rondo: [{ tool: random, ignore_errors: true }, { block: [{ tool: random }], rescue: [{ sleep: 1ms }] }]";
    expect((await playRondo(rondo, { server, args: ["--snapshot"] })).statuses).toEqual(["failed", "failed", "passed"]);
  });

  test("keeps the comments in and around its result", async () => {
    const step = (blocks) =>
      `  - tool: env\n    result: # 1\n      # 2\n      - type: text # 3\n        text: old # 4\n${blocks}`;
    const rondo = `${SCRIPTED}rondo:\n${step("")}${step("      # 5\n      - { type: text, text: '# no' }\n")}`;
    const after = read(await update(rondo, { env: { SAYS: "new" } }), "t.rondo.yaml");
    expect(after).toStartWith(`${SCRIPTED}rondo:\n${step("").replace("old", '"new"')}`);
    expect(after.match(/# \w+/g).join("")).toBe("# 1# 2# 3# 4# 1# 2# 3# 4# 5");
  });

  test("that fails is not recorded", async () => {
    const rondo = `${SCRIPTED}rondo: [{ tool: say, args: { text: a }, ignore_errors: true, expect: { equals: b } }]`;
    expect(read(await update(rondo), "t.rondo.yaml")).toBe(rondo);
  });
});

describe("drift", () => {
  test("in JSON is by value, and shows by path in every report", async () => {
    expect((await drift('{"a": 1.0, "b": [2]}', '{"b":[2],"a":1}')).code).toBe(0);
    const run = await drift('{"a":{"n":9007199254740993},"gone":1}', '{"a":{"n":9007199254740992},"new":[]}');
    expect(run.cases[0].steps[0].diff).toBe("- a.n: 9007199254740993\n+ a.n: 9007199254740992\n- gone: 1\n+ new: []");
    for (const format of ["tap", "junit", "html", "csv"])
      expect(readFileSync(run.paths[format], "utf8")).toContain("+ a.n: 9007199254740992");
    expect(run.stdout).toContain("+ a.n: 9007199254740992");
  });

  test("in text shows by line", async () => {
    expect((await drift("a\nb\nc", "a\nB\nc")).cases[0].steps[0].diff).toBe("  a\n- b\n+ B\n  c");
  });

  test.each(["image", "shot"])("in the binary content of %s is found by its hash", async (tool) => {
    expect([(await drift("aa", "aa", `tool: ${tool}`)).code, (await drift("aa", "ab", `tool: ${tool}`)).code]).toEqual([
      0, 1,
    ]);
  });

  test.each([
    ["paths", "tool: env, mask: [at, items.#.id]", (v, w) => `{"at":${v},"items":[{"id":${v},"w":${w}}]}`],
    ["patterns", "tool: env, mask: '/\\d+ms/'", (v, w) => `took ${v}ms for ${w}`],
    ["both", `tool: env, mask: [at, '/"n": \\d/', '/"n":\\d/']`, (v, w) => `{"at": ${v}, "n": ${v}, "w": ${w}}`],
    ["a pattern into wrapped text", "tool: wrapped, mask: '/at: .*/'", (v, w) => `at: ${v}\nsize: ${w}`],
    ["a path into wrapped text", "tool: wrapped, mask: at", (v, w) => `{"at":${v},"w":${w}}`],
  ])("is ignored under a mask of %s, and only there", async (_, step, output) => {
    expect([
      (await drift(output(1, 1), output(2, 1), step)).code,
      (await drift(output(1, 1), output(1, 2), step)).code,
    ]).toEqual([0, 1]);
  });

  test("never comes from the workspace's own path", async () => {
    const rondo = `${serverBlock(filesystem("<<workspace>>"))}workspace: { files: { a: b } }\nrondo:\n  - tool: list_allowed_directories\n`;
    const run = await update(rondo, { server: undefined });
    expect(read(run, "t.rondo.yaml")).toContain("<<workspace>>\"}'");
    expect((await again(run, ["--snapshot"])).code).toBe(0);
  });
});

describe("the .snap file", () => {
  const rondo = "data: d.csv\ncase: <<id>>\nrondo: [{ name: says, tool: say, args: { text: <<text>> } }]";
  const baselined = () => update(rondo, { files: { "d.csv": 'id,text\nb,"{""z"":1,""a"":2}"\na,one\n' } });

  test("is sorted and readable, with a format version", async () => {
    expect(read(await baselined(), SNAP)).toBe(`# Baselines by case and step, written by refrain --update.
format: 2
cases:
  "a":
    "says": "one"
  "b":
    "says": |-
      {
        "a": 2,
        "z": 1
      }
`);
  });

  test("holds loops, motifs and hooks too", async () => {
    const steps =
      "rondo: [{ tool: say, loop: [x, y], args: { text: <<item>> } }, { motif: m.yaml, with: { w: 1 } }, { motif: m.yaml, with: { w: 2 } }]";
    const run = await update(`before: [{ motif: m.yaml, with: { w: 0 } }]\n${steps}`, {
      files: { "m.yaml": "- { tool: say, args: { text: <<w>> } }" },
    });
    expect(Bun.YAML.parse(read(run, SNAP)).cases[""]).toEqual({
      "before > motif m.yaml > say": "0",
      "say [x]": "x",
      "say [y]": "y",
      "motif m.yaml > say": "1",
      "motif m.yaml (2) > say": "2",
    });
    expect((await again(run, ["--snapshot"])).code).toBe(0);
  });

  test("stays valid when rows are inserted, reordered, sharded or played at once", async () => {
    const run = await baselined();
    write(run, "d.csv", 'id,text\nc,new\na,one\nb,"{""a"":2,""z"":1}"\n');
    expect((await again(run, ["--snapshot", "--jobs", "3"])).cases.map(why)).toEqual([
      "this call has no baseline",
      "",
      "",
    ]);
    expect((await again(run, ["--snapshot", "--shard", "2/2"])).code).toBe(0);
  });

  test("is not rewritten when nothing changed", async () => {
    const run = await baselined();
    const { ino } = statSync(join(run.cwd, SNAP));
    await again(run, ["--update"]);
    expect(statSync(join(run.cwd, SNAP)).ino).toBe(ino);
  });

  test("keeps unused baselines, counts them, and drops them only when pruned after a pass", async () => {
    const run = await baselined();
    write(run, "d.csv", "id,text\na,two\n");
    expect((await again(run, ["--update"])).stderr).toContain("has 1 unused baseline");
    expect((await again(run, ["--update", "--prune", "--row", "1"])).code).toBe(2);
    expect((await again(run, ["--update", "--prune", "--safe"])).code).toBe(1);
    expect(Object.keys(Bun.YAML.parse(read(run, SNAP)).cases)).toEqual(["a", "b"]);
    await again(run, ["--update", "--prune"]);
    expect(Bun.YAML.parse(read(run, SNAP)).cases).toEqual({ a: { says: "two" } });
  });

  test("is not pruned of steps that were skipped, or whose failure was ignored", async () => {
    const steps =
      "{ block: [{ tool: say, loop: [x] }], when: on == 'y' }, { tool: env, loop: [x], ignore_errors: true, expect: { equals: a } }";
    const run = await playRondo(`rondo: [${steps}]`, { server, env: { SAYS: "a" }, args: ["--update", "-e", "on=y"] });
    const whole = read(run, SNAP);
    expect([(await again(run, ["--update", "--prune", "-e", "on=n"], { SAYS: "b" })).code, read(run, SNAP)]).toEqual([
      0,
      whole,
    ]);
  });

  test("is never replaced by a report", async () => {
    const run = await baselined();
    expect([(await again(run, ["--snapshot", "--report", `tap=${SNAP}`])).code, read(run, SNAP)]).toEqual([
      2,
      expect.stringContaining("format: 2\ncases"),
    ]);
  });

  test("leaves to a step's result what it does not hold", async () => {
    const shared = "rondo: [{ tool: say, args: { text: <<text>> }, result: [{ type: text, text: same }] }]";
    expect((await playRondo(shared, { server, table: "text\nsame\nother\n", args: ["--snapshot"] })).statuses).toEqual([
      "passed",
      "failed",
    ]);
  });

  test("refuses different rows with one label, and equal rows that answer differently", async () => {
    const clash = await update(rondo, { files: { "d.csv": "id,text\na,1\na,2\n" } });
    expect([clash.code, clash.starts, clash.json.errors[0].place]).toEqual([2, [], "d.csv:3"]);
    const unstable = await update("rondo: [{ tool: <<tool>> }]", { table: "tool\nrandom\nrandom\n" });
    expect(unstable.cases.map(why)).toEqual(["", "the same call gave two different outputs"]);
  });

  const HEAD = "# Baselines by case and step, written by refrain --update.\nformat: 2\ncases:\n";
  test.each([
    ["a merge conflict", 'format: 1\ncases:\n<<<<<<< ours\n  "a": {}\n=======\n', "is damaged"],
    ["a case that comes twice", `${HEAD}${'  "a":\n    "says": "1"\n'.repeat(2)}`, "appears twice"],
    ["a step that comes twice", `${HEAD}  "a":\n${'    "says": "1"\n'.repeat(2)}`, "appears twice"],
    ["a stray line", `${HEAD}stray\n  "a":\n    "says": "1"\n`, "is damaged"],
    ["an empty file", "", "is damaged"],
    ["a newer format", "format: 3\nanything: else\n", "has format 3"],
  ])("with %s is an error, and is left untouched", async (_, text, message) => {
    const run = await update(rondo, { files: { "d.csv": "id,text\na,1\n", [SNAP]: text } });
    expect([run.code, run.starts, read(run, SNAP), run.stderr]).toEqual([
      2,
      [],
      text,
      expect.stringContaining(message),
    ]);
  });

  test("loses nothing to an interrupted --update", async () => {
    const first = await update("data: d.csv\nrondo: [{ tool: <<tool>>, args: { text: <<text>> } }]", {
      files: { "d.csv": "tool,text\nsay,old\n" },
    });
    write(first, "d.csv", "tool,text\nsay,new\nhang,x\nsay,old\n");
    const run = start(["t.rondo.yaml", "--update", "--prune", "--trace"], { cwd: first.cwd });
    await run.stderr.until('"name":"hang","arguments"');
    run.child.kill("SIGINT");
    expect((await run.finished).code).toBe(130);
    expect(Object.keys(Bun.YAML.parse(read(first, SNAP)).cases)).toEqual(["tool=say, text=new", "tool=say, text=old"]);
  });
});
