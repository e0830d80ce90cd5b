import { describe, expect, test } from "bun:test";
import { createServer } from "node:http";
import { mockServers, rpc } from "../mcp/mock-http.ts";
import { ERAS } from "../mcp/puppet.ts";
import { refrain } from "../support/refrain.ts";
import { MIRROR, playRondo, read } from "../support/rondos.ts";

const RONDO = `secrets: [pin]
before: [{ tool: say, args: { text: first } }]
rondo:
  - { name: says, tool: say, args: { text: <<text>> <<pin>> }, expect: { not_contains: bad } }
  - { tool: mirror, meta: { tenant: t1 } }`;
const TABLE = "text,pin\ngood,hunter2\nbad,swordfish";

const spansIn = (request) =>
  request.resourceSpans[0].scopeSpans[0].spans.map((span) => ({
    ...span,
    values: Object.fromEntries(span.attributes.map(({ key, value }) => [key, value.stringValue ?? value.intValue])),
  }));
const played = (args, options) => playRondo(RONDO, { server: MIRROR, table: TABLE, args, ...options });
const metasSent = ({ stderr }) =>
  [...stderr.matchAll(/^→ (.*"tools\/call".*)$/gm)].map(([, line]) => JSON.parse(line).params._meta);

describe("a file of traces", async () => {
  const run = await played(["--report", "otlp=t.json", "--trace"]);
  const spans = spansIn(JSON.parse(read(run, "t.json")));
  const [root] = spans.filter(({ parentSpanId }) => !parentSpanId);
  const below = ({ spanId }) => spans.filter(({ parentSpanId }) => parentSpanId === spanId);

  test("has a span for the rondo, each row and each call, within each other's times", () => {
    const outline = (span) => [span.name, span.status.code, ...below(span).map(outline)];
    expect(outline(root)).toEqual([
      "t",
      2,
      ["row 1: text=good, pin=***", 1, ["says", 1], ["mirror", 1]],
      ["row 2: text=bad, pin=***", 2, ["says", 2], ["mirror", 1]],
    ]);
    for (const span of spans) {
      expect(`${span.traceId} ${span.spanId}`).toMatch(new RegExp(`^${root.traceId} [\\da-f]{16}$`));
      for (const inner of below(span)) {
        expect(BigInt(inner.startTimeUnixNano)).toBeGreaterThanOrEqual(BigInt(span.startTimeUnixNano));
        expect(BigInt(inner.endTimeUnixNano)).toBeLessThanOrEqual(BigInt(span.endTimeUnixNano));
      }
    }
  });

  test("carries the row's values, with secrets masked", () => {
    expect(below(root)[1].values).toMatchObject({ "row.text": "bad", "row.pin": "***", "refrain.row_number": "2" });
    expect(read(run, "t.json")).not.toMatch(/hunter2|swordfish/);
  });

  test("has the span that each call told the server of, beside the step's own meta", () => {
    const calls = below(root).flatMap(below);
    const metas = metasSent(run);
    expect(metas.map(({ traceparent }) => traceparent)).toEqual(
      [root, ...calls].map(({ traceId, spanId }) => `00-${traceId}-${spanId}-01`),
    );
    expect(metas[2].tenant).toBe("t1");
  });

  test("keeps its calls' ids and times through refrain report", async () => {
    const again = await refrain(["report", run.paths.tap, "--output", "otlp"], { cwd: run.cwd });
    const calls = (all) => all.filter(({ kind }) => kind === 3).map((span) => [span.spanId, span.startTimeUnixNano]);
    expect(calls(spansIn(JSON.parse(again.stdout)))).toEqual(calls(spans));
  });
});

test("a run that ends early has a span that says so", async () => {
  const run = await played(["--report", "otlp=t.json", "--server", "nope"]);
  expect(spansIn(JSON.parse(read(run, "t.json")))).toMatchObject([
    { name: "the run did not finish", status: { code: 2, message: expect.stringContaining("nope") } },
  ]);
});

test("a rondo that was cut short is not called passed", async () => {
  const rondo = "workspace: { teardown: [[no-such-program]] }\nrondo: [{ tool: mirror }]";
  const run = await playRondo(rondo, { server: MIRROR, args: ["--report", "otlp=t.json"] });
  const codes = spansIn(JSON.parse(read(run, "t.json"))).map(({ name, status }) => [name, status.code]);
  expect(Object.fromEntries(codes)).toEqual({ mirror: 1, t: 0, "the run did not finish": 2 });
});

