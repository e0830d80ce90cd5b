// What the SDKs would refuse, drop or rewrite if left to themselves, and a session must give as it was sent.
import { describe, expect, test } from "bun:test";
import { parseJson } from "../../src/base/json.ts";
import { ERAS, MODERN, message, OK, puppet, responseWith } from "./puppet.ts";

describe.each(ERAS)("under %s", (era) => {
  test.each([
    ['{"resultType":"complete","content":[],"_meta":{"n":9007199254740993}}'],
    ['{"content":[{"type":"text","text":"","annotations":{"priority":1.0},"unknown":true}]}'],
  ])("the result %s is unchanged", async (result) => {
    await using server = await puppet(era);
    const response = await server.write([responseWith("result", result)]);
    expect(response).toStrictEqual({ kind: "result", result: parseJson(result) });
    expect(JSON.stringify(response.result)).toBe(result);
  });

  test("a result whose _meta the SDK would drop is a fault at once, which quotes it", async () => {
    await using server = await puppet(era);
    const result = '{"content":[],"_meta":null}';
    expect((await server.write([responseWith("result", result)])).problem.facts).toEqual([
      ["received", result],
      ["why", "_meta must be an object, not null"],
    ]);
  });

  test.each([
    ['{"code":-32002,"message":"gone","data":{"uri":"a://b","n":9007199254740993}}'],
    ['{"code":-32042,"message":"MCP error -32042: sign in","data":{"elicitations":[],"more":1}}'],
    ['{"code":-32001,"message":"Request timed out","data":{"timeout":5}}'],
    ['{"code":-32603,"message":"not a fault","data":{"fault":{"kind":"fault"}}}'],
    ['{"code":-32000,"message":"Connection closed"}'],
  ])("the error %s is unchanged", async (error) => {
    await using server = await puppet(era);
    expect(JSON.stringify(await server.write([responseWith("error", error)]))).toBe(
      `{"kind":"error",${error.slice(1)}`,
    );
  });

  test("a response may have a field too many", async () => {
    await using server = await puppet(era);
    expect((await server.write([OK.replace("{", '{"took":3,')])).kind).toBe("result");
  });

  test("a server needs no serverInfo", async () => {
    await using server = await puppet(era);
    expect(server.session.info).toMatchObject({ era, name: undefined, capabilities: { tools: {} } });
  });

  test("a server's name needs no version", async () => {
    const info = { name: "puppet" };
    const hello = era === MODERN ? { _meta: { "io.modelcontextprotocol/serverInfo": info } } : { serverInfo: info };
    await using server = await puppet(era, ["--hello", JSON.stringify({ ...hello, instructions: "pull" })]);
    expect(server.session.info).toMatchObject({ name: "puppet", instructions: "pull" });
  });

  test("a signal ends a handshake", async () => {
    const stop = new AbortController();
    const trace = () => setImmediate(() => stop.abort());
    await expect(puppet(era, ["--mute"], { signal: stop.signal, trace })).rejects.toThrow("the call was cancelled");
  });

  test("a handshake times out", async () => {
    await expect(puppet(era, ["--mute"], { timeoutMs: 300 })).rejects.toThrow(/did not answer \S+ within 300ms/);
  });

  test.each([
    ["a timeout earns a warning", () => ({ timeoutMs: 50 }), 1],
    ["a signal earns none", () => ({ signal: AbortSignal.timeout(50) }), 0],
  ])("a response that comes after %s", async (_name, limits, count) => {
    await using server = await puppet(era);
    await server.write([], limits());
    const { id } = (await server.received()).find(({ params }) => params?.name === "write");
    await server.write([OK.replace("$ID", id), OK]);
    expect(server.warnings.filter(({ message }) => message.includes("given up"))).toHaveLength(count);
  });
});

test("a legacy question gets its answer as written, though it was not invited and its form is nested", async () => {
  await using server = await puppet("legacy");
  const requestedSchema = { type: "object", properties: { at: { type: "object", pattern: "x" } } };
  const answer = '{"action":"accept","content":{"at":{"n":9007199254740993}}}';
  const forms = [];
  const answers = [{ kind: "elicitation", resultFor: ({ form }) => forms.push(form) && parseJson(answer) }];
  await server.write([message({ id: "q", method: "elicitation/create", params: { requestedSchema } }), OK], {
    answers,
  });
  await server.received();
  expect(forms).toEqual([requestedSchema]);
  expect(await server.receivedLines()).toContainEqual(expect.stringContaining(answer));
});

test(`a request from a server earns a warning under ${MODERN}`, async () => {
  await using server = await puppet(MODERN);
  await server.write([message({ id: "p", method: "ping" }), OK]);
  expect(server.warnings).toMatchObject([{ facts: [["method", "ping"]] }]);
});
