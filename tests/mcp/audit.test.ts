import { beforeAll, describe, expect, test } from "bun:test";
import { play } from "../support/reports.ts";
import { everything, faulty, filesystem, memory } from "../support/servers.ts";
import { CACHED, event, mockServers, OK_RESULT, rpc, stream, tool } from "./mock-http.ts";
import { ERAS, MODERN, message, puppet, responseWith } from "./puppet.ts";
import { fact, playObject, problemOf, statuses, warnings } from "./rows.ts";

const LEGACY = "2025-11-25";
const CALL = { tool: "t" };
const WATCHED = { tool: "t", expect: { rule: "size(notifications) >= 0" } };
const PROMPT = { prompt: "p" };

const calling = (result) => ({ results: { "tools/call": result } });
const block = (fields) => calling({ content: [fields] });
const listing = (fields) => ({ results: { "tools/list": { tools: [tool(fields)] } } });
const sending = (...messages) => ({ before: () => messages });
const prompting = (role, capabilities = { tools: {}, prompts: {} }) => ({
  capabilities,
  results: { "prompts/get": { messages: [{ role, content: OK_RESULT.content[0] }] } },
});
const progressing = (...values) => ({
  before: ({ _meta: { progressToken } }) =>
    values.map((progress) => ({ method: "notifications/progress", params: { progressToken, progress } })),
});
const dated = (at) => ({
  results: {
    ...listing({ outputSchema: { type: "object", properties: { at: { type: "string", format: "date-time" } } } })
      .results,
    "tools/call": { structuredContent: { at } },
  },
});
const LOG = { method: "notifications/message", params: { level: "info", data: "hi" } };
const LOGGING = { capabilities: { tools: {}, logging: {} } };
const AUDIO = block({ type: "audio", data: "AA==", mimeType: "audio/wav" });
const LINK = block({ type: "resource_link", uri: "a://b", name: "b" });

const answering = (method, bodyFor) => ({
  respond: (sent) => sent?.method === method && Response.json(rpc({ id: sent.id, ...bodyFor(sent.params) })),
});
const refusing = (method, code) => answering(method, () => ({ error: { code, message: "no" } }));
const refusedWith = (code, warning) => [
  refusing("tools/call", code),
  warning,
  { ...CALL, expect: { error_code: code } },
];
const paged = (first, last) =>
  answering("tools/list", ({ cursor } = {}) => ({
    result: cursor
      ? { ...CACHED, cacheScope: last, tools: [tool()] }
      : { ...CACHED, cacheScope: first, tools: [], nextCursor: "2" },
  }));
const askingOnce = (method, result) =>
  answering(method, ({ requestState }) => ({
    result: requestState ? { ...CACHED, ...result } : { resultType: "input_required", requestState: "s" },
  }));

const TIME = "2026-01-01T10:00:00Z";
const TASK = { taskId: "a", status: "working", createdAt: TIME, lastUpdatedAt: TIME };
const TASKS = { "io.modelcontextprotocol/tasks": {} };
const modernTask = (created, polled, extensions = TASKS) => ({
  capabilities: { tools: {}, extensions },
  results: {
    "tools/call": { resultType: "task", ...TASK, ttlMs: null, ...created },
    "tasks/get": { ...TASK, status: "completed", result: OK_RESULT, ...polled },
  },
});
const legacyTask = (taskId) => ({
  capabilities: { tools: {}, tasks: { requests: { tools: { call: {} } } } },
  results: {
    ...listing({ execution: { taskSupport: "required" } }).results,
    "tools/call": { task: { ...TASK, ttl: null } },
    "tasks/result": { _meta: taskId && { "io.modelcontextprotocol/related-task": { taskId } } },
  },
});

const SUBSCRIPTION = "io.modelcontextprotocol/subscriptionId";
const on = (id, method, params) => ({ method, params: { ...params, _meta: { [SUBSCRIPTION]: id } } });
const acknowledged = (id) =>
  on(id, "notifications/subscriptions/acknowledged", { notifications: { toolsListChanged: true } });