describe.each(ERAS)("the attributes of calls in %s", async (protocol) => {
  const ANSWERS = {
    refused: ({ id }) => Response.json(rpc({ id, error: { code: -32602, message: "no" } })),
    failing: ({ id }) => Response.json(rpc({ id, result: { resultType: "complete", content: [], isError: true } })),
    broken: () => new Response(null, { status: 500 }),
    silent: () => new Promise(() => {}),
  };
  await using servers = mockServers({
    s: {
      capabilities: { tools: {}, prompts: {}, resources: {} },
      results: { "prompts/get": { messages: [] }, "resources/read": { contents: [] } },
      respond: (sent) => ANSWERS[sent?.params?.arguments?.is]?.(sent),
    },
  });
  const call = (is, more) => ({ name: is, tool: "t", args: { is }, ...more });
  const steps = [
    { name: "prompt", prompt: "p" },
    { name: "resource", resource: "a://<<pin>>" },
    { name: "raw", request: "tools/call", params: { name: "t" } },
    call("refused", { name: "expected", expect: { error_code: -32602 } }),
    call("wrong", { expect: { equals: "other" } }),
    ...["refused", "failing", "broken"].map((is) => call(is)),
    call("silent", { timeout: "50ms" }),
  ];
  const server = { url: servers.url("s"), protocol };
  const rondo = JSON.stringify({ server, secrets: ["pin"], keys: { pin: "hunter2" }, rondo: steps });
  const run = await playRondo(rondo, { args: ["--report", "otlp=t.json"] });
  const callsIn = (text) => spansIn(JSON.parse(text)).filter(({ kind }) => kind === 3);
  const calls = callsIn(read(run, "t.json"));
  const of = Object.fromEntries(calls.map(({ name, values }) => [name, values]));

  test("name what was called", () => {
    expect(of).toMatchObject({
      prompt: { "mcp.method.name": "prompts/get", "gen_ai.prompt.name": "p" },
      resource: { "mcp.resource.uri": "a://***", "mcp.protocol.version": protocol.replace("legacy", "2025-11-25") },
      raw: { "gen_ai.tool.name": "t", "gen_ai.operation.name": "execute_tool" },
    });
  });

  test("have the id of the request that carried the span", () => {
    expect(calls).toHaveLength(steps.length);
    const sent = servers.seen.s.map(({ message }) => message).filter((each) => each?.params?._meta?.traceparent);
    expect(calls.map(({ spanId, values }) => [spanId, values["jsonrpc.request.id"]])).toEqual(
      sent.map(({ id, params }) => [params._meta.traceparent.split("-")[2], String(id)]),
    );
  });

  test("class an error that fails its step", () => {
    const errors = calls
      .slice(3)
      .map(({ name, values }) => [name, values["error.type"], values["rpc.response.status_code"]]);
    expect(errors).toEqual([
      ["expected", undefined, "-32602"],
      ["wrong", undefined, undefined],
      ["refused", "-32602", "-32602"],
      ["failing", "tool_error", undefined],
      ["broken", "500", undefined],
      ["silent", "timeout", undefined],
    ]);
  });

  test("are kept through refrain report", async () => {
    const again = await refrain(["report", run.paths.tap, "--output", "otlp"], { cwd: run.cwd });
    expect(callsIn(again.stdout).map(({ values }) => values)).toEqual(Object.values(of));
  });
});

test("a known bug is no error span", async () => {
  const rondo = "xfail: BUG-1\nrondo: [{ tool: say, args: { text: <<text>> }, expect: { equals: good } }]";
  const run = await playRondo(rondo, { server: MIRROR, table: "text\nbad", args: ["--report", "otlp=t.json"] });
  const spans = spansIn(JSON.parse(read(run, "t.json")));
  expect(spans.map(({ status, values }) => [status.code, values["refrain.xfail"]])).toEqual([
    [0, "BUG-1"],
    [0, "BUG-1"],
    [1, undefined],
  ]);
});

describe("the resource", () => {
  const OTEL_RESOURCE_ATTRIBUTES = "service.name=shop, team = a%2Cb ,service.version=7";

  test.each([
    [{ OTEL_SERVICE_NAME: "" }, { "service.name": "refrain" }],
    [{ OTEL_RESOURCE_ATTRIBUTES }, { "service.name": "shop", "service.version": "7", team: "a,b" }],
    [
      { OTEL_RESOURCE_ATTRIBUTES, OTEL_SERVICE_NAME: "ci" },
      { "service.name": "ci", team: "a,b" },
    ],
  ])("follows %j", async (env, wanted) => {
    const run = await played(["--report", "otlp=t.json", "--row", "1"], { env });
    const { attributes } = JSON.parse(read(run, "t.json")).resourceSpans[0].resource;
    expect(Object.fromEntries(attributes.map(({ key, value }) => [key, value.stringValue]))).toMatchObject(wanted);
  });

  test("that is written wrongly is refused before a server starts", async () => {
    const run = await played(["--report", "otlp=t.json"], { env: { OTEL_RESOURCE_ATTRIBUTES: "a=1,b=100%" } });
    expect([run.code, run.starts]).toEqual([2, []]);
    expect(run.stderr).toContain("entry 2 of OTEL_RESOURCE_ATTRIBUTES is not an attribute");
  });
});

function collector(answer = () => Response.json({})) {
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      requests.push({
        path: new URL(request.url).pathname,
        headers: request.headers.toJSON(),
        body: await request.json(),
      });
      return answer(requests.length);
    },
  });
  return { requests, url: server.url.origin, [Symbol.asyncDispose]: () => server.stop(true) };
}

