import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { root } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { EVERYTHING, LOGGING, logged, MIRROR, SCRIPTED, script } from "../support/rondos.ts";
import { isRunning } from "../support/servers.ts";
import { counts, playSuite, says } from "./folder.ts";

const reusing = (rondos, args = [], files = {}) => playSuite(rondos, ["--reuse-server", ...args], files);
const withArgs = (...args) => `server: { args: [server.mjs, ${args}] }`;

describe("--reuse-server", () => {
  test("starts one server for rondos with the same settings, and stops it", async () => {
    const run = await reusing({ a: counts(1), b: counts(2), "deep/c": counts(3) });
    expect({ code: run.code, starts: run.starts.length }).toEqual({ code: 0, starts: 1 });
    expect(isRunning(run.starts[0].started)).toBe(false);
  });

  test("compares settings once filled, also across another server's turn", async () => {
    const keyed = (mode) => `keys: { mode: ${mode} }\n${withArgs("<<mode>>")}`;
    const run = await reusing({
      a: `${keyed("fast")}\n${counts(1)}`,
      b: `${keyed("slow")}\n${counts(1)}`,
      c: `${withArgs("fast")}\n${counts(2)}`,
      d: `server: { args: [server.mjs, fast], env: { A: b } }\n${counts(1)}`,
    });
    expect({ code: run.code, starts: run.starts.length }).toEqual({ code: 0, starts: 3 });
  });

  test("tells workspaces apart by what they hold, and by the folder that they copy", async () => {
    const reads = (workspace, text) =>
      `${withArgs("<<workspace>>")}\nworkspace: ${workspace}\nrondo: [{ tool: read, expect: { equals: ${text} } }]`;
    const rondos = {
      a: reads("{ files: { a.txt: one } }", "one"),
      b: reads("{ files: { a.txt: two } }", "two"),
      c: reads("{ copy: seed }", "outer"),
      "deep/d": reads("{ copy: seed }", "inner"),
      "deep/e": reads("{ copy: ../seed }", "outer"),
    };
    const run = await reusing(rondos, [], { "suite/seed/a.txt": "outer", "suite/deep/seed/a.txt": "inner" });
    expect({ code: run.code, starts: run.starts.length }).toEqual({ code: 0, starts: 4 });
  });

  test("plays each rondo's own hooks", async () => {
    const hooked = (name) =>
      `before: [${says(`before ${name}`)}]\nafter: [${says(`after ${name}`)}]\nrondo: [${says(name)}]`;
    const run = await reusing({ a: hooked("a"), b: hooked("b") });
    expect(run.calls.map(({ args }) => args.text)).toEqual(["before a", "a", "after a", "before b", "b", "after b"]);
    expect(run.starts).toHaveLength(1);
  });

  test("shares each setting that rows give to a server", async () => {
    const rows = (table) =>
      `${withArgs("<<mode>>")}\ndata: ${table}\nrondo: [{ tool: count, expect: { equals: <<n>> } }]`;
    const run = await reusing({
      a: rows("[{ mode: x, n: 1 }, { mode: y, n: 1 }]"),
      b: rows("[{ mode: y, n: 2 }, { mode: z, n: 1 }]"),
    });
    expect({ code: run.code, starts: run.starts.length }).toEqual({ code: 0, starts: 3 });
  });

  test("hands on no server that crashed, and none of an isolated row", async () => {
    const isolated = `isolate: row\ndata: [{ n: 1 }]\nrondo: [{ tool: count, expect: { equals: <<n>> } }]`;
    const run = await reusing({ a: "rondo: [{ tool: crash }]", b: counts(1), c: isolated, d: counts(2) });
    expect(run.statuses).toEqual(["errored", "passed", "passed", "passed"]);
  });

  test("keeps one rondo's late log from the next", async () => {
    const server = script(() => {
      const log = { jsonrpc: "2.0", method: "notifications/message", params: { level: "info", data: "late" } };
      let calls = 0;
      return { call: { run: () => String(calls++ > 0 && console.log(JSON.stringify(log))) } };
    });
    const reads = (count) => `rondo: [{ tool: call, expect: { rule: size(notifications) == ${count} } }]`;
    const run = await reusing({ a: reads(0), b: reads(1) }, [], { "server.mjs": server });
    expect(run.statuses).toEqual(["passed", "failed"]);
  });

  test("says that a failure may come of what an earlier rondo left", async () => {
    const run = await reusing({ a: counts(1), b: counts(1) });
    expect(run.stderr).toContain("suite/b.rondo.yaml got its server as earlier rondos had left it");
    expect(run.cases[1].rerun).toBe("refrain play suite/b.rondo.yaml");
  });

  test("gives a rondo that answers questions a server that knows it can ask", async () => {
    const asking = `rondo: [{ tool: trigger-elicitation-request, answers: [{ action: decline }], expect: { contains: declined } }]`;
    const plain = "rondo: [{ tool: echo, args: { message: hi }, expect: { contains: hi } }]";
    const files = { "a.rondo.yaml": EVERYTHING + plain, "b.rondo.yaml": EVERYTHING + asking };
    expect((await play([".", "--reuse-server"], { files })).code).toBe(0);
  });

  test("lets --coverage count what all the rondos proved", async () => {
    const server = script(() => ({ one: {}, two: {} }));
    const calls = (tool) => `rondo: [{ tool: ${tool}, expect: { equals: "{}" } }]`;
    const run = await reusing({ a: calls("one"), b: calls("two") }, ["--coverage"], { "server.mjs": server });
    expect({ code: run.code, starts: run.starts.length }).toEqual({ code: 0, starts: 1 });
  });
});

test("a run that went mostly on starting one server again names the flags, and one that reuses it does not", async () => {
  const slow = script(() => {
    Bun.sleepSync(600);
    return { say: { run: () => "fine" } };
  });
  const rondos = Object.fromEntries(["a", "b", "c", "d"].map((name) => [name, `rondo: [${says(name)}]`]));
  const [plain, reused] = await Promise.all(
    [[], ["--reuse-server"]].map((args) => playSuite(rondos, args, { "server.mjs": slow })),
  );
  expect(plain.stderr).toMatch(/starting the same server again[\s\S]*--reuse-server .* --parallel/);
  expect(reused.stderr).toBe("");
});

test("the example suite passes its gate on one server and service", async () => {
  const run = await play([join(root, "data/library"), "--reuse-server", "--coverage"]);
  expect(run.json).toMatchObject({ ok: true, passed: 8 });
});

test("a flaw in a shared server's start fails each strict rondo that calls it", async () => {
  const rondo = (strict) => `strict: ${strict}\n${SCRIPTED}rondo: [{ tool: say, args: { text: a } }]`;
  const files = {
    "server.mjs": `console.log("starting up");\n${MIRROR}`,
    ...Object.fromEntries(["a", "b", "c"].map((name) => [`${name}.rondo.yaml`, rondo(name !== "a")])),
  };
  const run = await play([".", "--reuse-server"], { files, env: LOGGING });
  expect(logged(run).starts).toHaveLength(1);
  expect(run.cases.filter(({ status }) => status === "failed").map(({ suite }) => suite)).toEqual(["b", "c"]);
});
