import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { lazy } from "../../src/base/lazy.ts";
import { folder } from "../support/folder.ts";
import { refrain, root } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { playRondo, read, SCRIPTED, why } from "../support/rondos.ts";
import { addUnusable, drifting } from "./drifting.ts";

const RONDO = `${SCRIPTED}rondo: [{ tool: order, args: { item: <<from a table>> } }]`;
const LOCK = "t.rondo.yaml.lock";
const lock = (drift) =>
  refrain(["lock", "t.rondo.yaml"], { files: { "t.rondo.yaml": RONDO, "server.mjs": drifting(drift) } });
const original = lazy(async () => read(await lock(), LOCK));
const check = (drift, text) =>
  playRondo(RONDO, {
    command: "lock",
    server: drifting(drift),
    args: ["--check"],
    files: text === undefined ? {} : { [LOCK]: text },
  });

test("server-filesystem locks to a sorted file, and checks against it", async () => {
  const out = join(folder(), "fs.lock");
  const args = ["lock", "data/filesystem.rondo.yaml", "--out", out];
  expect((await refrain(args, { cwd: root })).stdout).toBe(`Locked 14 tools in ${out}\n`);
  const tools = JSON.parse(readFileSync(out, "utf8")).servers.default;
  expect(Object.keys(tools)).toEqual(Object.keys(tools).sort());
  expect(Object.keys(tools.move_file)).toEqual(["annotations", "description", "inputSchema", "outputSchema"]);
  expect((await play([...args, "--check"], { cwd: root })).json).toMatchObject({ ok: true, passed: 14 });
});

test("reordered keys give the same file", async () => {
  const reorder = (tools, fields) => {
    tools.order.inputSchema.properties = Object.fromEntries(Object.entries(fields).reverse());
  };
  expect(read(await lock(reorder), LOCK)).toBe(await original());
});

describe("--check names each change by its path, and grades it", () => {
  const input = "inputSchema.properties";
  test.each([
    [(tools) => delete tools.order, "breaking: the tool order was removed"],
    [(tools) => tools.order.inputSchema.required.push("count"), `breaking: ${input}.count is newly required`],
    [(tools) => tools.order.inputSchema.required.pop(), `compatible: ${input}.item is no longer required`],
    [(_, { count }) => Object.assign(count, { type: "integer" }), `breaking: ${input}.count.type narrowed`],
    [(_, { count }) => Object.assign(count, { maximum: 10 }), `compatible: ${input}.count.maximum widened`],
    [(_, { item }) => Object.assign(item, { pattern: "^a" }), `breaking: ${input}.item.pattern added`],
    [(_, { size }) => size.enum.pop(), `breaking: ${input}.size.enum narrowed`],
    [(_, { size }) => size.enum.push("l"), `compatible: ${input}.size.enum widened`],
    [(_, fields) => delete fields.size, `breaking: ${input}.size removed`],
    [(_, fields) => Object.assign(fields, { note: {} }), `compatible: ${input}.note added`],
    [
      (_, fields) => Object.assign(fields, { item: { anyOf: [fields.item, { type: "null" }] } }),
      `compatible: ${input}.item.anyOf widened`,
    ],
    [(tools) => delete tools.order.outputSchema.properties.eta, "breaking: outputSchema.properties.eta removed"],
    [(tools) => tools.order.outputSchema.required.pop(), "breaking: outputSchema.properties.id is no longer required"],
    [(tools) => delete tools.order.annotations, "breaking: annotations.readOnlyHint dropped"],
    [(tools) => Object.assign(tools.order, { description: "Buys." }), "compatible: description reworded"],
  ])("%#", async (drift, message) => {
    const run = await check(drift, await original());
    expect([run.code, run.cases.map(why)]).toEqual([1, [message, ""]]);
  });

  test("a new tool is only reported, and a reordered enum is no change", async () => {
    const run = await check(
      (tools, { size }) => Object.assign(tools, { added: {} }) && size.enum.reverse(),
      await original(),
    );
    expect([run.code, run.statuses, run.stdout]).toEqual([
      0,
      ["skipped", "passed", "passed"],
      expect.stringContaining("a new tool"),
    ]);
  });

  test("one of Ocarina's lock files is compared on its two fields", async () => {
    const older = JSON.stringify(JSON.parse(await original()), (key, value) =>
      ["outputSchema", "annotations"].includes(key) ? undefined : value,
    );
    expect((await check((tools) => delete tools.order.annotations, older)).code).toBe(0);
    expect((await check((tools) => delete tools.order.description, older)).code).toBe(1);
  });
});

test.each([undefined, "{", '{"servers": []}', '{"servers": {}}'])(
  "a lock file that is %j is an error that says what to run",
  async (text) => {
    const run = await check(undefined, text);
    expect([run.code, run.starts, run.json.errors[0].hint]).toEqual([
      2,
      [],
      "write it with: refrain lock t.rondo.yaml",
    ]);
  },
);

test("a tool with an unusable schema is named, and locked with the others", async () => {
  const run = await lock(addUnusable);
  expect([run.code, run.stdout, run.stderr]).toEqual([
    0,
    expect.stringContaining("4 tools"),
    expect.stringMatching(/of invalid.*of remote/s),
  ]);
});
