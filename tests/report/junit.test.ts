import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { unavailable } from "../../src/base/fatal.ts";
import { visible } from "../../src/report/printable.ts";
import { seeded } from "../support/property.ts";
import { readJunit } from "../support/reports.ts";
import { events, hostileCases, row, written, zones } from "./runs.ts";

const junit = async (...run) => readJunit(await written("junit", events(...run)));

/** What XML 1.0 cannot hold comes back spelled out. */
const asXml = (text) => text.replace(/[^\t\n\r -\ud7ff\ue000-\ufffd\u{10000}-\u{10ffff}]/gu, visible);

test("a failure carries its row as properties and in its body", async () => {
  const { cases } = await junit([row(2, ["Mars/Olympus"], "failed", { expected: "noon", actual: "dusk" })]);
  expect(cases[0]).toMatchObject({
    name: "tz=Mars/Olympus",
    classname: "zones",
    file: "zones.rondo.yaml",
    time: "0.001",
    properties: { source: "zones.csv:3", row_number: "2", "row.tz": "Mars/Olympus" },
    message: "the tool returned an error: unknown zone",
  });
  expect(cases[0].body).toMatch(/^row 2: .*zones.rondo.yaml:9.*expected +noon.*actual +dusk.*tz=Mars\/Olympus/s);
});

test("an XML parser gives back every row, and no text changes a verdict", async () => {
  const property = fc.asyncProperty(hostileCases, async (cases) => {
    const read = await junit(cases);
    expect(read.text).not.toMatch(/[^\P{Cc}\n\t]/u);
    expect(read.cases.map(({ status }) => status)).toEqual(cases.map(({ status }) => status));
    cases.forEach(({ name, suite, row }, index) => {
      const label = asXml(row ? name.replace(/^row \d+: /, "") || "row" : name);
      expect(read.cases[index].name).toMatch(new RegExp(`^${RegExp.escape(label)}( \\(\\d+\\))*$`));
      const values = suite.columns.map((column) => read.cases[index].properties[`row.${asXml(column)}`]);
      expect(values).toEqual(row?.values.map(asXml) ?? []);
    });
  });
  await fc.assert(property, seeded());
});

test("a run that stops has a case with an error, also before any suite", async () => {
  const stop = unavailable({ message: "cannot start <server>", stderr: "boom" });
  const { cases, errors } = await junit([], { stop });
  expect(errors).toBe(1);
  expect(cases[0]).toMatchObject({ message: "cannot start <server>", body: expect.stringContaining("boom") });
});

test("rondos that share a name stay apart", async () => {
  const other = { ...zones, file: "old/zones.rondo.yaml" };
  const { cases } = await junit([row(1, ["UTC"]), row(1, ["UTC"], "failed", { suite: other })]);
  expect(cases.map((one) => one.classname)).toEqual(["zones", "zones (old/zones.rondo.yaml)"]);
});

test("suites too large for memory keep their order and their counts", async () => {
  const rows = (suite, status) => Array.from({ length: 3000 }, (_, n) => row(n + 1, [`é😀${n}`], status, { suite }));
  const cases = [...rows(zones, "passed"), ...rows({ ...zones, name: "more" }, "failed")];
  const read = await junit(cases);
  expect(read.suites.map(({ tests, failures }) => [tests, failures])).toEqual([
    [3000, 0],
    [3000, 3000],
  ]);
  expect(read.cases.map((one) => one.name)).toEqual(cases.map(({ row }) => `tz=${row.values[0]}`));
});