describe("a collector", () => {
  const env = { OTEL_EXPORTER_OTLP_HEADERS: "authorization=Bearer%20t0k3n, x-team = a=b" };

  test("gets every span, in batches, with the variable's headers", async () => {
    await using to = collector();
    const table = `text,pin\n${"good,hunter2\n".repeat(1000)}`;
    const run = await played(["--report", `otlp=${to.url}`, "--jobs", "8"], { env, table });
    expect({ code: run.code, isBatched: to.requests.length > 1 }).toEqual({ code: 0, isBatched: true });
    expect(new Set(to.requests.flatMap(({ body }) => spansIn(body)).map(({ spanId }) => spanId)).size).toBe(3001);
    const headers = { authorization: "Bearer t0k3n", "x-team": "a=b", "content-type": "application/json" };
    expect(to.requests[0]).toMatchObject({ path: "/v1/traces", headers });
  });

  test("is asked again when it says to wait", async () => {
    await using to = collector(
      (n) => new Response("{}", n > 1 ? {} : { status: 429, headers: { "retry-after": "0" } }),
    );
    expect((await played(["--report", `otlp=${to.url}/own`, "--row", "1"])).code).toBe(0);
    expect(to.requests.map(({ path }) => path)).toEqual(["/own", "/own"]);
  });

  test("gets the headers for traces in place of those for all signals", async () => {
    await using to = collector();
    const own = { ...env, OTEL_EXPORTER_OTLP_TRACES_HEADERS: "x-team=traces", OTEL_SERVICE_NAME: "ci" };
    await played(["--report", `otlp=${to.url}`, "--row", "1"], { env: own });
    const [{ headers, body }] = to.requests;
    expect([headers["x-team"], headers.authorization]).toEqual(["traces", undefined]);
    expect(body.resourceSpans[0].resource.attributes).toContainEqual({
      key: "service.name",
      value: { stringValue: "ci" },
    });
  });

  test.each([
    [1, 0, 2],
    [9, 3, 3],
  ])("that drops %d connections gives exit code %d after %d tries", async (drops, code, tries) => {
    let count = 0;
    await using to = createServer((request, response) =>
      request.resume().on("end", () => (++count > drops ? response.end("{}") : request.socket.destroy())),
    );
    await new Promise((resolve) => to.listen(0, "127.0.0.1", resolve));
    const run = await played(["--report", `otlp=http://127.0.0.1:${to.address().port}`, "--row", "1"]);
    expect([run.code, count]).toEqual([code, tries]);
  });

  test("that takes every span has its warning shown", async () => {
    await using to = collector(() => Response.json({ partialSuccess: { errorMessage: "t0k3n\nends soon" } }));
    const run = await played(["--report", `otlp=${to.url}`, "--row", "1"], { env });
    expect(run.code).toBe(0);
    expect(run.stderr).toContain(`warning: ${to.url}/v1/traces took the traces, and says: ***\\nends soon\n`);
  });

  test.each([
    ["it answered HTTP 400: bad ***", () => Response.json({ message: "bad t0k3n" }, { status: 400 })],
    [
      "it answered HTTP 429; Retry-After asks for",
      () => new Response(null, { status: 429, headers: { "retry-after": "61" } }),
    ],
    [
      "it rejected 1 span: too old for ***",
      () => Response.json({ partialSuccess: { rejectedSpans: 1, errorMessage: "too old for t0k3n" } }),
    ],
    ["it answered HTTP 401", () => new Response("bad token t0k3n", { status: 401 })],
    ["it rejected 2 spans", () => Response.json({ partialSuccess: { rejectedSpans: "2" } })],
  ])("fails the run and its other reports when %s", async (why, answer) => {
    await using to = collector(answer);
    const run = await played(["--report", `otlp=${to.url}/v1/traces?key=t0k3n`, "--row", "1"], { env });
    expect([run.code, to.requests.length]).toEqual([3, 1]);
    expect(run.stderr).toContain(`cannot post traces to ${to.url}/v1/traces: ${why}`);
    expect(run.stderr + run.tap.text).not.toContain("t0k3n");
  });

  test("with a header that is written wrongly is refused before a server starts, and the header is not shown", async () => {
    await using to = collector();
    const run = await played(["--report", `otlp=${to.url}`], { env: { OTEL_EXPORTER_OTLP_HEADERS: "Bearer t0k3n" } });
    expect({ code: run.code, starts: run.starts, requests: to.requests }).toEqual({
      code: 2,
      starts: [],
      requests: [],
    });
    expect(run.stderr).not.toContain("t0k3n");
  });

  test("that only a variable names hears nothing, and calls carry no traceparent", async () => {
    await using to = collector();
    const run = await played(["--trace"], { env: { ...env, OTEL_EXPORTER_OTLP_ENDPOINT: to.url } });
    expect(to.requests).toEqual([]);
    expect(metasSent(run).slice(0, 3)).toEqual([undefined, undefined, { tenant: "t1" }]);
  });
});
