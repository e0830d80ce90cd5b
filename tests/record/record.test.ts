import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, watch } from "node:fs";
import { join } from "node:path";
import { Client as ModernClient } from "@modelcontextprotocol/client";
import { StdioClientTransport as ModernTransport } from "@modelcontextprotocol/client/stdio";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import {
  CreateMessageRequestSchema,
  ElicitRequestSchema,
  ListRootsRequestSchema,
} from "@modelcontextprotocol/sdk/types.js";
import { parse } from "yaml";
import { Conversation } from "../../src/commands/record/conversation.ts";
import { folder } from "../support/folder.ts";
import { binary, refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { LOGGING, logged, MIRROR, read, SCRIPTED_WORDS, script, wordsOf } from "../support/rondos.ts";
import { everything, modernNotes, modernOnly } from "../support/servers.ts";

const recorded = (run, file = "out.yaml") => parse(read(run, file), { logLevel: "silent" });
const replay = ({ cwd }, env) => play(["out.yaml", "--snapshot"], { cwd, env });
const launch = (cwd, words) => ({ command: binary, args: ["record", "out.yaml", ...words], cwd, stderr: "ignore" });

test("an SDK client talks to server-everything through it, and the recording replays", async () => {
  const cwd = folder();
  const client = new Client(
    { name: "host", version: "1" },
    { capabilities: { elicitation: {}, sampling: {}, roots: {} } },
  );
  const roots = [{ uri: "file:///work/notes", name: "Notes" }];
  client.setRequestHandler(ListRootsRequestSchema, () => ({ roots }));
  client.setRequestHandler(ElicitRequestSchema, () => ({ action: "accept", content: { name: "Ada", integer: 7 } }));
  client.setRequestHandler(CreateMessageRequestSchema, () => ({
    model: "m",
    role: "assistant",
    content: { type: "text", text: "hi" },
  }));
  await client.connect(new StdioClientTransport(launch(cwd, wordsOf(everything))));
  await client.listTools();
  const call = (name, args) => client.callTool({ name, arguments: args });
  const [, echoed] = await Promise.all([
    call("trigger-long-running-operation", { duration: 0.2, steps: 1 }),
    call("echo", { message: "<<a>> {{b}}\n# c" }),
    call("trigger-elicitation-request", {}),
    call("get-sum", { a: "x" }),
    call("get-tiny-image", {}),
    call("get-structured-content", { location: "Chicago" }),
    call("no-such-tool", {}),
  ]);
  await call("trigger-sampling-request", { prompt: "p" });
  await call("get-roots-list", {});
  await client.getPrompt({ name: "args-prompt", arguments: { city: "007" } });
  await client.readResource({ uri: "demo://resource/static/document/features.md" });
  await client.readResource({ uri: "demo://nothing" }).catch(() => {});
  await client.close();

  expect(echoed.content[0].text).toBe("Echo: <<a>> {{b}}\n# c");
  const { server, rondo } = recorded({ cwd });
  expect(server.protocol).toBe("legacy");
  expect(rondo).toMatchObject([
    { tool: "trigger-long-running-operation" },
    { tool: "echo" },
    { answers: [{ action: "accept", content: { name: "Ada", integer: 7 }, defaults: false }] },
    { tool: "get-sum", expect: { is_error: true } },
    { tool: "get-tiny-image" },
    { tool: "get-structured-content" },
    { allow_unlisted: true },
    { tool: "trigger-sampling-request", answers: [{ sample: { model: "m", content: { text: "hi" } } }] },
    { tool: "get-roots-list" },
    { prompt: "args-prompt", args: { city: "007" } },
    { resource: "demo://resource/static/document/features.md" },
    { expect: { error_code: -32602 } },
  ]);
  expect(server.roots).toEqual(roots);
  expect((await replay({ cwd })).cases.map((one) => one.steps[0].diff ?? one.status)).toEqual(
    rondo.map(() => "passed"),
  );
});

test("likewise with a modern-only server, whose host launches it once just to probe it", async () => {
  const cwd = folder();
  const client = new ModernClient(
    { name: "host", version: "1" },
    { capabilities: { elicitation: { form: {} } }, versionNegotiation: { mode: "auto" } },
  );
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { name: "Ada" } }));
  await client.connect(new ModernTransport(launch(cwd, ["--", ...wordsOf(modernOnly)])));
  await Promise.all([
    client.callTool({ name: "greet", arguments: {} }),
    client.callTool({ name: "add", arguments: { a: 1, b: 2 } }),
  ]);
  await client.close();

  expect(readdirSync(cwd)).toEqual(["out.yaml"]);
  expect(recorded({ cwd })).toMatchObject({
    server: { protocol: "2026-07-28" },
    rondo: [{ tool: "greet", answers: [{ content: { name: "Ada" } }] }, { tool: "add" }],
  });
  expect((await replay({ cwd })).code).toBe(0);
});

