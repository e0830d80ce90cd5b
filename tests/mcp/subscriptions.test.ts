import { expect, test } from "bun:test";
import { CACHED, event, mockServers, rpc, stream } from "./mock-http.ts";
import { MODERN } from "./puppet.ts";
import { playObject, statuses, warnings } from "./rows.ts";

const capabilities = { tools: {}, resources: { subscribe: true } };
const ENDED = "the server ended the subscription to a://b";

/** Acknowledges a subscription and ends it at once, with a response where it is `graceful`. */
const ending = (graceful) => (message) => {
  if (message?.method !== "subscriptions/listen") return undefined;
  const { id, params } = message;
  const _meta = { "io.modelcontextprotocol/subscriptionId": id };
  const agreed = {
    method: "notifications/subscriptions/acknowledged",
    params: { _meta, notifications: params.notifications },
  };
  const ends = graceful ? [{ id, result: { ...CACHED, _meta } }] : [];
  return stream([agreed, ...ends].map(rpc).map(event).join(""));
};

/** Holds the session's stream open until the first call, and refuses to open it again. */
function closingStream() {
  const [called, refused] = [Promise.withResolvers(), Promise.withResolvers()];
  let streams = 0;
  async function* events() {
    yield "retry: 10\n\n";
    await called.promise;
  }
  return async (message, request) => {
    if (request.method === "GET") return streams++ === 0 ? stream(events()) : refused.resolve();
    if (message?.method !== "tools/call") return undefined;
    called.resolve();
    await refused.promise;
  };
}

async function playOn(protocol, script) {
  await using servers = mockServers({ one: script });
  const rondo = [{ tool: "t" }, { tool: "t", expect: { rule: "size(notifications) == 0" } }];
  return await playObject({ server: { url: servers.url("one"), protocol }, before: [{ subscribe: "a://b" }], rondo });
}

test.each([
  ["answers its request", MODERN, ending(true)],
  ["drops its stream", MODERN, ending(false)],
  ["gives up the session's stream", "legacy", closingStream()],
])("a subscription whose server %s errors the step that reads notifications", async (_, protocol, respond) => {
  const run = await playOn(protocol, { capabilities, respond });
  expect(statuses(run)).toEqual(["passed", "errored"]);
  expect(run.cases[1].message).toContain(ENDED);
  expect(warnings(run).map(({ message }) => message)).toEqual([ENDED]);
});

test("the end of the subscription to lists is a warning", async () => {
  await using servers = mockServers({ one: { capabilities: { tools: { listChanged: true } }, respond: ending(true) } });
  const run = await playObject({ server: { url: servers.url("one"), protocol: MODERN }, rondo: [{ tool: "t" }] });
  expect(warnings(run).map(({ message }) => message)).toEqual([expect.stringContaining("changes of its lists")]);
});
