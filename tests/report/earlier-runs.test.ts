import { expect, test } from "bun:test";
import { Exit, FatalError } from "../../src/base/fatal.ts";
import { EarlierRuns, hasPassedWhole } from "../../src/features/rerun/earlier-runs.ts";
import { events, row, rowless, saved, written, zones } from "./runs.ts";

async function passedRows(file) {
  const earlier = new EarlierRuns();
  await earlier.read(file);
  return earlier;
}

function spares(earlier, file, values, columns) {
  const rondo = earlier.of({ file, columns });
  return rondo !== undefined && (values ? earlier.find(rondo, values, columns) > 0 : hasPassedWhole(rondo));
}

const read = async (...run) => passedRows(saved(await written("tap", events(...run))));
const among = (passed, values) => values.filter((tz) => spares(passed, zones.file, row(99, [tz]).row, ["tz"]));
const plain = { name: "plain", file: "plain.rondo.yaml", columns: [] };

test("a row counts by its values, unless a row with the same values did not pass", async () => {
  const statuses = [["a"], ["b", "failed"], ["c", "errored"], ["d", "skipped"], ["e"], ["e", "failed"], ["f"], ["f"]];
  const passed = await read(statuses.map(([tz, status], index) => row(index + 1, [tz], status)));
  expect(among(passed, [..."abcdefg"])).toEqual(["a", "f"]);
});

test("the rondo and the columns must be the same, but not their spelling or order", async () => {
  const suite = { ...zones, columns: ["a", "b"] };
  const passed = await read([row(1, ["1", "2"], "passed", { suite })]);
  expect(spares(passed, "./zones.rondo.yaml", { values: ["2", "1"] }, ["b", "a"])).toBe(true);
  expect(spares(passed, "zones.rondo.yaml", { values: ["1", "2"] }, ["b", "a"])).toBe(false);
  expect(spares(passed, "other.rondo.yaml", { values: ["1", "2"] }, ["a", "b"])).toBe(false);
  expect(spares(passed, "zones.rondo.yaml", undefined, [])).toBe(false);
});

test("nothing has passed where the after steps failed, or in a dry run", async () => {
  expect(among(await read([row(1, ["a"]), rowless("after", "failed")]), ["a"])).toEqual([]);
  expect(among(await read([row(1, ["a"])], { run: { dryRun: true } }), ["a"])).toEqual([]);
});

test("a rondo without a table has passed only if it ran to its end", async () => {
  const has = async (statuses, options) => {
    const cases = statuses.map((status, index) => rowless(`step ${index}`, status, { suite: plain }));
    return spares(await read(cases, { suites: [plain], ...options }), plain.file, undefined, []);
  };
  expect(await has(["passed", "skipped"])).toBe(true);
  expect(await has(["passed", "failed"])).toBe(false);
  expect(await has([])).toBe(false);
  expect(await has(["passed"], { stop: new FatalError(Exit.interrupted, [{ message: "interrupted" }]) })).toBe(false);
});

test("a cut-off report shows the rows before the cut", async () => {
  const values = Array.from({ length: 300 }, (_, index) => `zone ${index}`);
  const text = await written("tap", events(values.map((tz, index) => row(index + 1, [tz]))));
  const passed = await passedRows(saved(text.slice(0, text.indexOf('"zone 250"') + 5)));
  expect(among(passed, values)).toEqual(values.slice(0, 250));
});

test("a file that is missing or not ours is bad input", async () => {
  const refused = (message) => ({ exitCode: 2, message: expect.stringContaining(message) });
  await expect(passedRows(`${saved("")}.gone`)).rejects.toMatchObject(refused("no such file"));
  await expect(passedRows(saved("<testsuites/>"))).rejects.toMatchObject(refused("not a TAP report"));
});
