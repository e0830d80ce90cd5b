import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { version } from "../../package.json";
import { readTap as readBack } from "../../src/report/read/read-tap.ts";
import { seeded } from "../support/property.ts";
import { play, readJunit, readTap } from "../support/reports.ts";
import { events, hostile, row, saved, written } from "./runs.ts";

// Its name is its argument, and `say` answers with that name.
const SERVER = `import { createInterface } from "node:readline";
const name = process.argv[2].replace("TOKEN", "tok-" + "swordfish-9000");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name, version: "1.4" } },
    "tools/list": { tools: [{ name: "say", inputSchema: { type: "object" } }] },
    "tools/call": { content: [{ type: "text", text: name }] },
  }[method];
  const reply = result ? { result } : { error: { code: -32601, message: "no such method" } };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...reply }));
}`;
const rondo = (name, step = "{ tool: say, args: { n: <<n>> } }", top = "") =>
  `server: { command: node, args: [server.mjs, '${name}'] }\ndata: [{ n: 1 }, { n: 2 }]\n${top}\nrondo: [${step}]`;
const MORE = ["text", "markdown", "otlp"].flatMap((format) => ["--report", `${format}=r.${format}`]);
const server = (name) => ({ name, version: "1.4", protocol: "2025-11-25" });

/** Plays, and adds the text of every report as `texts`. */
async function reported(args, rondos, env) {
  const run = await play([...args, ...MORE], { files: { "server.mjs": SERVER, ...rondos }, env });
  const files = [...Object.values(run.paths), ...["text", "markdown", "otlp"].map((one) => join(run.cwd, `r.${one}`))];
  return { ...run, texts: files.map((file) => readFileSync(file, "utf8")) };
}

test("every report says what was tested, also after a merge of shards", async () => {
  const rondos = { "a.rondo.yaml": rondo("shop"), "b.rondo.yaml": rondo("bank") };
  const at = (seconds) => ({ SOURCE_DATE_EPOCH: `${1_769_860_800 + seconds}` });
  const [whole, ...shards] = await Promise.all([
    reported([".", "--parallel", "2"], rondos, at(0)),
    reported([".", "--shard", "1/2"], rondos, at(5)),
    reported([".", "--shard", "2/2"], rondos, at(0)),
  ]);
  const merged = await reported(["report", ...shards.map(({ paths }) => paths.tap)], {}, at(99));
  for (const { json, junit, texts } of [whole, merged]) {
    const started_at = "2026-01-31T12:00:00Z";
    expect(json).toMatchObject({ refrain_version: version, started_at, servers: [server("shop"), server("bank")] });
    for (const text of texts)
      for (const fact of [version, started_at, "shop", "bank", "1.4", "2025-11-25"]) expect(text).toContain(fact);
    expect(junit.suites[1]).toMatchObject({
      timestamp: started_at,
      properties: { refrain_version: version, started_at, servers: "bank 1.4 (protocol 2025-11-25)" },
    });
  }
});

test("a reused server is named for each rondo, and a reference as such", async () => {
  const rondos = { "a.rondo.yaml": rondo("shop"), "b.rondo.yaml": rondo("shop") };
  const { json, junit } = await reported([".", "--reuse-server", "--against", "node server.mjs shop"], rondos);
  expect(json.servers).toEqual([{ ...server("shop"), reference: true }, server("shop")]);
  expect(junit.suites[1].properties).toEqual(junit.suites[0].properties);
});

test.each([
  ["is given", rondo("<<env.A_TOKEN>>")],
  ["a step captures only later", rondo("TOKEN", "{ tool: say, args: { n: <<n>> }, echo: k }", "secrets: [k]")],
])("a server's name shows no secret that %s", async (_, text) => {
  const run = await reported(
    ["a.rondo.yaml"],
    { "a.rondo.yaml": text },
    { A_TOKEN: text.includes("env.") ? "tok-swordfish-9000" : "" },
  );
  expect([run.code, run.json.servers]).toEqual([0, [server("***")]]);
  expect(run.texts.join()).not.toContain("swordfish");
});

test("a server's name may be any text", async () => {
  const property = fc.asyncProperty(hostile, hostile, async (name, version) => {
    const servers = [{ name, version, protocol: "2025-11-25", reference: true }];
    const carriedOver = { startedAt: "2026-01-31T12:00:00Z", servers };
    const run = events([{ ...row(1, ["UTC"]), carriedOver }], {
      run: { version: "1", startedAt: carriedOver.startedAt },
      extra: [{ type: "server", server: servers[0] }],
    });
    const tap = await written("tap", run);
    expect(readTap(tap)).toMatchObject({ ok: true, errors: [] });
    expect(await Array.fromAsync(readBack(saved(tap)))).toMatchObject(run);
    expect(readJunit(await written("junit", run)).tests).toBe(1);
  });
  await fc.assert(property, seeded(50));
});
