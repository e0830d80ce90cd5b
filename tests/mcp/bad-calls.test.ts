import { describe, expect, test } from "bun:test";
import { faulty, isRunning, serveHttp, serverLog, startedOnPort } from "../support/servers.ts";
import { fact, playObject, playTools, problemOf, statuses, warnings } from "./rows.ts";

/** Plays each tool between two sound rows, and asserts that those pass, that no call is repeated and no process left. */
async function amongSoundRows(makeServer, tools, args) {
  const log = serverLog();
  const rows = ["echo", ...tools.flatMap((tool) => [tool, "echo"])];
  const run = await playTools(makeServer(...log.flags), rows, args);
  expect(statuses(run).filter((_, row) => row % 2 === 0)).toEqual(Array(tools.length + 1).fill("passed"));
  expect(log.lines().filter((line) => line === "tools/call")).toHaveLength(rows.length);
  expect(log.running()).toEqual([]);
  return { ...run, log, guilty: Object.fromEntries(tools.map((tool, n) => [tool, run.cases[2 * n + 1]])) };
}

/** Asserts that each tool's row errors with its message. */
async function expectErrors(makeServer, messages, args) {
  const run = await amongSoundRows(makeServer, Object.keys(messages), args);
  expect(run.code).toBe(1);
  for (const [tool, message] of Object.entries(messages)) {
    expect({ tool, ...run.guilty[tool] }).toMatchObject({
      status: "errored",
      message: expect.stringContaining(message),
    });
  }
  return run;
}

const SHORT = ["--timeout", "1s"];
const stdio = (...flags) => faulty(...flags);
const http = (...flags) => startedOnPort(faulty(...flags));
const modern =
  (make) =>
  (...flags) =>
    make("--modern", ...flags);

describe.each([
  ["stdio", stdio],
  ["HTTP", http],
  ["stdio, 2026-07-28", modern(stdio)],
  ["HTTP, 2026-07-28", modern(http)],
])("a server on %s", (name, server) => {
  test("that crashes errors its row, with the exit code and stderr, and is started again", async () => {
    const run = await expectErrors(server, { crash: "exited with code 7", killed: "was ended by SIGKILL" });
    expect(problemOf(run.guilty.crash).stderr).toBe("fatal: out of cheese");
    expect(run.log.pids()).toHaveLength(3);
  });

  test("that sends a broken reply errors its row at once, and is kept", async () => {
    const run = await expectErrors(server, {
      malformed: "not valid JSON",
      null_result: "its result is not an object",
      empty_result: "content is missing",
      wrong_shape: "content is not a list",
      wrong_block: "content[0].text is not a string",
      wrong_error: "lacks an integer code",
      string_id: "its id is a string",
      null_id: "it has no id",
      latin1: "is not UTF-8, as MCP requires; it may be in Latin-1",
      abyss: "deeper than the limit of 1,000 levels",
    });
    expect(fact(problemOf(run.guilty.malformed), "received")).toEndWith('"content":[');
    expect(run.log.pids()).toHaveLength(1);
  });

  test("that never answers has that call cancelled, and is kept", async () => {
    const run = await expectErrors(server, { hang: "did not answer tools/call within 1s" }, SHORT);
    expect(problemOf(run.guilty.hang).stderr).toBe("waiting for a lock");
    expect(run.log.pids()).toHaveLength(1);
    expect(run.log.lines().includes("notifications/cancelled")).toBe(name !== "HTTP, 2026-07-28");
  });

  test("that floods stderr or notifications, sends 50 MB or answers twice still passes", async () => {
    const logging = (...flags) => ({ ...server(...flags), log_level: "info" });
    const run = await amongSoundRows(logging, ["twice", "flood_stderr", "flood_notifications", "huge"]);
    expect(run.code).toBe(0);
    expect(warnings(run).map(({ message }) => message)).toEqual([expect.stringContaining("answered a request twice")]);
  });
});

