import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { runToEnd } from "../../src/base/system/process/child.ts";
import { folder } from "../support/folder.ts";
import { isRunning } from "../support/servers.ts";

const timeoutMs = 30_000;

test("a command that succeeds leaves none of its group behind", async () => {
  const cwd = folder();
  expect(await runToEnd(["sh", "-c", "sleep 600 & echo $! > pid"], { cwd, timeoutMs })).toBeUndefined();
  expect(isRunning(Number(readFileSync(join(cwd, "pid"), "utf8")))).toBe(false);
});

test("a command that fails is shown with its exit code and stderr", async () => {
  const problem = await runToEnd(["sh", "-c", "echo oops >&2; exit 4"], { timeoutMs });
  expect(problem).toEqual({ message: "sh -c 'echo oops >&2; exit 4' exited with code 4", stderr: "oops\n" });
});

test.each([
  [["sleep", "600"], { timeoutMs: 20 }, "sleep 600 timed out after 20ms"],
  [["sleep", "600"], { timeoutMs, signal: AbortSignal.abort() }, "sleep 600 was cancelled"],
  [["no-such-program-here"], { timeoutMs }, "cannot start no-such-program-here: command not found"],
])("a command that does not finish says why (%#)", async (argv, options, message) => {
  expect((await runToEnd(argv, options)).message).toBe(message);
});
