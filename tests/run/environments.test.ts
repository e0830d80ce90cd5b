import { describe, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { EnvironmentPool, withEnvironment } from "../../src/run/environment/environment-pool.ts";
import { playScenario } from "../../src/run/play-scenario.ts";
import { prepared } from "./fake-servers.ts";

const SAY_N = "rondo: [{ tool: say, args: { text: <<n>> } }]\n";
const HOOKS = "before: [{ tool: say, args: { text: before } }]\nafter: [{ tool: say, args: { text: after } }]\n";
const rowsOf = (key, values) => `data: ${JSON.stringify(values.map((value) => ({ [key]: value })))}\n`;

async function played(yaml) {
  const { rondo, rows, context, log } = await prepared(yaml);
  const pool = new EnvironmentPool(rondo, context);
  const results = [];
  for (const row of rows) results.push((await playScenario(pool, [row])).rows[0]);
  return { log, results, failedAfters: await pool.close() };
}

test("rows share one server, with the hooks around them", async () => {
  const { log } = await played(rowsOf("n", ["a", "b"]) + HOOKS + SAY_N);
  expect(log).toEqual(["start main", "main say before", "main say a", "main say b", "main say after", "stop main"]);
});

test("an isolated row has its server stopped before the next row starts", async () => {
  const { log } = await played(`isolate: row\n${rowsOf("n", ["a", "b"])}${SAY_N}`);
  expect(log).toEqual(["start main", "main say a", "stop main", "start main", "main say b", "stop main"]);
});

describe("where a server's settings use the row", () => {
  const BY_ROW = "server: { command: fake, args: [<<n>>] }\nrondo: [{ tool: say }]\n";

  test("each setting is started once", async () => {
    const { log } = await played(rowsOf("n", ["a", "b", "a"]) + BY_ROW);
    expect(log.filter((line) => line.startsWith("start"))).toEqual(["start a", "start b"]);
  });

  test("only a few idle servers are kept running", async () => {
    const { log } = await played(rowsOf("n", [..."abcdefghijklmnop"]) + BY_ROW);
    let running = 0;
    const levels = log.map((line) => {
      running += Number(line.startsWith("start")) - Number(line.startsWith("stop"));
      return running;
    });
    expect(Math.max(...levels)).toBe(9);
    expect(running).toBe(0);
  });

  test("a failed start errors only its own rows", async () => {
    const { results } = await played(rowsOf("n", ["broken", "b"]) + BY_ROW);
    expect(results[0].steps).toMatchObject([{ name: "start", status: "errored", basis: "failed-start" }]);
    expect(results[1].steps).toMatchObject([{ status: "passed" }]);
  });

  test("the servers that use no row values are shared", async () => {
    const servers = "servers: { own: { command: fake, args: [<<n>>] }, common: { command: fake, args: [common] } }\n";
    const { log } = await played(
      `${servers}${rowsOf("n", ["a", "b"])}rondo: [{ tool: say }, { tool: say, server: common }]`,
    );
    expect(log.filter((line) => line.startsWith("start"))).toEqual(["start a", "start common", "start b"]);
  });
});

test("a server that crashed is started again for the next row, and gets its before again", async () => {
  const { log } = await played(`${rowsOf("tool", ["crash", "say"])}${HOOKS}rondo: [{ tool: <<tool>> }]`);
  expect(log.slice(2, 7)).toEqual(["main crash", "stop main", "start main", "main say before", "main say"]);
});

test("an after that fails is given back, and one that passes is not", async () => {
  expect((await played(`${rowsOf("n", ["a"])}after: [{ tool: fail }]\n${SAY_N}`)).failedAfters).toMatchObject([
    [{ status: "failed" }],
  ]);
  expect((await played(rowsOf("n", ["a"]) + HOOKS + SAY_N)).failedAfters).toEqual([]);
});

describe("an environment that is lent once", () => {
  const lent = async (yaml, use) => {
    const { rondo, context, log } = await prepared(`${yaml}\nrondo: [{ tool: say }]`);
    const [outcome] = await Promise.allSettled([withEnvironment(rondo, context, undefined, use)]);
    return { log, ...outcome };
  };

  test("has its workspace seeded, and removed afterwards", async () => {
    const { value } = await lent("workspace: { files: { a.txt: seeded } }", async ({ stack }) => ({
      path: stack.workspace(),
      text: readFileSync(join(stack.workspace(), "a.txt"), "utf8"),
    }));
    expect(value.text).toBe("seeded");
    expect(existsSync(value.path)).toBe(false);
  });

  test("is closed when its borrower throws", async () => {
    const { log, reason } = await lent(HOOKS, () => Promise.reject(new Error("mine")));
    expect(reason.message).toBe("mine");
    expect(log.slice(-2)).toEqual(["main say after", "stop main"]);
  });

  test("is not handed over behind a failing before, but still plays after", async () => {
    let wasUsed = false;
    const { log, reason } = await lent("before: [{ tool: fail }]\nafter: [{ tool: say }]", async () => {
      wasUsed = true;
    });
    expect(wasUsed).toBe(false);
    expect(reason.exitCode).toBe(3);
    expect(log).toEqual(["start main", "main fail", "main say", "stop main"]);
  });
});