test("sampling and roots are recorded under 2026-07-28 too", async () => {
  const cwd = folder();
  const client = new ModernClient(
    { name: "host", version: "1" },
    { capabilities: { sampling: {}, roots: {} }, versionNegotiation: { mode: { pin: "2026-07-28" } } },
  );
  const sample = { model: "m", role: "assistant", content: { type: "text", text: "short" } };
  client.setRequestHandler("sampling/createMessage", () => sample);
  client.setRequestHandler("roots/list", () => ({ roots: [{ uri: "file:///work/notes" }] }));
  await client.connect(new ModernTransport(launch(cwd, ["--", ...wordsOf(modernNotes)])));
  for (const name of ["summarise", "roots"]) await client.callTool({ name, arguments: {} });
  await client.close();

  expect(recorded({ cwd })).toMatchObject({
    server: { roots: ["file:///work/notes"] },
    rondo: [{ tool: "summarise", answers: [{ sample }] }, { tool: "roots" }],
  });
  expect((await replay({ cwd })).cases.map(({ status }) => status)).toEqual(["passed", "passed"]);
});

test("a task's answers are recorded under 2026-07-28", () => {
  const conversation = new Conversation(() => {});
  const exchange = (method, params, result) => {
    conversation.fromHost({ id: 1, method, params });
    conversation.fromServer({ id: 1, result });
  };
  const taskId = "a";
  const inputRequests = { who: { method: "elicitation/create", params: {} } };
  exchange("tools/call", { name: "research" }, { resultType: "task", taskId });
  exchange("tasks/get", { taskId }, { status: "input_required", inputRequests });
  exchange("tasks/update", { taskId, inputResponses: { who: { action: "decline" } } }, {});
  exchange("tasks/get", { taskId }, { status: "completed", result: { content: [] } });
  expect(conversation.calls).toMatchObject([
    { target: "research", answers: [{ action: "decline" }], response: { result: { content: [] } } },
  ]);
});

test.each([
  ["initialize", (capabilities) => ({ capabilities })],
  ["server/discover", (capabilities) => ({ _meta: { "io.modelcontextprotocol/clientCapabilities": capabilities } })],
])("the extensions that a host declares in %s are recorded", async (method, paramsWith) => {
  const extensions = { "io.modelcontextprotocol/ui": { mimeTypes: ["text/html;profile=mcp-app"] } };
  const hello = { jsonrpc: "2.0", id: 0, method, params: paramsWith({ extensions: { ...extensions, misnamed: {} } }) };
  const run = await record(`${JSON.stringify(hello)}\n${request("{}")}`);
  expect(recorded(run).server.extensions).toEqual(extensions);
});

const request = (args, name = "mirror") =>
  `{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"${name}","arguments":${args}}}\n`;
const record = (stdin, { flags = [], files, ...options } = {}) =>
  refrain(["record", "out.yaml", ...flags, ...SCRIPTED_WORDS], {
    stdin,
    files: { "server.mjs": MIRROR, ...files },
    ...options,
  });

test("arguments are written exactly as sent", async () => {
  const args =
    '{"big":9007199254740993,"f":1.10,"s":["true","1","","a: b"," x","null"],"<<":{"__proto__":null},"t":"{{x}}"}';
  const run = await record(request(args));
  expect(recorded(run).rondo[0].result[0].text).toBe(args);
  expect((await replay(run)).code).toBe(0);
});

test("the environment is not written, and a credential from it becomes a template", async () => {
  const env = { MY_TOKEN: "very-secret-value", OTHER: "unrelated-value", ...LOGGING };
  const run = await record(request('{"auth":"Bearer very-secret-value"}'), { env });
  expect(read(run, "out.yaml")).not.toMatch(/very-secret|unrelated/);
  expect((await replay(run, { ...env, MY_TOKEN: "another-secret" })).code).toBe(0);
  expect(logged(run).calls.at(-1).args).toEqual({ auth: "Bearer another-secret" });
});

