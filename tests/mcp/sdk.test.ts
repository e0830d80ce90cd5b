// What only the real SDKs give. A stand-in for either would fail here.
import { afterEach, describe, expect, mock, spyOn, test } from "bun:test";
import { Client as ModernClient } from "@modelcontextprotocol/client";
import { Protocol } from "@modelcontextprotocol/sdk/shared/protocol.js";
import { MODERN, message, OK, puppet, responseWith } from "./puppet.ts";

afterEach(() => mock.restore());

const cancellations = async (server) =>
  (await server.received()).filter(({ method }) => method === "notifications/cancelled").map(({ params }) => params);

describe.each([
  ["legacy", Protocol.prototype],
  [MODERN, ModernClient.prototype],
])("the SDK for %s", (era, prototype) => {
  /** Runs `around(send)` in place of each call of the SDK's `request`. */
  function intercept(around) {
    const { request } = prototype;
    spyOn(prototype, "request").mockImplementation(function (...args) {
      return around(() => request.apply(this, args));
    });
  }

  test("resolves to the result that the session gives", async () => {
    await using server = await puppet(era);
    intercept(async (send) => ({ ...(await send()), seenBy: "the SDK" }));
    const { result } = await server.write([responseWith("result", '{"resultType":"complete","content":[],"n":1}')]);
    expect(result).toMatchObject({ n: 1, seenBy: "the SDK" });
  });

  test("rejects with the error that the session gives", async () => {
    await using server = await puppet(era);
    intercept((send) => send().catch((error) => Promise.reject(Object.assign(error, { code: error.code + 1 }))));
    const response = await server.write([responseWith("error", '{"code":41,"message":"no"}')]);
    expect(response).toMatchObject({ kind: "error", code: 42 });
  });

  test("may send its requests late and out of order, and each keeps its own timeout", async () => {
    await using server = await puppet(era);
    const first = Promise.withResolvers();
    const turns = [first.promise, Promise.resolve()];
    intercept((send) => turns.shift().then(send).finally(first.resolve));
    const [answered, ignored] = await Promise.all([server.write([OK]), server.write([], { timeoutMs: 50 })]);
    expect(answered.kind).toBe("result");
    expect(ignored.problem.message).toBe("the server did not answer tools/call within 50ms");
  });

  test("times a request out, and tells the server why", async () => {
    await using server = await puppet(era);
    expect((await server.write([], { timeoutMs: 50 })).kind).toBe("fault");
    expect(await cancellations(server)).toMatchObject([{ reason: expect.stringContaining("Request timed out") }]);
  });

  test("cancels the request in flight on a signal, and none that has ended", async () => {
    await using server = await puppet(era);
    const stop = new AbortController();
    await server.write([OK], { signal: stop.signal });
    const waiting = server.write([], { signal: stop.signal });
    const { id } = (await server.received()).at(-2);
    stop.abort();
    expect((await waiting).problem.message).toBe("the call was cancelled");
    expect(await cancellations(server)).toMatchObject([{ requestId: id }]);
  });

  test("passes on that the tools changed", async () => {
    await using server = await puppet(era);
    await server.write([OK, message({ method: "notifications/tools/list_changed", params: null, extra: 1 })]);
    await server.received();
    expect(server.session.toolsChanged).toBe(true);
  });
});

describe("the 1.x SDK", () => {
  const responsesTo = async (server) => (await server.received()).filter(({ method }) => method === undefined);

  test("refuses a request that has no handler", async () => {
    await using server = await puppet("legacy");
    await server.write([message({ id: "r", method: "roots/list" }), OK]);
    expect(await responsesTo(server)).toMatchObject([{ id: "r", error: { code: -32601 } }]);
  });

  test("refuses a method that the protocol lacks", async () => {
    await using server = await puppet("legacy");
    await server.write([message({ id: "r", method: "no/such" }), OK]);
    expect(await responsesTo(server)).toMatchObject([
      { id: "r", error: { code: -32601, message: "Method not found" } },
    ]);
  });

  test("responds to a ping, unless the server has cancelled it", async () => {
    await using server = await puppet("legacy");
    const cancel = message({ method: "notifications/cancelled", params: { requestId: "a" } });
    await server.write([message({ id: "a", method: "ping" }), cancel, message({ id: "b", method: "ping" }), OK]);
    await server.received();
    expect(await responsesTo(server)).toEqual([{ jsonrpc: "2.0", id: "b", result: {} }]);
  });

  test("does not get to cancel initialize", async () => {
    const sent = [];
    const trace = (_direction, text) => sent.push(JSON.parse(text).method);
    await expect(puppet("legacy", ["--mute"], { timeoutMs: 500, trace })).rejects.toThrow("did not answer initialize");
    expect(sent).not.toContain("notifications/cancelled");
  });
});

describe("the 2.x SDK", () => {
  test("names the version and the client in every request", async () => {
    await using server = await puppet(MODERN);
    expect((await server.received()).at(-1).params._meta).toMatchObject({
      "io.modelcontextprotocol/protocolVersion": MODERN,
      "io.modelcontextprotocol/clientInfo": { name: "refrain" },
    });
  });

  test("sends a method of the other era, under its own name", async () => {
    await using server = await puppet(MODERN);
    await server.session.request({ method: "logging/setLevel", params: { level: "info" } }, { timeoutMs: 50 });
    expect((await server.received()).map(({ method }) => method)).toContain("logging/setLevel");
  });

  test("repeats discovery when the server names a version that both speak", async () => {
    const refusal = { code: -32022, message: "try again", data: { supported: [MODERN] } };
    await using server = await puppet(MODERN, ["--refuse-first", JSON.stringify(refusal)]);
    expect((await server.received()).filter(({ method }) => method === "server/discover")).toHaveLength(2);
  });

  test.each([
    ['{"content":[{"type":"image","data":"not base64!","mimeType":"image/png"}]}'],
    ['{"resultType":"postponed"}'],
    ['{"resultType":7}'],
    ['{"resultType":"input_required","inputRequests":{}}'],
    ['{"resultType":"complete","structuredContent":{}}'],
  ])("refuses the result %s, which is quoted", async (result) => {
    await using server = await puppet(MODERN);
    const { problem } = await server.write([responseWith("result", result)]);
    expect(problem.message).toEndWith(`it does not fit protocol ${MODERN}`);
    expect(problem.facts[0]).toEqual(["received", result]);
  });
});
