import { expect, test } from "bun:test";
import { start } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { read, SCRIPTED, serverBlock } from "../support/rondos.ts";
import { modernOnly } from "../support/servers.ts";
import { fuzz, LISTS_TOOLS, OUT, replay, server } from "./support.ts";

/** Answers in plain JSON, on the port that it is given. */
const HTTP = `
const tools = [{ name: "get", annotations: { readOnlyHint: true }, inputSchema: { type: "object", properties: { text: { type: "string" } } } }];
let hasWaited = false;
Bun.serve({ hostname: "127.0.0.1", port: process.argv[2], async fetch(request) {
  if (request.method !== "POST") return new Response(null, { status: 405 });
  const { id, method, params } = await request.json();
  const answer = (result) => Response.json({ jsonrpc: "2.0", id, result });
  if (id === undefined) return new Response(null, { status: 202 });
  if (method === "initialize") return answer({ protocolVersion: params.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: "h", version: "1" } });
  if (method === "tools/list") return answer({ tools });
  const { text = "a" } = params.arguments;
  if (!hasWaited && !process.env.MENDED) return (hasWaited = true), new Response(null, { status: 503, headers: { "retry-after": "0" } });
  if (typeof text !== "string" || text.length > 1000) return new Response("too much", { status: 413 });
  if (text === "") return new Response("Bad Gateway", { status: process.env.MENDED ? 400 : 502 });
  if (text === "%" && !process.env.MENDED) process.exit(3);
  return answer({ content: [] });
} });`;

test("over HTTP, a 5xx and a death are findings, and a 4xx or a request to wait is none", async () => {
  const http = { command: process.execPath, args: ["server.mjs", "<<port>>"], url: "http://127.0.0.1:<<port>>/" };
  const run = await fuzz(serverBlock(http) + LISTS_TOOLS, { server: HTTP, args: OUT });
  expect(run.found("get")).toEqual([
    ["internal-error", { text: "" }],
    ["crash", { text: "%" }],
  ]);
  const replayed = await replay(run, { MENDED: "1" });
  expect(replayed.statuses).toEqual(["passed", "passed"]);
});

test("a server of protocol 2026-07-28 is fuzzed too", async () => {
  const run = await fuzz(serverBlock(modernOnly) + LISTS_TOOLS, { args: ["--tool", "add", "--runs", "5"] });
  expect(run.statuses).toEqual(["passed"]);
  expect(run.json.fuzz.accepted).toBeGreaterThan(20);
});

test("an interrupted run keeps what it has found", async () => {
  const source = server(({ tool }) => ({
    breaks: tool({ n: { type: "integer" } }, ({ n }) => (n < 0 ? null.a : "ok")),
    stalls: tool({}, () => new Promise(() => {})),
  }));
  const files = { "t.rondo.yaml": SCRIPTED + LISTS_TOOLS, "server.mjs": source };
  const run = start(["fuzz", "t.rondo.yaml", "--trace", ...OUT], { files });
  await run.stderr.until('"name":"stalls","arguments"');
  run.child.kill("SIGINT");
  expect((await run.finished).code).toBe(130);
  expect(JSON.parse(read(run, "found.jsonl"))).toMatchObject({ tool: "breaks", args: { n: -1 } });
  expect((await play(["found.rondo.yaml"], { cwd: run.cwd })).code).toBe(1);
});
