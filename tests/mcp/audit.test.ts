import { beforeAll, describe, expect, test } from "bun:test";
import { play } from "../support/reports.ts";
import { everything, faulty, filesystem, memory } from "../support/servers.ts";
import { mockServers, OK_RESULT, rpc, tool } from "./mock-http.ts";
import { MODERN } from "./puppet.ts";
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

// Each is a server's script, the one warning that it earns, and the step that meets it.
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
    "a session": [{ headers: { "mcp-session-id": "s" } }, /has no sessions.*Mcp-Session-Id at server\/discover/],
  },
};

const CLEAN = {
  "2025-03-26": { audio: [AUDIO] },
  "2025-06-18": { resource_link: [LINK] },
  [LEGACY]: { "declared logs": [{ ...LOGGING, ...sending(LOG) }], "a kept format": [dated("2026-01-01T10:00:00Z")] },
  [MODERN]: {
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
  [MODERN]: REFUSED_CONTENT,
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
    const cases = casesOf(name);
    expect(cases.slice(2).map(({ message }) => message)).toEqual([expect.stringMatching(warning)]);
    expect(cases.map(({ status }) => status)).toEqual(["passed", "passed", "failed"]);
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
