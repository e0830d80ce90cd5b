import { afterEach, expect, mock, spyOn, test } from "bun:test";
import { LateStderr } from "../../src/mcp/late-stderr.ts";

afterEach(() => mock.restore());

/** On a clock that moves only as the wait sleeps. `fail` gives how long it was waited for, and what the wait said. */
function server() {
  let now = 0;
  let logsAt = Number.POSITIVE_INFINITY;
  const log = { lastAt: -1, isInMidLine: false };
  spyOn(performance, "now").mockImplementation(() => now);
  spyOn(Bun, "sleep").mockImplementation(async (ms) => {
    now += ms;
    if (now >= logsAt) [log.lastAt, logsAt] = [now, Number.POSITIVE_INFINITY];
  });
  const late = new LateStderr({ log, ended: new Promise(() => {}) });
  async function fail(logsAfterMs = Number.POSITIVE_INFINITY) {
    const startedAt = ++now;
    logsAt = now + logsAfterMs;
    const isWhole = await late.wait("error");
    return { ms: now - startedAt, isWhole, doubtsNext: late.mayReachInto(now) };
  }
  return { fail };
}

test("a wait ends soon after the late lines have come", async () => {
  const { fail } = server();
  expect([(await fail(4)).ms, (await fail(40)).ms, (await fail()).ms]).toEqual([14, 50, 50]);
});

test("a thousand failures of a silent server cost a fraction of a second, and are not doubted", async () => {
  const { fail } = server();
  const waits = [];
  while (waits.length < 1000) waits.push(await fail());
  expect(waits.reduce((sum, { ms }) => sum + ms, 0)).toBeLessThan(350);
  expect(waits.at(-1)).toMatchObject({ isWhole: true, doubtsNext: false });
});

test("a server that logs late is waited for hundreds of times, and then its failures say that it was not", async () => {
  const { fail } = server();
  let count = 0;
  let last = await fail(2);
  while (last.isWhole && ++count < 1000) last = await fail(2);
  expect(count).toBeGreaterThan(400);
  expect(last).toEqual({ ms: 0, isWhole: false, doubtsNext: true });
});