test("a variable that the command sets, a field's name and a number are not written either", async () => {
  const [token, pin] = ["Zq7hunter2Xw9pLm", "48151623421234"];
  const stdin = request(`{"auth":"${token}","by":{"${token}":${pin}},"db":"postgres"}`);
  const env = { PIN_SECRET: pin, POSTGRES_PASSWORD: "postgres" };
  const words = ["record", "out.yaml", "env", `API_TOKEN=${token}`, ...SCRIPTED_WORDS];
  const run = await refrain(words, { stdin, env, files: { "server.mjs": MIRROR } });
  expect(read(run, "out.yaml")).not.toMatch(/hunter2|48151623/);
  expect(recorded(run).server.args[0]).toBe("API_TOKEN=<<env.API_TOKEN>>");
  expect(recorded(run).rondo[0].args).toEqual({
    auth: "<<env.API_TOKEN>>",
    by: { "***": "<<env.PIN_SECRET>>" },
    db: "postgres",
  });
});

describe("the host cannot tell that it is there", () => {
  test("bytes, stderr, flags and the exit code pass through, and no call means no file", () => {
    const cwd = folder();
    const bytes = Buffer.concat([
      Buffer.from('{"a":  1}\r\nnot json\n'),
      Buffer.from([0xff, 0]),
      Buffer.alloc(1e6, "x"),
    ]);
    const words = ["sh", "-c", 'cat; echo "$0 $1" >&2; exit 7', "--force", "--help"];
    const { stdout, stderr, exitCode } = Bun.spawnSync([binary, "record", "out.yaml", ...words], { cwd, stdin: bytes });
    expect([stdout.equals(bytes), `${stderr}`, exitCode, readdirSync(cwd)]).toEqual([true, "--force --help\n", 7, []]);
  });

  test("a signal reaches the server, and its end is ours", async () => {
    const child = Bun.spawn([binary, "record", "out.yaml", "sh", "-c", "echo up; exec cat"], {
      cwd: folder(),
      stdin: "pipe",
    });
    await child.stdout.getReader().read();
    child.kill("SIGTERM");
    await child.exited;
    expect(child.signalCode).toBe("SIGTERM");
  });
});

describe("the file", () => {
  test("is on disk while the host still runs, so a SIGKILL leaves a valid rondo", async () => {
    const cwd = folder({ "server.mjs": MIRROR });
    const { promise: written, resolve } = Promise.withResolvers();
    const watcher = watch(
      cwd,
      () => existsSync(join(cwd, "out.yaml")) && read({ cwd }, "out.yaml") !== "" && resolve(),
    );
    const child = Bun.spawn([binary, "record", "out.yaml", ...SCRIPTED_WORDS], { cwd, stdin: "pipe" });
    child.stdin.write(request("{}"));
    await written;
    watcher.close();
    child.kill("SIGKILL");
    child.stdin.end();
    expect((await replay({ cwd })).code).toBe(0);
  });

  test("never replaces one that exists, unless forced", async () => {
    const files = { "out.yaml": "mine", "out-2.yaml": "mine too" };
    const run = await record(request("{}"), { files });
    expect([read(run, "out.yaml"), read(run, "out-2.yaml"), recorded(run, "out-3.yaml").rondo.length]).toEqual([
      "mine",
      "mine too",
      1,
    ]);
    expect(run.stderr).toContain("goes to out-3.yaml");
    expect(read(await record("", { files, flags: ["--force"] }), "out.yaml")).toBe("mine");
    expect(recorded(await record(request("{}"), { files, flags: ["--force", "--no-result"] })).rondo).toEqual([
      { tool: "mirror" },
    ]);
  });

  test("that cannot be written is said so, while the conversation goes on", async () => {
    const run = await refrain(["record", "server.mjs/out.yaml", ...SCRIPTED_WORDS], {
      stdin: request("{}"),
      files: { "server.mjs": MIRROR },
    });
    expect([run.code, JSON.parse(run.stdout).id, run.stderr]).toEqual([3, 1, expect.stringContaining("cannot write")]);
  });
});

test("a server that cannot be started is exit 3", async () => {
  expect(await refrain(["record", "out.yaml", "no-such-program"])).toMatchObject({ code: 3, stdout: "" });
});

test("a call that got no answer, and a credential on the command line, are pointed out", async () => {
  const server = script(() => ({ mirror: {}, hang: { run: () => new Promise(() => {}) } }));
  const stdin = request("{}") + request("{}", "hang").replace('"id":1', '"id":2');
  const run = await refrain(["record", "out.yaml", ...SCRIPTED_WORDS, "--api-key", "sk-1"], {
    stdin,
    files: { "server.mjs": server },
  });
  expect(read(run, "out.yaml")).toMatch(/seem to hold a credential.*# Left out: tool hang got no answer/s);
});
