import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { badInput } from "../../src/base/fatal.ts";
import { seeded } from "../support/property.ts";
import { prove, readTap } from "../support/reports.ts";
import { events, hostileCases, row, saved, written, zones } from "./runs.ts";

const proved = (text) => prove(saved(text));
const withProve = test.skipIf(!proved("1..0\n"));

test("each row is a test with its values, and a failure says where and why", async () => {
  const failed = { ...row(2, ["Mars/Olympus"], "failed"), rerun: "refrain play zones.rondo.yaml --row 2" };
  const text = await written("tap", events([row(1, ["UTC"]), failed]));
  expect(text.replace(/^# refrain .*\n/gm, "")).toBe(`TAP version 13
ok 1 - row 1: tz=UTC
  ---
  rondo: "zones.rondo.yaml"
  source: "zones.csv:2"
  row_number: 1
  row:
    "tz": "UTC"
  duration_ms: 1.2
  ...
not ok 2 - row 2: tz=Mars/Olympus
  ---
  rondo: "zones.rondo.yaml"
  source: "zones.csv:3"
  row_number: 2
  row:
    "tz": "Mars/Olympus"
  duration_ms: 1.2
  status: "failed"
  step: "time is reported"
  at: "zones.rondo.yaml:9"
  message: "the tool returned an error: unknown zone"
  rerun: "refrain play zones.rondo.yaml --row 2"
  ...
1..2
`);
  expect(text).toMatch(/\n# refrain end \{"exitCode":1,.*\n1\.\.2\n$/);
});

test("tap-parser gives back every row, and no text changes a verdict", async () => {
  const property = fc.asyncProperty(hostileCases, async (cases) => {
    const text = await written("tap", events(cases));
    const { points, errors, ok } = readTap(text);
    expect(errors).toEqual([]);
    expect(text).not.toMatch(/[^\P{Cc}\n\t]/u);
    expect(ok).toBe(cases.every(({ status }) => status === "passed" || status === "skipped"));
    expect(points).toHaveLength(cases.length);
    cases.forEach(({ status, suite, row, steps }, index) => {
      const { ok, skip, todo, diag } = points[index];
      expect([skip ? "skipped" : ok ? "passed" : diag.status, todo]).toEqual([status, false]);
      expect([diag.rondo, diag.source, diag.message]).toEqual([suite.file, row?.source, steps[0].problems[0]?.message]);
      expect(suite.columns.map((column) => diag.row[column])).toEqual(row?.values ?? []);
    });
  });
  await fc.assert(property, seeded());
});

withProve("prove reads hostile text, and counts the same failures", async () => {
  const cases = (await fc.sample(hostileCases, seeded(100))).flat();
  const failures = cases.filter(({ status }) => status === "failed" || status === "errored");
  const { output } = proved(await written("tap", events(cases)));
  expect(output).toContain(`Tests: ${cases.length} Failed: ${failures.length})`);
  expect(output).not.toMatch(/Parse errors|TODO passed/);
});

withProve("the longest values and column names suit both readers", async () => {
  const suite = { ...zones, columns: ["a", "b", "c".repeat(5000)] };
  const values = ["\u2028".repeat(16_000), "\x01".repeat(16_000), "語".repeat(16_000)];
  const text = await written("tap", events([{ ...row(1, values, "passed", { suite }), name: "row 1" }]));
  expect(proved(text).ok).toBe(true);
  expect(Object.values(readTap(text).points[0].diag.row)).toEqual(values);
});

withProve("a shard without rows passes", async () => {
  const text = await written("tap", events([], { suites: [zones], run: { shard: { index: 3, count: 3 } } }));
  expect(readTap(text)).toMatchObject({ ok: true, errors: [] });
  expect(proved(text).ok).toBe(true);
});

withProve.each([[[]], [[row(1, ["UTC"])]]])("a run that stops bails out (%#)", async (cases) => {
  const stop = badInput({ message: "no key\nnamed # x", place: { file: "a.yaml", line: 3 } });
  const text = await written("tap", events(cases, { stop }));
  expect(readTap(text)).toMatchObject({ ok: false, errors: [], bailout: "a.yaml:3: no key\\nnamed # x" });
  expect(proved(text).ok).toBe(false);
});