describe.each([
  ["stdio", stdio],
  ["HTTP", http],
])("on %s", (_name, server) => {
  test("a message past the limit is refused", async () => {
    await expectErrors(server, { endless: "larger than the limit of 256 MiB" });
  });

  test("a late answer goes to no other call", async () => {
    await expectErrors(server, { late: "did not answer" }, SHORT);
  });

  test("a timeout cancels only its own call", async () => {
    const data = [{ tool: "hang", limit: "200ms" }, ...Array(50).fill({ tool: "echo", limit: "1m" })];
    const rondo = [{ tool: "<<tool>>", timeout: "<<limit>>" }];
    const run = await playObject({ server: server(), data, rondo }, ["--jobs", "4"]);
    expect(statuses(run)).toEqual(["errored", ...Array(50).fill("passed")]);
  });

  test("a fault never satisfies an expected error", async () => {
    const rondo = ["wrong_error", "null_id", "crash"].map((tool) => ({ tool, expect: { is_error: true } }));
    expect(statuses(await playObject({ server: server(), rondo }))).toEqual(["errored", "errored", "errored"]);
  });

  test("only the end of a flood of stderr is kept", async () => {
    const { stderr } = problemOf((await playTools(server(), ["flood_stderr", "crash"])).cases[1]);
    expect(stderr).toEndWith("fatal: out of cheese");
    expect(stderr.length).toBeLessThanOrEqual(16 * 1024);
  });
});

describe("on stdio", () => {
  test("logs on stdout earn one warning, which quotes the first", async () => {
    const run = await amongSoundRows(stdio, ["log_no_newline", ...Array(10).fill("log_stdout")]);
    expect(run.code).toBe(0);
    const quoted = warnings(run).map((warning) => fact(warning, "received"));
    expect(quoted).toEqual(["Loading..."]);
  });

  test("a timeout says what came instead of the answer", async () => {
    const { guilty } = await expectErrors(stdio, { unknown_id: "did not answer", no_newline: "did not answer" }, SHORT);
    expect(fact(problemOf(guilty.unknown_id), "meanwhile")).toContain("an id that no request had");
    expect(fact(problemOf(guilty.no_newline), "meanwhile")).toContain("no line break after it");
  });

  test("a crash is seen though a grandchild holds the pipes, and that is ended too", async () => {
    const { guilty } = await expectErrors(stdio, { orphan: "exited with code 7" });
    expect(isRunning(Number(/left (\d+)/.exec(problemOf(guilty.orphan).stderr)[1]))).toBe(false);
  });
});

describe("on HTTP", () => {
  test.each([
    ["legacy", http],
    ["2026-07-28", modern(http)],
  ])("a bad response errors its row, and the request is not repeated (%s)", async (_era, server) => {
    const { guilty } = await expectErrors(server, {
      http_401: "HTTP 401",
      http_500: "HTTP 500",
      html: "text/html",
      unknown_id: "an id that no request had",
      reset: "broke off the connection",
      die_in_stream: "broke off the connection",
      end_stream: "ended its response without an answer",
    });
    expect(fact(problemOf(guilty.http_500), "body")).toBe("database is down");
  });

  test("a stream with event ids is taken up again", async () => {
    expect((await amongSoundRows(http, ["resume"])).code).toBe(0);
  });

  test("an expired session errors its row, and the next row gets a new one", async () => {
    const log = serverLog();
    await using served = await serveHttp(faulty(...log.flags));
    const run = await playTools({ url: served.url }, ["echo", "expire", "echo"]);
    expect(statuses(run)).toEqual(["passed", "errored", "passed"]);
    expect(run.cases[1].message).toContain("ended the session (HTTP 404)");
    expect(log.lines().filter((line) => line === "initialize")).toHaveLength(2);
  });

  test("an expired session does not satisfy http_status", async () => {
    const run = await playObject({ server: http(), rondo: [{ tool: "expire", expect: { http_status: 404 } }] });
    expect(statuses(run)).toEqual(["errored"]);
    expect(run.cases[0].message).toContain("ended the session (HTTP 404)");
  });

  test("a server that dies for good ends the run", async () => {
    await using served = await serveHttp(faulty());
    const run = await playTools({ url: served.url }, ["echo", "crash", ...Array(10).fill("echo")]);
    expect(run.code).toBe(3);
    expect(run.cases[1].message).toContain("broke off the connection");
    expect(run.json.errors.at(-1).message).toContain("was refused");
  });
});

test("a log line in Latin-1 spoils no response, not even one with U+FFFD in it", async () => {
  expect(statuses(await playTools(stdio(), ["latin1_log"]))).toEqual(["passed"]);
});
