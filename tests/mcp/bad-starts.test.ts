import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { freePort } from "../../src/base/system/port.ts";
import { folder } from "../support/folder.ts";
import { commandLine, faulty, serverLog, startedOnPort } from "../support/servers.ts";
import { fact, playTools, statuses, warnings } from "./rows.ts";

async function failedStart(server, args) {
  const run = await playTools(server, ["echo"], args);
  expect(run.code).toBe(3);
  return run.json.errors[0];
}

describe.each([
  ["stdio", (server) => server],
  ["HTTP", startedOnPort],
])("a server on %s", (_name, over) => {
  test("that exits at start is shown with its command, exit code and stderr", async () => {
    const problem = await failedStart(over(faulty("--exit-at-start")));
    expect(problem).toMatchObject({
      message: "cannot start the server: it exited with code 3",
      stderr: "error: DATABASE_URL is not set",
    });
    expect(fact(problem, "command")).toContain("--exit-at-start");
  });

  test.each([
    [["--mute"], "did not answer initialize within 1s", ["--timeout", "1s"]],
    [["--version", "1999-01-01"], "unknown protocol version 1999-01-01", []],
    [["--pages", "repeat"], "repeated a cursor in tools/list", []],
    [["--pages", "endless"], "past the limit of 10,000 pages", []],
  ])("started with %j fails to start, and is stopped", async (flags, message, args) => {
    const log = serverLog();
    expect((await failedStart(over(faulty(...flags, ...log.flags)), args)).message).toContain(message);
    expect([log.pids().length, log.running()]).toEqual([1, []]);
  });

  test("that ignores SIGTERM behind a shell is killed", async () => {
    const log = serverLog();
    const { command, args, ...rest } = over(faulty("--stubborn", ...log.flags));
    const run = await playTools({ ...rest, command: "sh", args: ["-c", '"$@"; true', "sh", command, ...args] }, [
      "echo",
    ]);
    expect([run.code, log.lines().at(-1), log.running()]).toEqual([0, "SIGTERM", []]);
  });

  test("that will not start again ends the run after three tries", async () => {
    const log = serverLog();
    const server = over(faulty("--start-once", join(folder(), "started"), ...log.flags));
    const run = await playTools(server, ["echo", "crash", ...Array(10).fill("echo")]);
    expect([run.code, log.pids().length]).toEqual([3, 4]);
    expect(statuses(run).slice(0, 3)).toEqual(["passed", "errored", "errored"]);
  });
});

test("a banner on stdout earns a warning that quotes it", async () => {
  const run = await playTools(faulty("--banner"), ["echo"]);
  expect([run.code, fact(warnings(run)[0], "received")]).toEqual([0, "Faulty server v1 is ready"]);
});

test.each([
  [{ command: "no-such-program-here" }, "command not found", "PATH"],
  [{ command: commandLine(faulty()) }, "command not found", "each of its arguments separately"],
  [{ ...faulty(), cwd: "no-such-folder" }, "no-such-folder does not exist", undefined],
  [{ command: "./t.rondo.yaml" }, "permission denied", undefined],
])("a command that cannot run says why (%#)", async (server, message, hint) => {
  const problem = await failedStart(server);
  expect(problem.message).toContain(message);
  expect(problem.hint).toEqual(hint && expect.stringContaining(hint));
});

test.each(["http", "sse"])("a refused connection names the URL (%s)", async (transport) => {
  const url = `http://127.0.0.1:${freePort()}/mcp`;
  const problem = await failedStart({ url, transport });
  expect([problem.message, fact(problem, "url")]).toEqual([expect.stringContaining("was refused"), url]);
});

test.each(["401", "500"])("HTTP %s at start is shown with its body", async (status) => {
  const problem = await failedStart(startedOnPort(faulty("--status", status)));
  expect([problem.message, fact(problem, "body")]).toEqual([expect.stringContaining(`HTTP ${status}`), "not today"]);
});
