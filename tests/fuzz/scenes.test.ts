import { expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { play } from "../support/reports.ts";
import { read, SCRIPTED } from "../support/rondos.ts";
import { foundRows, fuzz, LISTS_TOOLS, OUT, replay, server } from "./support.ts";

/** Its ids are random, and die with it. */
const CARTS = server(({ tool, refuse, bug, writes }) => {
  const text = { type: "string" };
  const ids = new Set();
  const make = () => [...ids.add(`1${crypto.randomUUID()}`)].at(-1);
  return {
    log_in: tool({}, () => make(), writes),
    open_cart: tool({}, () => JSON.stringify({ cart: { id: make() } }), writes),
    add_line: tool({ cart: text }, ({ cart }) => (ids.has(cart) ? `Added line ${make()}.` : refuse("no cart")), writes),
    ring_bell: tool({}, () => "ding", writes),
    drop: tool({ id: text }, ({ id }) => String(ids.delete(id)), writes),
    price: tool({ session: text, line: text, count: { type: "integer" } }, ({ session, line, count }) => {
      if (!ids.has(session) || !ids.has(line)) return refuse("no such line");
      return bug(count < 0) ? process.exit(1) : "ok";
    }),
  };
});

test("a fault behind ids that the server made up is shrunk across restarts, and its row makes new ones", async () => {
  const rondo = `
before: [{ tool: log_in, echo: session }]
rondo:
  - { tool: ring_bell }
  - { tool: open_cart, grab: cart.id, echo: cart }
  - { tool: add_line, args: { cart: <<cart>> }, grab: { pattern: 'line (\\S+)\\.' }, echo: line }
  - { tool: price, args: { session: <<session>>, line: <<line>>, count: 3 } }
  - { tool: drop, args: { id: <<line>> } }`;
  const run = await fuzz(rondo, { server: CARTS, args: OUT });
  expect(run.statuses).toEqual(["failed", ...Array(5).fill("skipped")]);
  expect(foundRows(run)).toMatchObject([
    {
      kind: "crash",
      args: { session: "<<session>>", line: "<<made.1>>", count: -1 },
      first: [{ tool: "open_cart" }, { tool: "add_line", args: { cart: "<<made.0.cart.id>>" } }],
    },
  ]);
  expect((await replay(run)).cases.map(({ message }) => message)).toEqual(["the server exited with code 1"]);
  expect((await replay(run, { MENDED: "1" }, "--strict")).code).toBe(0);
  expect((await play(["validate", "found.rondo.yaml"], { cwd: run.cwd })).code).toBe(0);
  expect((await play(["found.rondo.yaml", "--dry-run"], { cwd: run.cwd })).code).toBe(0);
});

test("the rows of a scenario give starting points together", async () => {
  const rondo = `
scenario: one
isolate: scenario
data:
  - { tool: log_in, args: {} }
  - { tool: price, args: { session: <<last>>, line: <<last>>, count: 1 } }
rondo: [{ tool: <<tool>>, args: <<args | expand>>, echo: last }]`;
  const run = await fuzz(rondo, { server: CARTS, env: { MENDED: "1" }, args: ["--tool", "price", "--strict"] });
  expect(run.statuses).toEqual(["passed"]);
  expect(run.json.fuzz.accepted).toBeGreaterThan(10);
});

const FILES = server(({ tool, refuse, bug }) => {
  const text = { type: "string" };
  const { existsSync, readFileSync } = process.getBuiltinModule("fs");
  return {
    head: tool({ path: text, key: text, style: text, lines: { type: "integer" } }, ({ path, key, style, lines }) => {
      if (!existsSync(path) || key !== "hunter2-key" || style !== "{{x}} <<y>>") return refuse("not allowed");
      return bug(readFileSync(path, "utf8") === "odd") ? "-".repeat(lines % 100) : "ok";
    }),
  };
});

test("a row keeps the workspace, its cells, a secret and literal braces, from another folder", async () => {
  const rondo = `
keys: { token: <<env.KEY>> }
secrets: [token, note]
workspace: { files: { a.txt: <<content>> } }
fuzz: { keep: [path] }
rondo:
  - tool: head
    args: { path: <<workspace>>/a.txt, key: <<token>>, style: !literal "{{x}} <<y>>", lines: <<lines>> }`;
  const env = { KEY: "hunter2-key" };
  const table = "content,lines,note\nodd,2,private\n";
  const run = await fuzz(rondo, { server: FILES, table, env, args: ["--out", "out/found.rondo.yaml"] });
  expect(new Set(run.calls.map(({ args }) => /\/a\.txt$/.test(args.path)))).toEqual(new Set([true]));
  const rows = read(run, "out/found.jsonl");
  expect(JSON.parse(rows)).toMatchObject({ content: "odd", args: { path: "<<workspace>>/a.txt", key: "<<token>>" } });
  expect(rows + run.stdout + run.stderr + JSON.stringify(run.json) + run.tap.text).not.toContain("hunter2");
  const again = await play(["out/found.rondo.yaml"], { cwd: run.cwd, env });
  expect(again.cases[0].message).toMatch(/repeat|Invalid count/);
});

const THREE = server(({ tool, bug, writes }) => {
  const n = { type: "integer" };
  const repeats = ({ n }) => "-".repeat(bug(true) ? n % 9 : 1);
  return {
    erase: tool({ n }, repeats, writes),
    one: tool({ n }, repeats),
    two: tool({ n }, repeats),
    fine: tool({}, () => "ok"),
  };
});

test("tools that may write are skipped and never called, and so are those that the rondo skips", async () => {
  const run = await fuzz(`fuzz: { skip: { two: costs money } }\n${LISTS_TOOLS}`, { server: THREE });
  expect(run.cases.map(({ name, status }) => `${name} ${status}`)).toEqual([
    "fuzz: one failed",
    "fuzz: fine passed",
    "fuzz: erase skipped",
    "fuzz: two skipped",
  ]);
  expect(run.stdout).toContain("costs money");
  expect(new Set(run.calls.map(({ tool }) => tool))).toEqual(new Set(["one", "fine"]));
  expect(run.starts).toHaveLength(1);
});

test("shards and jobs find what one run finds, and add to one table", async () => {
  const whole = await fuzz(LISTS_TOOLS, { server: THREE, args: ["--all-tools"] });
  const { cwd } = whole;
  const shard = (index) =>
    play(["fuzz", "t.rondo.yaml", "--all-tools", "--jobs", "2", "--shard", `${index}/2`, ...OUT], { cwd });
  const shards = await Promise.all([shard(1), shard(2)]);
  const merged = await play(["report", ...shards.map(({ paths }) => paths.tap)]);
  const outcome = ({ cases, json }) => [json.fuzz, cases.map(({ name, findings }) => [name, findings])];
  expect(outcome(merged)).toEqual(outcome(whole));
  expect(
    foundRows(whole)
      .map(({ tool }) => tool)
      .sort(),
  ).toEqual(["erase", "one", "two"]);
  expect((await play(["fuzz", "t.rondo.yaml", "--shard", "9/9"], { cwd })).code).toBe(0);
});

test("a later run adds rows, drops none, and leaves an edited rondo alone", async () => {
  const words = ["fuzz", "--server", `${process.execPath} server.mjs`, ...OUT];
  const first = await play([...words, "--tool", "one"], { files: { "server.mjs": THREE } });
  const [{ cwd }, file] = [first, join(first.cwd, "found.rondo.yaml")];
  expect(first.cases[0].rerun).toEndWith("server.mjs' --tool one");
  const edited = `${readFileSync(file, "utf8")}description: mine\n`;
  writeFileSync(file, edited);
  await play(words, { cwd });
  expect((await play(words, { cwd, env: { MENDED: "1" } })).code).toBe(0);
  expect(foundRows(first).map(({ tool }) => tool)).toEqual(["one", "two"]);
  expect(readFileSync(file, "utf8")).toBe(edited);
  expect((await replay(first)).statuses).toEqual(["failed", "failed"]);
});

test("a fault behind large arguments is found, and the case says that its search met a limit", async () => {
  const large = server(({ tool }) => {
    const list = { type: "array", items: { type: "string", minLength: 5000 } };
    const lists = Object.fromEntries([..."abcdefghijkl"].map((name) => [name, list]));
    const inputSchema = { type: "object", properties: { ...lists, count: { type: "integer" } } };
    return { sum: tool({}, ({ count }) => (count === 2 ** 31 ? process.exit(1) : "ok"), { inputSchema }) };
  });
  const run = await fuzz(LISTS_TOOLS, { server: large, args: ["--runs", "1"] });
  expect(run.found("sum")).toContainEqual(["crash", { count: 2 ** 31 }]);
  expect(JSON.stringify(run.caseOf("sum"))).toContain("the boundary calls ended at their limit");
});

test("each of several servers is fuzzed, and a row goes to its own", async () => {
  const start = (env) => JSON.stringify({ command: process.execPath, args: ["server.mjs"], env });
  const rondo = `servers: { new: ${start({ MENDED: "1" })}, old: ${start({})} }\n${LISTS_TOOLS}`;
  const run = await fuzz(rondo, { server: THREE, args: ["--tool", "one", ...OUT] });
  expect(run.cases.map(({ name, status }) => `${name} ${status}`)).toEqual([
    "fuzz: one passed",
    "fuzz: old/one failed",
  ]);
  expect((await replay(run)).statuses).toEqual(["failed"]);
});

test.concurrent.each([
  ["fuzz: { skip: { erse: why } }", [], 'no tool named "erse"'],
  ["fuzz: { keep: [m] }", [], 'no tool has an argument named "m"'],
  ["fuzz: { skip: { one: why, two: why, fine: why } }", [], "nothing to fuzz"],
  ["", ["--tool", "three"], 'no tool named "three"'],
  ["", ["--runs", "many"], "--runs must be a whole number"],
  ["", ["--out", "t.rondo.yaml"], "would overwrite t.rondo.yaml"],
  ["", ["--out", "mine.yaml"], "which fuzz did not write"],
  ["", ["--out", "notes.yaml"], "which fuzz did not write"],
  ["", ["--out", "rows.rondo.yaml"], "rows.jsonl"],
])("%s %j is refused before any call", async (keys, args, message) => {
  const files = { "mine.yaml": "a: 1\n", "notes.yaml": "a: 1 # graceful notes.jsonl\n", "rows.jsonl": '{"a":1}\n' };
  const run = await fuzz(`${keys}\n${LISTS_TOOLS}`, { server: THREE, args, files });
  expect(run.stderr).toContain(message);
  expect([run.code, run.calls]).toEqual([2, []]);
});

test("a bare fuzz is a mistake, also beside a folder of that name", async () => {
  const files = { "fuzz/a.rondo.yaml": `${SCRIPTED}rondo: [{ tool: fine }]`, "server.mjs": THREE };
  const played = await play(["play", "fuzz"], { files });
  expect(played.cases.map(({ name }) => name)).toEqual(["fine"]);
  const bare = await play(["fuzz"], { files });
  expect(bare).toMatchObject({ code: 2, stderr: expect.stringContaining("fuzz needs RONDO or --server") });
});
