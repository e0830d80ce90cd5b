import { beforeAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import { installExampleServers } from "../support/examples.ts";
import { folder } from "../support/folder.ts";
import { root } from "../support/refrain.ts";
import { play } from "../support/reports.ts";

beforeAll(installExampleServers, 300_000);

describe.each([
  ["toolbox", ["customers_in", "debts_over"]],
  ["eslint", ["lint-files"]],
])("the suite for %s, whose server wraps its data in text,", (name, tools) => {
  const playing = (...flags) => play([`data/${name}.rondo.yaml`, ...flags], { cwd: root });

  test("passes the gate", async () => {
    const run = await playing("--coverage", "--manifest", join(folder(), "manifest.json"));
    expect(run.code).toBe(0);
    expect(run.cases.map((one) => one.name)).toContainValues(tools.map((tool) => `coverage: ${tool}`));
  });

  test.each([1, 2, 3])("matches its baselines in run %d", async () => {
    expect((await playing("--snapshot")).code).toBe(0);
  });
});
