import { describe, expect, test } from "bun:test";
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { runnableExamples } from "../support/examples.ts";
import { refrain, root } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { EVERYTHING, playRondo, why } from "../support/rondos.ts";
import { addUnusable, drifting } from "./drifting.ts";

const checking = (command) => (rondo, options) => playRondo(rondo, { command, server: drifting(), ...options });
const validate = checking("validate");
const diff = checking("diff");

describe("validate", () => {
  test("passes every example, seeding their workspaces", async () => {
    const { paths, options } = runnableExamples();
    const run = await play(["validate", ...paths, "--strict"], options);
    expect([run.code, run.json.failed]).toEqual([0, 0]);
  });

  test("finds mistakes against server-everything, whose schemas are draft 07", async () => {
    const steps = [
      "tool: ecko",
      "tool: echo",
      "{ tool: get-structured-content, args: { location: Oslo } }",
      "{ tool: echo, args: { message: a } }",
    ];
    const run = await validate(`${EVERYTHING}rondo:\n${steps.map((step) => `  - ${step}\n`).join("")}`);
    expect([run.code, ...run.cases.map(why)]).toEqual([
      1,
      expect.stringContaining('no tool named "ecko"'),
      expect.stringContaining("message"),
      expect.stringContaining("Chicago"),
      "",
    ]);
  });

  test("checks every row, points at the table's line and column, and calls no tool", async () => {
    const rondo =
      "rondo: [{ tool: order, args: { item: <<item>>, count: <<n>>, tags: <<tags>> }, expect: { is_error: <<fails>>, matches: <<like>> } }]";
    const run = await validate(rondo, {
      table: 'item,n,tags,fails,like\nab,1,,,.\nab,10,,,\nab,x,,,\nab,1,"[""a""]",,\na,10,,true,\nab,1,,,(\n',
    });
    expect([run.statuses, run.calls]).toEqual([["passed", "failed", "failed", "failed", "passed", "failed"], []]);
    expect(run.cases.slice(1, 4).map((one) => one.steps[0].problems[0])).toMatchObject([
      { place: "t.csv:3", message: expect.stringMatching(/^column "n": .*count/) },
      { place: "t.csv:4", message: expect.stringContaining('column "n"') },
      { place: "t.csv:5", message: expect.stringMatching(/^column "tags": .*tags\[0\]/) },
    ]);
  });

  test("sees the steps in hooks, blocks, loops and motifs", async () => {
    const rondo = `before: [{ tool: a }]\nafter: [{ tool: b }]
rondo: [{ block: [{ tool: c }], rescue: [{ tool: d }], always: [{ motif: m.yaml, with: { t: e } }] }, { tool: <<item>>, loop: [ping, f] }]`;
    const run = await validate(rondo, { files: { "m.yaml": "- tool: <<t>>" } });
    expect(run.cases.map((one) => /"(\w)"/.exec(why(one))?.[1] ?? "-").join("")).toBe("acde-fb");
  });

  test("takes a captured value on trust, but not the rest of its step", async () => {
    const rondo = (item) =>
      `rondo: [{ tool: ping, echo: got }, { tool: order, args: { item: ${item}, count: <<got>>, size: <<got>> } }, { tool: <<got>> }]`;
    expect([(await validate(rondo("ab"))).code, (await validate(rondo("a"))).code]).toEqual([0, 1]);
  });

  test("warns once of an argument outside the schema, and fails on it under --strict", async () => {
    const rondo = "rondo: [{ tool: order, args: { item: <<i>>, cuont: 1 } }]";
    const [lax, strict] = await Promise.all(
      [[], ["--strict"]].map((args) => validate(rondo, { table: "i\nab\ncd\n", args })),
    );
    expect([lax.code, lax.json.notices]).toMatchObject([
      0,
      [{ message: "order has no argument cuont", hint: 'did you mean "count"?' }],
    ]);
    expect([strict.code, strict.statuses]).toEqual([1, ["failed", "failed"]]);
  });

  test("warns of a tool that is gone from a step under when", async () => {
    const rondo = "rondo: [{ tool: ping }, { tool: gone, when: 'false' }]";
    const [lax, strict] = await Promise.all([[], ["--strict"]].map((args) => validate(rondo, { args })));
    expect([lax.code, lax.stderr, strict.code]).toEqual([0, expect.stringContaining('"gone"'), 1]);
  });

  test("names a tool whose schema is invalid or remote, and goes on", async () => {
    const run = await validate("rondo: [{ tool: invalid }, { tool: remote }, { tool: ping }]", {
      server: drifting(addUnusable),
    });
    expect(run.cases.map(why)).toEqual([
      expect.stringContaining("inputSchema of invalid"),
      expect.stringContaining("inputSchema of remote"),
      "",
    ]);
  });

  test("--offline does the same from the lock file, with no server and none of its variables", async () => {
    const rondo = `server: { command: "${process.execPath}", args: [server.mjs], env: { A: <<env.ONLY_LIVE>> } }\nrondo: [{ tool: order, args: { item: <<i>> } }]`;
    const { cwd, ...unlocked } = await validate(rondo, { table: "i\nab\na\n", args: ["--offline"] });
    expect([unlocked.code, unlocked.stderr]).toEqual([0, expect.stringContaining("refrain lock t.rondo.yaml")]);
    expect((await play(["validate", "t.rondo.yaml", "--data", "t.csv", "--offline", "--strict"], { cwd })).code).toBe(
      2,
    );
    await refrain(["lock", "t.rondo.yaml"], { cwd, env: { ONLY_LIVE: "1" } });
    rmSync(join(cwd, "server.mjs"));
    const offline = () => play(["validate", "t.rondo.yaml", "--data", "t.csv", "--offline"], { cwd });
    expect((await offline()).cases.map((one) => one.status)).toEqual(["passed", "failed"]);
    writeFileSync(join(cwd, "t.rondo.yaml.lock"), "{");
    expect(await offline()).toMatchObject({ code: 2, stderr: expect.stringContaining("is damaged") });
  });
});

