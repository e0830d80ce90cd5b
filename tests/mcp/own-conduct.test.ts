// What the protocol requires of Refrain itself.
import { expect, test } from "bun:test";
import { why } from "../support/rondos.ts";
import { CACHED, event, mockServers, OK_RESULT, rpc, stream, tool } from "./mock-http.ts";
import { MODERN } from "./puppet.ts";
import { fact, playObject, statuses, warnings } from "./rows.ts";

const CALL = { tool: "t", expect: { equals: "ok" } };
const LOGGING = { tools: {}, logging: {} };
const log = (data) => rpc({ method: "notifications/message", params: { level: "info", data } });
const isCall = (message) => message?.method === "tools/call";

/** Plays the steps against a scripted server. `seen` has the HTTP requests that it got, and `sent` their messages. */
async function playAgainst(script, protocol, rondo = [CALL]) {
  await using servers = mockServers({ only: script });
  const run = await playObject({ server: { url: servers.url("only"), protocol }, rondo }, ["--timeout", "20s"]);
  const seen = servers.seen.only;
  return { ...run, seen, sent: seen.flatMap(({ message }) => message ?? []) };
}

test.each([
  ["2025-03-26", ""],
  ["2025-06-18", "the server sent a JSON-RPC batch, which only protocol 2025-03-26 allows"],
])("a batch under %s", async (protocol, failure) => {
  const respond = (message) =>
    isCall(message) && Response.json([log("in the batch"), rpc({ id: message.id, result: OK_RESULT })]);
  const step = { tool: "t", expect: { equals: "ok", notifications: { params: { data: "in the batch" } } } };
  const run = await playAgainst({ capabilities: LOGGING, respond }, protocol, [step]);
  expect(run.cases.map(why)).toEqual([failure]);
});

test("elicitation by URL is refused with -32602, though forms were declared", async () => {
  const params = { mode: "url", url: "http://127.0.0.1/", elicitationId: "e", message: "Sign in" };
  const reply = Promise.withResolvers();
  async function* askThenAnswer(id) {
    yield event(rpc({ id: "url", method: "elicitation/create", params }));
    await reply.promise;
    yield event(rpc({ id, result: OK_RESULT }));
  }
  const respond = (message) =>
    isCall(message) ? stream(askThenAnswer(message.id)) : message?.id === "url" && reply.resolve();
  const run = await playAgainst({ respond }, "legacy", [{ ...CALL, answers: [] }]);
  expect(run.sent[0].params.capabilities).toEqual({ elicitation: { form: {} } });
  expect(run.sent.find(({ id }) => id === "url").error.code).toBe(-32602);
});

test("under 2026-07-28 there is no GET, Last-Event-ID, session header or DELETE", async () => {
  const respond = (message) => message?.params?.arguments?.cut && stream("id: 1\nretry: 1\ndata:\n\n");
  const run = await playAgainst({ headers: { "mcp-session-id": "s" }, respond }, MODERN, [
    { tool: "t", args: { cut: true } },
    CALL,
  ]);
  expect(statuses(run)).toEqual(["errored", "passed"]);
  expect(run.seen.filter(({ verb }) => verb !== "POST")).toEqual([]);
  expect(run.seen.filter(({ headers }) => headers["mcp-session-id"] || headers["last-event-id"])).toEqual([]);
});

test("a server of 2026-07-28 that needs a session is told so", async () => {
  const respond = (message) => isCall(message) && new Response("Bad Request: Missing session ID", { status: 400 });
  const run = await playAgainst({ respond }, MODERN);
  expect(warnings(run).map(({ message }) => message)).toEqual([expect.stringMatching(/no sessions.* at tools\/call/)]);
});

test("x-mcp-header on a number excludes the tool, and on an integer does not", async () => {
  const marked = (type) =>
    tool({ name: type, inputSchema: { type: "object", properties: { n: { type, "x-mcp-header": "N" } } } });
  const results = { "tools/list": { tools: [marked("number"), marked("integer")] } };
  const run = await playAgainst({ results }, MODERN, [{ tool: "number" }, { tool: "integer", args: { n: 7 } }]);
  expect(run.cases.map(why)).toEqual(['the server lists no tool named "number"', ""]);
  expect(warnings(run).map((warning) => fact(warning, "tool"))).toEqual(["number"]);
  expect(run.seen.at(-1).headers["mcp-param-n"]).toBe("7");
});