const changed = (id, list = "tools") => on(id, `notifications/${list}/list_changed`);
/** A server whose subscription stays open after these messages. */
const listening = (messagesFor) => ({
  capabilities: { tools: { listChanged: true }, prompts: { listChanged: true } },
  respond(sent) {
    if (sent?.method !== "subscriptions/listen") return undefined;
    const text = messagesFor(sent.id).map(rpc).map(event).join("");
    return stream(new ReadableStream({ start: (controller) => controller.enqueue(text) }));
  },
});
const afterAcknowledging = (messageFor) => listening((id) => [acknowledged(id), messageFor(id)]);

// Each is a server's script, the warning that it earns, and the step that meets it.
const IN_BOTH_ERAS = {
  "an invalid inputSchema": [
    listing({ inputSchema: { type: "object", properties: { a: { type: "text" } } } }),
    /result of tools\/list .*the inputSchema of t is not valid JSON Schema: .*type/,
  ],
  "a $ref to nothing": [
    listing({ inputSchema: { type: "object", properties: { a: { $ref: "#/$defs/gone" } } } }),
    /the inputSchema of t is not valid JSON Schema: .*gone/,
  ],
  "an inputSchema that is no object's": [
    listing({ inputSchema: { type: "array" } }),
    /in t, tools\[0\].inputSchema.type must be "object"/,
  ],
  "a broken format": [dated("2026-01-01T10:00:00"), /result of tools\/call t .*breaks a format.*at.*date-time/],
  "tools that are not declared": [{ capabilities: {} }, /tools\/list .*needs capabilities.tools/],
  "prompts that are not declared": [
    prompting("user", { tools: {} }),
    /prompts\/get p .*needs capabilities.prompts/,
    PROMPT,
  ],
  "a change that is not declared": [
    sending({ method: "notifications/tools/list_changed" }),
    /needs capabilities.tools.listChanged/,
  ],
  "progress that stands still": [
    progressing(1, 2, 2),
    /params.progress must rise, but went from 2 to 2 in tools\/call t/,
    WATCHED,
  ],
  "progress that is text": [progressing("half"), /notifications\/progress .*params.progress must be a number/, WATCHED],
  "progress that nobody asked for": [
    sending({ method: "notifications/progress", params: { progressToken: 7, progress: 1 } }),
    /params.progressToken is 7, which no request gave/,
  ],
  "progress after the answer": [
    {
      respond(sent) {
        if (sent?.method !== "tools/call") return undefined;
        const answer = { id: sent.id, result: { ...OK_RESULT, resultType: "complete" } };
        return stream([answer, ...progressing(1).before(sent.params)].map(rpc).map(event).join(""));
      },
    },
    /progress must stop at the end, but came after the answer to tools\/call t/,
    WATCHED,
  ],
  "a field beside the result": [
    {
      respond: (message) =>
        message?.method === "tools/call" &&
        Response.json(rpc({ id: message.id, ms: 1, result: { ...OK_RESULT, resultType: "complete" } })),
    },
    /response to tools\/call t .*must not have the field "ms"/,
  ],
};

/** These error their step. */
const REFUSED_CONTENT = {
  "a _meta that is no object": [calling({ _meta: "x" }), /_meta must be an object/],
  "a resource_link without a name": [block({ type: "resource_link", uri: "a://b" }), /content\[0\].name is missing$/],
  "invalid base64": [
    block({ type: "image", data: "not base64!", mimeType: "image/png" }),
    /content\[0\].data .*Base64/i,
  ],
  "a block of type json": [block({ type: "json", json: {} }), /content\[0\].type must be "text", .*not "json"/],
  "a prompt with the role system": [
    prompting("system"),
    /messages\[0\].role must be "user" or "assistant", not "system"/,
    PROMPT,
  ],
};