describe("diff", () => {
  const rondo = "rondo: [{ block: [{ tool: order, args: { item: ab, size: s } }] }]";
  const shown = (run) => [
    run.code,
    ...run.cases.map((one) => `${one.name} ${one.status}: ${why(one) || one.steps[0].notes || ""}`),
  ];
  const unused = "ping skipped: unused: no step calls it";

  test.each([
    ["nothing", () => {}, 0, "order passed: "],
    ["a tool that is gone", (tools) => delete tools.order, 1, "order failed: order is gone from the server"],
    [
      "a newly required argument",
      (tools) => tools.order.inputSchema.required.push("count"),
      1,
      'order failed: order requires the argument "count"',
    ],
    ["an unknown argument", (_, fields) => delete fields.size, 0, "order passed: order has no argument size"],
  ])("shows %s", async (_, drift, code, line) => {
    const run = await diff(rondo, { server: drifting(drift) });
    expect([...shown(run), run.calls]).toEqual([code, line, unused, []]);
  });

  test("shows a field that is newly required further in", async () => {
    const server = drifting((_, fields) => Object.assign(fields, { to: { type: "object", required: ["zip"] } }));
    expect(why((await diff("rondo: [{ tool: order, args: { item: ab, to: {} } }]", { server })).cases[0])).toContain(
      "to.zip",
    );
  });

  test("follows a table of calls on server-memory", async () => {
    const run = await play(["diff", "data/memory.rondo.yaml", "--where", "tool != 'read_graph'"], { cwd: root });
    expect([run.code, run.json.passed, run.cases.find((one) => one.status === "skipped").name]).toEqual([
      0,
      8,
      "read_graph",
    ]);
  });
});