test("a GET stream that the server closes is opened again, from its last id", async () => {
  const called = Promise.withResolvers();
  async function respond(message, { method, headers }) {
    if (isCall(message)) called.resolve();
    if (method !== "GET") return undefined;
    if (headers.get("last-event-id") !== "first") return stream("id: first\nretry: 1\n\n");
    await called.promise;
    return stream(`id: second\nretry: 60000\n${event(log("again"))}`);
  }
  const step = { tool: "t", expect: { notifications: { params: { data: "again" } } } };
  expect(statuses(await playAgainst({ capabilities: LOGGING, respond }, "legacy", [step]))).toEqual(["passed"]);
});

test("an event with an id and no data counts for resuming a response", async () => {
  const call = {};
  function respond(message, { headers }) {
    if (headers.get("last-event-id") === "7") return stream(event(rpc({ id: call.id, result: OK_RESULT })));
    if (!isCall(message)) return undefined;
    call.id = message.id;
    return stream("retry: 1\nid: 7\n\n");
  }
  expect(statuses(await playAgainst({ respond }, "legacy"))).toEqual(["passed"]);
});

const AS_TASK = { "tools/list": { tools: [tool({ execution: { taskSupport: "required" } })] } };

test("a tool is not called as a task where the capability is not declared", async () => {
  const run = await playAgainst({ results: AS_TASK }, "legacy");
  expect(run.sent.find(isCall).params).toEqual({ name: "t", arguments: {} });
});

test("a task of 2025-11-25 that times out ends by tasks/cancel alone, with no warning", async () => {
  const now = new Date().toISOString();
  const task = { taskId: "slow", status: "working", ttl: null, createdAt: now, lastUpdatedAt: now };
  const waiting = {};
  function respond(message) {
    if (message?.method === "tasks/result") {
      waiting.id = message.id;
      return stream(new ReadableStream());
    }
    if (message?.method !== "tasks/cancel") return undefined;
    const ended = rpc({ id: waiting.id, error: { code: -32603, message: "cancelled" } });
    return stream(event(ended) + event(rpc({ id: message.id, result: { ...task, status: "cancelled" } })));
  }
  const capabilities = { tools: {}, tasks: { cancel: {}, requests: { tools: { call: {} } } } };
  const results = { ...AS_TASK, "tools/call": { content: undefined, task } };
  const run = await playAgainst({ capabilities, results, respond }, "legacy", [{ tool: "t", timeout: "500ms" }]);
  expect(run.sent.slice(-3).map(({ method }) => method)).toEqual(["tools/call", "tasks/result", "tasks/cancel"]);
  expect(warnings(run)).toEqual([]);
});

test.each([
  ["legacy", {}],
  [MODERN, CACHED],
])("request reads a list to its last page under %s", async (protocol, era) => {
  const pages = { first: { prompts: [{ name: "a" }], nextCursor: "more" }, more: { prompts: [{ name: "b" }] } };
  const respond = (message) =>
    message?.method === "prompts/list" &&
    Response.json(rpc({ id: message.id, result: { ...era, ...pages[message.params?.cursor ?? "first"] } }));
  const step = { request: "prompts/list", expect: { json: { prompts: [{ name: "a" }, { name: "b" }] } } };
  expect(statuses(await playAgainst({ respond }, protocol, [step]))).toEqual(["passed"]);
});

test("structuredContent: null errors its step before 2026-07-28, since the SDK refuses it", async () => {
  const run = await playAgainst({ results: { "tools/call": { structuredContent: null } } }, "legacy", [
    { tool: "t", expect: { rule: "output == 'ok'" } },
  ]);
  expect(statuses(run)).toEqual(["errored"]);
});

test("under --safe, request sends no unknown method and calls no unknown tool", async () => {
  await using servers = mockServers({ only: {} });
  const data = [{ method: "tools/call" }, { method: "shop/erase" }, { method: "ping" }];
  const run = await playObject({ server: { url: servers.url("only") }, data, rondo: [{ request: "<<method>>" }] }, [
    "--safe",
  ]);
  expect(run.cases.map(why)).toEqual([
    "--safe refuses tools/call, which is not known to be read-only",
    "--safe refuses shop/erase, which is not known to be read-only",
    "",
  ]);
  expect(servers.seen.only.filter(({ message }) => ["tools/call", "shop/erase"].includes(message?.method))).toEqual([]);
});