const FLAWED = {
  "2024-11-05": { audio: [AUDIO, /content\[0\].type is "audio", which exists only from 2025-03-26 on/] },
  "2025-03-26": { resource_link: [LINK, /"resource_link", which exists only from 2025-06-18 on/] },
  [LEGACY]: {
    ...IN_BOTH_ERAS,
    "no serverInfo": [
      { results: { initialize: { serverInfo: undefined } } },
      /result of initialize .*serverInfo is missing/,
    ],
    "logs that are not declared": [sending(LOG), /notifications\/message .*needs capabilities.logging/],
    "a log of no known level": [
      { ...LOGGING, ...sending({ ...LOG, params: { level: "loud", data: 1 } }) },
      /params.level must be/,
    ],
    "a task that is not declared": [
      listing({ execution: { taskSupport: "required" } }),
      /needs capabilities.tasks.requests.tools.call/,
    ],
    "a task's result that names no task": [legacyTask(), /tasks\/result .*related-task"\].taskId is missing/],
    "a task's result that names another": [legacyTask("b"), /taskId must be "a", not "b"/],
    "a poll without a ttl": [
      { results: { "tasks/get": TASK } },
      /tasks\/get .*ttl is missing/,
      { request: "tasks/get", params: { taskId: "a" } },
    ],
    "200 for a notification": [
      { respond: (sent) => sent?.method === "notifications/initialized" && Response.json({}) },
      /HTTP response to notifications\/initialized .*must be 202, not 200/,
    ],
    "a session id with a space": [{ headers: { "mcp-session-id": "a b" } }, /Mcp-Session-Id .*only visible ASCII/],
    "roots that were not offered": [
      sending({ id: "r", method: "roots/list" }),
      /client capability roots was not declared/,
    ],
  },
  [MODERN]: {
    ...IN_BOTH_ERAS,
    "no resultType": [calling({ resultType: undefined }), /tools\/call t .*resultType is missing/],
    "no caching hints": [
      { results: { "tools/list": { ttlMs: undefined, cacheScope: undefined } } },
      /tools\/list .*ttlMs is missing and cacheScope is missing/,
    ],
    "a negative ttlMs": [
      { results: { "tools/list": { ttlMs: -1 } } },
      /ttlMs must be a whole number from 0 up, not -1/,
    ],
    "a log that nobody asked for": [{ ...LOGGING, ...sending(LOG) }, /may log only for a request that has/],
    "a declared list that is refused": [
      { capabilities: { tools: {}, prompts: {} }, ...refusing("prompts/list", -32601) },
      /response to prompts\/list .*declares capabilities.prompts, so it must serve/,
      { request: "prompts/list", expect: { error_code: -32601 } },
    ],
    "declared tools that are not listed": [
      refusing("tools/list", -32601),
      /response to tools\/list .*declares capabilities.tools/,
      { request: "server/discover" },
    ],
    "the error -32002": refusedWith(-32002, /error.code is -32002, which only earlier revisions may use/),
    "the error -32042": refusedWith(-32042, /error.code is -32042, which only earlier revisions may use/),
    "the error -32023": refusedWith(-32023, /error.code is -32023, which the protocol reserves/),
    "the error -32099": refusedWith(-32099, /error.code is -32099, which the protocol reserves/),
    "a task that fails with a reserved code": [
      modernTask({}, { status: "failed", error: { code: -32050, message: "no" } }),
      /tasks\/get .*error.code is -32050/,
      { ...CALL, expect: { error_code: -32050 } },
    ],
    "a task without its fields": [
      modernTask({ createdAt: "today", ttlMs: undefined }),
      /tools\/call t .*createdAt must be an ISO 8601 time, not "today" and ttlMs is missing/,
    ],
    "a poll without its fields": [
      modernTask({}, { lastUpdatedAt: undefined }),
      /tasks\/get .*lastUpdatedAt is missing/,
    ],
    "a cacheScope that changes": [paged("public", "private"), /cacheScope .* went from "public" to "private"/],
    "input_required for a completion": [
      {
        capabilities: { tools: {}, completions: {} },
        ...askingOnce("completion/complete", { completion: { values: [] } }),
      },
      /completion\/complete .*resultType must be "complete", not "input_required"/,
      { request: "completion/complete" },
    ],
    "a change without its subscriptionId": [
      afterAcknowledging(() => ({ method: "notifications/tools/list_changed" })),
      /subscriptionId"\] is missing/,
    ],
    "a change on no subscription": [afterAcknowledging(() => changed(0)), /is 0, which is no open subscription/],
    "a change that was not asked for": [
      afterAcknowledging((id) => changed(id, "prompts")),
      /did not ask for promptsListChanged/,
    ],
    "a change before the acknowledgement": [
      listening((id) => [changed(id), acknowledged(id)]),
      /before its subscription/,
    ],
    "progress on a subscription": [
      afterAcknowledging((id) => on(id, "notifications/progress", { progressToken: "own", progress: 1 })),
      [/must not come on a subscription/, /which no request gave/],
    ],
    "a cancellation of no subscription": [
      sending({ method: "notifications/cancelled", params: { requestId: 99 } }),
      /may cancel only an open subscriptions\/listen, and params.requestId is 99/,
    ],
    "an extension without a prefix": [
      { capabilities: { tools: {}, extensions: { ui: {} } } },
      /extension's name .*"ui"/,
    ],
    "a session": [{ headers: { "mcp-session-id": "s" } }, /has no sessions.*Mcp-Session-Id at server\/discover/],
  },
};

const CLEAN = {
  "2025-03-26": { audio: [AUDIO] },
  "2025-06-18": { resource_link: [LINK] },
  [LEGACY]: {
    "declared logs": [{ ...LOGGING, ...sending(LOG) }],
    "a kept format": [dated(TIME)],
    "a task": [legacyTask("a")],
    "the error -32002": refusedWith(-32002),
    "a session id": [{ headers: { "mcp-session-id": "!a~" } }],
  },
  [MODERN]: {
    "a task": [modernTask()],
    "an error of the server's own": refusedWith(-32019),
    "an error of the protocol": refusedWith(-32021),
    "a list that is neither declared nor served": [
      refusing("prompts/list", -32601),
      undefined,
      { request: "prompts/list", expect: { error_code: -32601 } },
    ],
    "one cacheScope on all pages": [paged("public", "public")],
    "input_required for a call": [askingOnce("tools/call", OK_RESULT)],
    "a change that was asked for": [afterAcknowledging(changed)],
    "rising progress": [progressing(0, 0.5, 1), undefined, WATCHED],
    "a list as structuredContent": [calling({ structuredContent: [1] })],
  },
};

const flattened = (group, tables) =>
  Object.entries(tables).flatMap(([revision, table]) =>
    Object.entries(table).map(([name, [script, warning, step = CALL]]) => ({
      name: `${group} ${revision}: ${name}`,
      revision,
      script,
      warning,
      step,
    })),
  );
const flawed = flattened("warns in", FLAWED);
const clean = flattened("is silent in", CLEAN);
const refused = flattened("errors in", {
  "2024-11-05": { "invalid base64": REFUSED_CONTENT["invalid base64"] },
  "2025-06-18": REFUSED_CONTENT,
  [LEGACY]: {
    ...REFUSED_CONTENT,
    "structuredContent that is a list": [calling({ structuredContent: [1] }), /structuredContent must be an object/],
  },
  [MODERN]: {
    ...REFUSED_CONTENT,
    "a task that was not offered": [modernTask({}, {}, {}), /did not offer io.modelcontextprotocol\/tasks/],
  },
});

describe("the audit", () => {
  const run = {};
  const casesOf = (name) => run.cases.filter(({ suite }) => suite === name);

  // Under --strict each warning is a case of its rondo, so one run tells them all apart.
  beforeAll(async () => {
    const all = [...flawed, ...clean, ...refused];
    await using servers = mockServers(Object.fromEntries(all.map(({ name, script }) => [name, script])));
    const rondoOf = ({ name, revision, step }) => ({
      name,
      server: { url: servers.url(name), protocol: revision },
      rondo: [step, step],
    });
    const files = Object.fromEntries(all.map((each, index) => [`${index}.rondo.yaml`, JSON.stringify(rondoOf(each))]));
    Object.assign(run, await play([".", "--strict"], { files }));
  });

  test.each(flawed)("$name", ({ name, warning }) => {
    const wanted = [warning].flat();
    const cases = casesOf(name);
    expect(cases.slice(2).map(({ message }) => message)).toEqual(wanted.map((each) => expect.stringMatching(each)));
    expect(cases.map(({ status }) => status)).toEqual(["passed", "passed", ...wanted.map(() => "failed")]);
  });

  test.each(clean)("$name", ({ name }) => {
    expect(casesOf(name).map(({ status, message }) => message ?? status)).toEqual(["passed", "passed"]);
  });

  test.each(refused)("$name", ({ name, warning }) => {
    const cases = casesOf(name);
    expect(cases.map(({ status }) => status)).toEqual(["errored", "errored"]);
    expect(fact(problemOf(cases[0]), "why")).toMatch(warning);
  });
});

test.each(ERAS)("progress after the answer is a warning over stdio too, in %s", async (era) => {
  await using server = await puppet(era, ["--hello", '{"serverInfo":{"name":"s","version":"1"}}']);
  const progress = message({ method: "notifications/progress", params: { progressToken: "refrain-1", progress: 1 } });
  await server.write([responseWith("result", '{"resultType":"complete","content":[]}'), progress], {
    hasAllNotifications: (all) => all.length > 0,
  });
  await server.session.close();
  expect(server.warnings.map(({ message }) => message)).toEqual([expect.stringContaining("progress must stop")]);
});

test("progress that the answer may have overtaken on another stream is not called late", async () => {
  const own = [];
  function respond(sent, { method }) {
    if (method === "GET")
      return stream(new ReadableStream({ start: (controller) => own.push(controller) && controller.enqueue(":\n\n") }));
    // The second call proves that the first one's answer has come.
    if (sent?.params?.arguments?.second)
      for (const each of [...progressing(1).before({ _meta: { progressToken: "refrain-1" } }), LOG])
        own[0].enqueue(event(rpc(each)));
    return undefined;
  }
  await using servers = mockServers({ s: { ...LOGGING, respond } });
  const second = { ...CALL, args: { second: true }, expect: { notifications: { method: LOG.method } } };
  const run = await playObject({ server: { url: servers.url("s") }, rondo: [WATCHED, second] });
  expect([statuses(run), warnings(run)]).toEqual([["passed", "passed"], []]);
});

test("a log on stdout is a warning", async () => {
  const run = await playObject({ server: faulty("--banner"), rondo: [{ request: "tools/list" }] });
  expect(warnings(run).map(({ message }) => message)).toEqual([expect.stringContaining("wrote a line to stdout")]);
});

test.each(["2025-06-18", LEGACY])("the reference servers raise no false alarm in %s", async (protocol) => {
  const servers = {
    everything: { ...everything, protocol },
    files: { ...filesystem("<<workspace>>"), protocol },
    memory: { ...memory, protocol, env: { MEMORY_FILE_PATH: "<<workspace>>/graph.jsonl" } },
  };
  const rondo = [
    ...["prompts/list", "resources/list", "resources/templates/list", "ping"].map((request) => ({ request })),
    { tool: "get-tiny-image" },
    { tool: "get-resource-links" },
    { tool: "get-resource-reference", args: { resourceType: "Blob" } },
    { tool: "get-annotated-message", args: { messageType: "error", includeImage: true } },
    { tool: "get-structured-content", args: { location: "Chicago" } },
    { tool: "trigger-elicitation-request", answers: [{ action: "decline" }] },
    { prompt: "resource-prompt", args: { resourceType: "Text", resourceId: 1 } },
    { resource: "demo://resource/dynamic/blob/1" },
    { server: "files", tool: "read_media_file", args: { path: "<<workspace>>/a.png" } },
    { server: "files", tool: "directory_tree", args: { path: "<<workspace>>" } },
    {
      server: "memory",
      tool: "create_entities",
      args: { entities: [{ name: "a", entityType: "b", observations: [] }] },
    },
  ];
  const run = await playObject({ servers, workspace: { files: { "a.png": "png" } }, rondo });
  expect(warnings(run)).toEqual([]);
  expect(statuses(run)).toEqual(rondo.map(() => "passed"));
});
