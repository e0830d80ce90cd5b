import { describe, expect, test } from "bun:test";
import { dualEra, everything, faulty, legacy, modernOnly, serveHttp, startedOnPort } from "../support/servers.ts";
import { playObject, statuses } from "./rows.ts";

const MODERN = "2026-07-28";
const ADA = { action: "accept", content: { name: "Ada" } };

const TABLE = "a,b,sum,region\n1,2,3,eu-north\n0.5,0.25,0.75,Malmö\n2,2,5,eu-west\n";
const STEPS = [
  { tool: "add", args: { a: "<<a>>", b: "<<b>>" }, expect: { json: { sum: "<<sum>>" } } },
  { tool: "route", args: { region: "<<region>>" }, expect: { equals: "<<region>>" } },
  { tool: "fail", args: { message: "no luck" }, expect: { is_error: true, contains: "no luck" } },
  { resource: "fixture://motto", expect: { equals: "Once more" } },
  { list_resources: true, expect: { contains: "fixture://motto" } },
  { prompt: "welcome", args: { name: "<<region>>" }, expect: { equals: "Welcome, <<region>>" } },
];

const sentMethods = (run) => [...run.stderr.matchAll(/"method":"([^"]+)"/g)].map(([, method]) => method);

describe("one table gives the same results", () => {
  const servers = [
    ["legacy", legacy, "auto", false],
    ["dual-era", dualEra, "auto", false],
    ["dual-era", dualEra, MODERN, true],
    ["modern-only", modernOnly, "auto", true],
    ["modern-only", modernOnly, MODERN, true],
  ];
  const cases = servers.flatMap(([name, server, protocol, modern]) => [
    [`${name}, ${protocol}, stdio`, { ...server, protocol }, modern],
    [`${name}, ${protocol}, HTTP`, { ...startedOnPort(server), protocol }, modern],
  ]);

  test.each([...cases, ["legacy, SSE", startedOnPort(legacy, "sse"), false]])("%s", async (_name, server, modern) => {
    const run = await playObject({ server, rondo: STEPS }, ["--data", "t.csv", "--trace"], {
      files: { "t.csv": TABLE },
    });
    expect(statuses(run)).toEqual(["passed", "passed", "failed"]);
    expect(run.cases[2].steps.map((step) => step.status)).toEqual(["failed", ...Array(5).fill("passed")]);
    expect(run.json.notices).toEqual([]);
    expect(sentMethods(run).includes("server/discover")).toBe(modern);
    expect(sentMethods(run).filter((method) => method === "tools/call")).toHaveLength(9);
  });
});

test("a matrix over the protocol tests both eras of one server", async () => {
  await using http = await serveHttp(dualEra);
  const rondo = [{ tool: "echo", args: { text: "hi" }, expect: { equals: "hi" } }];
  const server = { url: http.url, protocol: "<<era>>" };
  const run = await playObject({ server, rondo }, ["--matrix", `era=legacy,${MODERN}`, "--trace"]);
  expect(statuses(run)).toEqual(["passed", "passed"]);
  expect(sentMethods(run).filter((method) => /initialize$|discover/.test(method))).toEqual([
    "initialize",
    "server/discover",
  ]);
});

test.each([
  [modernOnly, "legacy", "refused initialize with error -32022", MODERN],
  [legacy, MODERN, "refused server/discover with error -32601", "legacy"],
])("a protocol that the server does not speak is a failed start (%#)", async (server, protocol, message, other) => {
  const run = await playObject({ server: { ...server, protocol }, rondo: [STEPS[3]] });
  expect(run.code).toBe(3);
  expect(run.json.errors[0].message).toContain(message);
  expect(run.json.errors[0].hint).toContain(`protocol: ${other}`);
});

test("auto tries 2026-07-28 after any refusal, and not only after -32022", async () => {
  const run = await playObject({ server: faulty("--modern"), rondo: [{ tool: "count", expect: { equals: "1" } }] });
  expect(run.code).toBe(0);
});

