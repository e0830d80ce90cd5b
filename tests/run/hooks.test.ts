import { expect, test } from "bun:test";
import { EnvironmentPool } from "../../src/run/environment/environment-pool.ts";
import { playScenario } from "../../src/run/play-scenario.ts";
import { judge } from "../../src/run/step/judge.ts";
import { checkResult } from "../../src/steps/checks/expectations.ts";
import { prepared } from "./fake-servers.ts";

async function playWith(hooks, yaml) {
  const { rondo, rows, context } = await prepared(yaml);
  const pool = new EnvironmentPool(rondo, { ...context, hooks });
  const played = await playScenario(pool, [rows[0]]);
  await pool.close();
  return played.rows.flatMap(({ steps }) => steps);
}

const TABLE = `data: [{ word: hello, part: ell, whole: bye, pattern: "" }, { word: a, part: a, whole: a, pattern: a }]
rondo:
  - tool: say
    args: { text: <<word>> }
    echo: got
    expect: { contains: <<part>>, equals: <<whole>>, matches: <<pattern>>, rule: "output != ''" }`;

test("each check has a result with its actual value and its cell, whether it passes, fails or is blank", async () => {
  let results = [];
  const watch = ({ checks }) => {
    results = checks.map((check) => [check.key, check.status, check.actual(), check.cell()?.column.name]);
    return checks;
  };
  await playWith([{ judge: watch }], TABLE);
  expect(results.toSorted()).toEqual([
    ["contains", "passed", "hello", "part"],
    ["equals", "failed", "hello", "whole"],
    ["matches", "blank", "hello", "pattern"],
    ["rule", "passed", "hello", undefined],
  ]);
});

test("judging again gives the same results, and neither captures nor warns", async () => {
  const outline = (checks) => checks.map(({ key, status, problems }) => ({ key, status, problems }));
  let rounds = [];
  const again = ({ performed, chosen, checks }, { scope, rondo }) => {
    const sealed = new Proxy(scope, {
      get: (own, key) => (key === "capture" ? undefined : (own[key]?.bind?.(own) ?? own[key])),
    });
    rounds = [checks, judge(performed, chosen, sealed, { ...rondo, warn: undefined })].map(outline);
    return checks;
  };
  await playWith([{ judge: again }], TABLE);
  expect(rounds[1]).toEqual(rounds[0]);
  expect(rounds[0]).toHaveLength(4);
});

test("a check that a feature adds fails its step, and ignore_errors clears it", async () => {
  const short = ({ performed, checks }) =>
    performed.output.output.length > 3 ? [...checks, checkResult("size", [{ message: "too long" }])] : checks;
  const steps = await playWith(
    [{ judge: short }],
    `rondo:
  - { tool: say, args: { text: abc } }
  - { tool: say, args: { text: abcd } }
  - { tool: say, args: { text: abcd }, ignore_errors: true }`,
  );
  expect(steps).toMatchObject([
    { status: "passed" },
    { status: "failed", problems: [{ message: "too long" }] },
    { status: "passed", notes: ["ignored: too long"] },
  ]);
});

test("the first hook in the list is the outermost", async () => {
  const log = [];
  const around = (name) => ({
    async aroundPerform(pending, perform) {
      log.push(`${name} starts`);
      return perform(pending).finally(() => log.push(`${name} ends`));
    },
  });
  await playWith([around("outer"), around("inner")], "rondo: [{ tool: say }]");
  expect(log).toEqual(["outer starts", "inner starts", "inner ends", "outer ends"]);
});
