import { afterAll, describe, expect, test } from "bun:test";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { folder } from "../support/folder.ts";
import { binary, refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { EVERYTHING, LOGGING, logged, read, SCRIPTED, script } from "../support/rondos.ts";
import { isRunning } from "../support/servers.ts";

const SERVER = script(() => {
  let calls = 0;
  return { mirror: {}, count: { run: () => String(++calls) }, hang: { run: () => new Promise(() => {}) } };
});

const RONDOS = {
  typed: `name: Mirror it!
description: Gives its arguments back.
params:
  - { name: zip, type: string, required: true, description: A postcode }
  - { name: n, type: integer, default: 3 }
  - { name: tags, type: array }
  - { name: pin, default: hunter2 }
  - { name: region }
secrets: [pin]
rondo:
  - tool: mirror
    args: { zip: <<zip>>, n: <<n>>, tags: <<tags>>, pin: <<pin>>, region: <<region>> }
    expect: { rule: n < 10 }
    echo: got
return: got`,
  count: "rondo: [{ tool: count, echo: n }]\nreturn: n",
  table: "data: [{ n: 1 }, { n: 2 }]\nrondo: [{ tool: count, expect: { equals: <<n>> } }]",
  never: "rondo: [{ tool: count }, { tool: count, when: 'false', echo: n }]\nreturn: n",
  hang: "after: [{ tool: mirror }]\nrondo: [{ tool: hang }]",
};
const files = {
  "server.mjs": SERVER,
  ...Object.fromEntries(Object.entries(RONDOS).map(([name, text]) => [`${name}.rondo.yaml`, SCRIPTED + text])),
};

async function served(...flags) {
  const cwd = folder(files);
  const client = new Client({ name: "host", version: "1" });
  const env = { ...process.env, ...LOGGING };
  await client.connect(new StdioClientTransport({ command: binary, args: ["serve", ".", ...flags], cwd, env }));
  const call = (name, args, options) => client.callTool({ name, arguments: args }, undefined, options);
  return { client, call, cwd, [Symbol.asyncDispose]: () => client.close() };
}
const textOf = ({ content }) => content[0].text;

describe("to the official client", async () => {
  const { client, call, cwd } = await served("-e", "region=eu");
  afterAll(() => client.close());

  test("each rondo is a tool, whose params give its schema", async () => {
    const { tools } = await client.listTools();
    expect(tools.map(({ name }) => name)).toEqual(["count", "hang", "never", "table", "Mirror_it_"]);
    expect(tools.at(-1)).toEqual({
      name: "Mirror_it_",
      description: "Gives its arguments back.",
      inputSchema: {
        type: "object",
        properties: {
          zip: { type: "string", description: "A postcode" },
          n: { type: "integer", default: 3 },
          tags: { type: "array", items: {} },
          pin: { type: "string" },
        },
        required: ["zip"],
        additionalProperties: false,
      },
    });
  });

  test("arguments keep their types, are never expanded, and come back with secrets masked", async () => {
    const args = { zip: "00420", n: 7, tags: [1, "<<rondo_dir>>"], pin: "swordfish" };
    const { structuredContent } = await call("Mirror_it_", args);
    expect(structuredContent).toEqual({ ...args, pin: "***", region: "eu" });
    expect(logged({ cwd }).calls.at(-1).args.pin).toBe("swordfish");
  });

  test("a param that is left out has its default, or leaves its argument out", async () => {
    const { structuredContent } = await call("Mirror_it_", { zip: "1" });
    expect(structuredContent).toEqual({ zip: "1", n: 3, pin: "***", region: "eu" });
  });

  test.each([
    [{}, "zip"],
    [{ zip: 420 }, "zip must be"],
    [{ zip: "1", region: "us" }, "region"],
    [{ zip: "1", rondo_dir: "/" }, "rondo_dir"],
  ])("arguments such as %j are refused before a server starts", async (args, message) => {
    const before = logged({ cwd }).starts.length;
    const result = await call("Mirror_it_", args);
    expect(result).toMatchObject({ isError: true, content: [{ text: expect.stringContaining(message) }] });
    expect(logged({ cwd }).starts).toHaveLength(before);
  });

  test("a failed check is an error with its messages", async () => {
    const result = await call("Mirror_it_", { zip: "1", n: 12, pin: "swordfish" });
    expect(result.isError).toBe(true);
    expect(textOf(result)).toContain("rule is false: n < 10");
    expect(textOf(result)).not.toContain("swordfish");
  });

  test("each call gets a fresh server, also past those that play at once", async () => {
    const results = await Promise.all(Array.from({ length: 10 }, () => call("count")));
    expect(results.map(textOf)).toEqual(Array(10).fill("1"));
    expect(logged({ cwd }).starts.filter(({ started }) => isRunning(started))).toEqual([]);
  });

  test("without return, the answer counts what passed", async () => {
    expect(await call("table")).toEqual({ content: [{ type: "text", text: "2 passed" }] });
  });

  test("a key that no step gave a value is an error", async () => {
    expect(await call("never")).toMatchObject({ isError: true, content: [{ text: 'no step gave "n" a value' }] });
  });

  test("an unknown tool is refused", async () => {
    await expect(call("nope")).rejects.toMatchObject({ code: -32602 });
  });
});

test("--safe and --timeout hold", async () => {
  await using safe = await served("--safe");
  expect(textOf(await safe.call("count"))).toContain("read-only");
  await using hurried = await served("--timeout", "1s");
  expect(textOf(await hurried.call("hang"))).toContain("1s");
});

const message = (id, method, params) => `${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`;

test("a call that is under way when the input closes is answered, and stdout holds only messages", async () => {
  const run = await refrain(["serve", "count.rondo.yaml"], {
    files,
    stdin: message(1, "tools/call", { name: "count" }),
  });
  expect(run.code).toBe(0);
  expect(JSON.parse(run.stdout)).toMatchObject({ id: 1, result: { content: [{ text: "1" }] } });
});

test.each(["is cancelled", "meets a signal"])("a call that %s plays after, and stops its server", async (how) => {
  const cwd = folder(files);
  const env = { ...process.env, ...LOGGING };
  const child = Bun.spawn([binary, "serve", "hang.rondo.yaml", "--trace"], { cwd, env, stdin: "pipe", stderr: "pipe" });
  child.stdin.write(message(1, "tools/call", { name: "hang" }));
  let traced = "";
  for await (const chunk of child.stderr.values({ preventCancel: true })) {
    traced += Buffer.from(chunk);
    if (traced.includes("tools/call")) break;
  }
  if (how === "is cancelled") child.stdin.write(message(undefined, "notifications/cancelled", { requestId: 1 }));
  else child.kill("SIGTERM");
  child.stdin.end();
  expect(await child.exited).toBe(how === "is cancelled" ? 0 : 143);
  const { calls, starts } = logged({ cwd });
  expect(calls.at(-1).tool).toBe("mirror");
  expect(isRunning(starts[0].started)).toBe(false);
});

test("Refrain's own audit finds no fault with it, in front of a real server", async () => {
  const inner = `${EVERYTHING}params: [{ name: a }]\nrondo: [{ tool: get-sum, args: { a: <<a>>, b: 1 }, echo: sum }]\nreturn: sum`;
  const outer = `server: { command: ${JSON.stringify(binary)}, args: [serve, add.yaml] }
rondo: [{ tool: add, args: { a: "2" }, expect: { contains: is 3 } }]`;
  const run = await play(["t.rondo.yaml", "--strict"], { files: { "add.yaml": inner, "t.rondo.yaml": outer } });
  expect(run.code).toBe(0);
});

test.each([
  ["params: [{ name: a, type: text }]", "type must be"],
  ["params: [{ type: string }]", "a param needs a name"],
  ["params: [{ name: a }, { name: a }]", 'two params named "a"'],
  ["params: [{ name: a, type: number, default: ten }]", "the default does not fit"],
  ["return: totl", 'did you mean "total"?'],
  ["return: total\ndata: [{ n: 1 }]", "return has no one value"],
  ["name: count", 'would both be the tool "count"'],
])("%p is refused at the start, and still plays", async (top, message) => {
  const rondo = `${SCRIPTED}${top}\nkeys: { n: 1 }\nrondo: [{ tool: count, echo: total, expect: { equals: <<n>> } }]`;
  const run = await refrain(["serve", "count.rondo.yaml", "t.yaml"], { files: { ...files, "t.yaml": rondo } });
  expect({ code: run.code, stdout: run.stdout }).toEqual({ code: 2, stdout: "" });
  expect(run.stderr).toContain(message);
  expect((await refrain(["t.yaml", "--dry-run"], { cwd: run.cwd })).code).toBe(0);
});

test("a known bug is counted in the answer, but gives no value to return", async () => {
  const failing = `${SCRIPTED}xfail: T-1\nrondo: [{ tool: count, echo: n, expect: { equals: none } }]\n`;
  const cwd = folder({ "server.mjs": SERVER, "a.rondo.yaml": failing, "b.rondo.yaml": `${failing}return: n` });
  const client = new Client({ name: "host", version: "1" });
  await client.connect(new StdioClientTransport({ command: binary, args: ["serve", "."], cwd }));
  const [counted, returning] = await Promise.all(["a", "b"].map((name) => client.callTool({ name })));
  await client.close();
  expect(textOf(counted)).toBe("0 passed, 1 known bug");
  expect(returning).toMatchObject({ isError: true, content: [{ text: expect.stringContaining("known bug: count") }] });
});

test("a bare serve is a mistake, also beside a folder of that name", async () => {
  const beside = { "server.mjs": SERVER, "serve/t.rondo.yaml": files["table.rondo.yaml"] };
  expect((await play(["play", "serve", "--jobs", "1"], { files: beside })).json).toMatchObject({ ok: true, passed: 2 });
  expect(await refrain(["serve"], { cwd: folder(beside) })).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("serve needs RONDO"),
  });
});

test("a large integer keeps its digits, in and out", async () => {
  const rondo = `params: [{ name: n, type: integer }]
rondo: [{ tool: mirror, args: { n: <<n>> }, echo: got }]
return: got`;
  const exact = '{"n":9007199254740993}';
  const stdin = `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"t","arguments":${exact}}}\n`;
  const run = await refrain(["serve", "t.rondo.yaml"], {
    files: { ...files, "t.rondo.yaml": SCRIPTED + rondo },
    stdin,
  });
  expect(run.stdout).toContain(`"structuredContent":${exact}`);
  const hummed = await refrain(["hum", binary, "serve", "t.rondo.yaml", "--", "t", "n=9007199254740993"], {
    cwd: run.cwd,
  });
  expect(hummed.stdout).toBe(`${exact}\n`);
  await refrain(["record", "r.yaml", binary, "serve", "t.rondo.yaml"], { cwd: run.cwd, stdin });
  expect(read(run, "r.yaml").match(/9007199254740\d+/g)).toEqual(["9007199254740993", "9007199254740993"]);
});
