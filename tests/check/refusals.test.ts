import { describe, expect, test } from "bun:test";
import { fuzz } from "../fuzz/support.ts";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { LOGGING, logged, playRondo, read, SCRIPTED_WORDS, script, why } from "../support/rondos.ts";

/** `get` turns down what is no text, with the code and the words that its environment gives. */
const server = script(() => {
  const { CODE = -32603, WORDS = "id must be a string" } = process.env;
  const inputSchema = { type: "object", properties: { id: { type: "string" } }, required: ["id"] };
  const run = (args) => (typeof args?.id === "string" ? "found" : { error: { code: Number(CODE), message: WORDS } });
  return { wipe: { inputSchema, run }, get: { inputSchema, annotations: { readOnlyHint: true }, run } };
});
const [command, ...args] = SCRIPTED_WORDS;
const SERVER = `server: ${JSON.stringify({ command, args, refusals: [-32603] })}\n`;
const GOOD =
  "coverage: { skip: { wipe: it writes } }\nrondo: [{ tool: get, args: { id: a }, expect: { equals: found } }]";
const RUNTIME = "Cannot read properties of undefined (reading 'id')";

test.each([
  ["a listed code", {}, 0],
  ["the protocol's code", { CODE: "-32602" }, 0],
  ["another code", { CODE: "-32000" }, 1],
  ["a runtime's own words", { WORDS: RUNTIME }, 1],
])("with refusals, is_error, graceful, the probe and fuzz agree on %s", async (_, env, code) => {
  const expecting = (check) =>
    playRondo(`${SERVER}rondo: [{ tool: get, expect: { ${check}: true } }]`, { server, env });
  const runs = [
    await expecting("is_error"),
    await expecting("graceful"),
    await playRondo(SERVER + GOOD, { server, env, args: ["--coverage"] }),
    await fuzz(SERVER + GOOD, { server, env, args: ["--runs", "20"] }),
  ];
  expect(runs.map((run) => run.code)).toEqual([code, code, code, code]);
});

test("refusals are their own server's, and stay under --server", async () => {
  const servers = { main: { command, args, refusals: -32603 }, other: { command, args } };
  const rondo = `servers: ${JSON.stringify(servers)}
rondo: [{ tool: get, expect: { is_error: true } }, { server: other, tool: get, expect: { is_error: true } }]`;
  const run = await playRondo(rondo, { server, args: ["--server", "node server.mjs"] });
  expect(run.statuses).toEqual(["passed", "failed"]);
  const wrong = await playRondo(rondo.replace("-32603", "internal"), { server });
  expect([wrong.code, wrong.stderr]).toEqual([2, expect.stringContaining("refusals takes whole numbers")]);
});

test.each([
  [{}, "[-32603]", 0],
  [{ CODE: "-32602" }, undefined, 0],
  [{ WORDS: RUNTIME }, undefined, 1],
])("init with %j writes the refusals %s, and calls only a read-only tool", async (env, written, code) => {
  const options = { files: { "server.mjs": server }, env: { ...LOGGING, ...env } };
  const run = await refrain(["init", "t.rondo.yaml", "--", ...SCRIPTED_WORDS], options);
  expect(/refusals: (.*)/.exec(read(run, "t.rondo.yaml"))?.[1]).toBe(written);
  expect(logged(run).calls.map(({ tool, args }) => [tool, args])).toEqual([["get", {}]]);
  expect((await play(["t.rondo.yaml"], { cwd: run.cwd, env })).code).toBe(code);
});

describe("request: tools/call", () => {
  const calling = (params, more = "") => `{ request: tools/call, params: ${params}${more} }`;

  test("sends its params as they are written, and its output is the whole result", async () => {
    const both = script(() => ({ get: { run: () => ({ content: [], structuredContent: { n: 1 } }) } }));
    const whole = ", expect: { json: { structuredContent: { n: 1 } } }, grab: .";
    const steps = [calling("{ name: get }", whole), calling("{ name: get, arguments: [7] }", whole)];
    const run = await playRondo(`rondo: [${steps}]`, { server: both, args: ["--trace"] });
    expect([run.code, run.calls.map(({ args }) => args)]).toEqual([0, [undefined, [7]]]);
    expect(run.stderr).toContain('"params":{"name":"get"}');
  });

  test("reaches under --safe only what is read-only or allowed", async () => {
    const of = (name) => `{ name: ${name}, arguments: { id: a } }`;
    const steps = [
      calling(of("get")),
      calling(of("wipe")),
      calling("{}"),
      calling(of("wipe"), ", allow_destructive: true"),
    ];
    const run = await playRondo(`rondo: [${steps}]`, { server, args: ["--safe"] });
    expect([run.statuses, run.calls.length]).toEqual([["passed", "failed", "failed", "passed"], 2]);
    expect(why(run.cases[1])).toContain("--safe refuses tools/call wipe");
  });

  test("counts for no coverage", async () => {
    const step = calling("{ name: get, arguments: { id: a } }", ", expect: { contains: found }");
    const run = await playRondo(`rondo: [${step}]`, { server, args: ["--coverage"] });
    expect(why(run.cases.find(({ name }) => name === "coverage: get"))).toContain("never called");
  });
});

describe("servers under coverage and fuzz", () => {
  const servers = { main: { command, args, refusals: -32603 }, helper: { command, args: [...args, "helper"] } };
  const rondo = (chosen) => `servers: ${JSON.stringify(servers)}
coverage: { servers: ${chosen}, skip: { wipe: it writes } }
fuzz: { servers: ${chosen} }
rondo:
  - { server: helper, tool: get, args: { id: a } }
  - { tool: get, args: { id: a }, expect: { equals: found } }`;

  test("leave the others out", async () => {
    const gated = await playRondo(rondo("[main]"), { server, args: ["--coverage"] });
    const fuzzed = await fuzz(rondo("[main]"), { server, args: ["--runs", "20"] });
    const names = [...gated.cases.slice(2), ...fuzzed.cases].map(({ name }) => name).sort();
    expect([gated.code, fuzzed.code, names]).toEqual([
      0,
      0,
      ["coverage: get", "coverage: wipe", "fuzz: get", "fuzz: wipe"],
    ]);
    expect((await playRondo(rondo("[helper]"), { server, args: ["--coverage"] })).code).toBe(1);
  });

  test.each([
    ["[mian]", 'no server named "mian"'],
    ["[]", "servers is an empty list"],
  ])("%s is refused", async (chosen, message) => {
    const run = await playRondo(rondo(chosen), { server });
    expect([run.code, run.stderr]).toEqual([2, expect.stringContaining(message)]);
  });
});