describe.each([
  ["legacy, stdio", legacy],
  ["legacy, HTTP", startedOnPort(legacy)],
  ["legacy, SSE", startedOnPort(legacy, "sse")],
  ["modern, stdio", modernOnly],
  ["modern, HTTP", startedOnPort(modernOnly)],
])("answers (%s)", (_name, server) => {
  test("reply to the server's questions, and must match them in number", async () => {
    const run = await playObject({
      server,
      rondo: [
        { tool: "greet", answers: [ADA], expect: { equals: "Hello, Ada" } },
        { tool: "greet", answers: [{ action: "decline" }], expect: { equals: "decline" } },
        { tool: "greet" },
        { tool: "greet", answers: [ADA, ADA] },
      ],
    });
    expect(statuses(run)).toEqual(["passed", "passed", "failed", "failed"]);
    expect(JSON.stringify(run.cases[2])).toContain("Who are you?");
  });
});

test("rows that run at once each give their own answers", async () => {
  const data = Array.from({ length: 12 }, (_, n) => ({ who: `Ada ${n}` }));
  const answers = [{ action: "accept", content: { name: "<<who>>" } }];
  const rondo = [
    { tool: "wait", args: { ms: 1 } },
    { tool: "greet", answers, expect: { equals: "Hello, <<who>>" } },
  ];
  const run = await playObject({ server: legacy, data, rondo }, ["--jobs", "6"]);
  expect(run.json).toMatchObject({ passed: 12, ok: true });
});

test("an answer is typed by the form, whose other defaults it keeps unless told not to", async () => {
  const tool = "trigger-elicitation-request";
  const typed = [{ action: "accept", content: { name: "<<n>>", integer: "<<n>>" } }];
  const rondo = [
    { tool, answers: typed, expect: { contains: ['"name": "7"', '"integer": 7', '"number": 3.14'] } },
    { tool, answers: [{ ...typed[0], defaults: false }], expect: { contains: '"integer": 7', not_contains: "3.14" } },
  ];
  expect((await playObject({ server: everything, keys: { n: 7 }, rondo })).code).toBe(0);
  const bare = await playObject({ server: everything, rondo: [{ tool, answers: [{ action: "accept" }] }] }, [
    "--trace",
  ]);
  expect(bare.stderr).toMatch(/→ .*"action":"accept","content":.*"integer":42/);
});

test.each([
  ["stdio", legacy],
  ["HTTP", startedOnPort(legacy)],
])("a tool that requires it runs as a task (%s)", async (_name, server) => {
  const rondo = [{ tool: "research", args: { topic: "owls" }, expect: { equals: "All about owls" } }];
  const run = await playObject({ server, rondo }, ["--trace"]);
  expect(run.code).toBe(0);
  expect(sentMethods(run)).toContain("tasks/result");
});

describe.each([
  ["legacy, stdio", faulty()],
  ["legacy, HTTP", startedOnPort(faulty())],
  ["modern, stdio", faulty("--modern")],
  ["modern, HTTP", startedOnPort(faulty("--modern"))],
])("on the wire (%s)", (_name, server) => {
  test("numbers keep every digit in both directions", async () => {
    const files = { "t.jsonl": '{"n": 9007199254740993}\n' };
    const expected = { contains: '{"n":9007199254740993}', not_contains: "9007199254740992" };
    const rondo = [{ tool: "mirror", args: { n: "<<n>>" }, expect: expected }];
    expect((await playObject({ server, rondo }, ["--data", "t.jsonl"], { files })).code).toBe(0);
  });

  test("a server's error keeps its code, even the one that an SDK uses for its timeouts", async () => {
    const rondo = [{ tool: "refuse", args: { text: "-32001" }, expect: { error_code: -32001, equals: "no, thanks" } }];
    expect((await playObject({ server, rondo })).code).toBe(0);
  });
});

test("--trace shows each message in both directions, in order", async () => {
  const run = await playObject({ server: faulty(), rondo: [{ tool: "ping_first", expect: { equals: "{}" } }] }, [
    "--trace",
  ]);
  const messages = [...run.stderr.matchAll(/\{.*"jsonrpc".*\}/g)].map(([text]) => JSON.parse(text));
  expect(run.code).toBe(0);
  expect(messages.map(({ method, id }) => method ?? `answer ${id}`)).toEqual([
    "initialize",
    "answer 0",
    "notifications/initialized",
    "tools/list",
    "answer 1",
    "tools/call",
    "ping",
    "answer p1",
    "answer 2",
  ]);
});
