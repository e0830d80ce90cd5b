import { beforeAll, expect, test } from "bun:test";
import { installExampleServers } from "../support/examples.ts";
import { root } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { loopbackOnly } from "../support/wrappers.ts";

beforeAll(installExampleServers, 300_000);

const wrapper = loopbackOnly();

test("the server for GitLab meets each answer of the table at a base URL, and waits out a hang", async () => {
  const run = await play(["data/gitlab.rondo.yaml"], { cwd: root, wrapper });
  expect(run.code).toBe(0);
  expect(run.cases.map((one) => one.status)).toEqual([...Array(5).fill("passed"), "skipped"]);
  expect(run.cases[5].message).toContain("did not answer tools/call");
});

test.skipIf(!wrapper)("the server for GitHub is answered at its fixed address, from a recording", async () => {
  const run = await play(["data/github.rondo.yaml", "--strict"], { cwd: root, wrapper });
  expect([run.code, run.json.passed]).toEqual([0, 4]);
});
