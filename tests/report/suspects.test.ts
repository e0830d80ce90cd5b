import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Suspects } from "../../src/report/suspects/suspects.ts";
import { seeded } from "../support/property.ts";
import { play } from "../support/reports.ts";
import { MIRROR, playRondo, read } from "../support/rondos.ts";
import { events, row, rowless, written, zones } from "./runs.ts";

const range = (length) => Array.from({ length }, (_, index) => index);
const dice = (...seed) => Bun.hash.murmur32v3(seed.join()) / 2 ** 32;

/** Every combination of columns a, b, c… with so many values each: a0, a1… */
function crossed(...sizes) {
  const add = (rows, size, axis) => {
    const name = "abcdef"[axis];
    return rows.flatMap((cells) => range(size).map((index) => ({ ...cells, [name]: `${name}${index}` })));
  };
  return sizes.reduce(add, [{}]);
}

/** `fault` gives a row's message, or true for the usual one, or nothing where the row passes. */
function suspectsOf(table, fault) {
  const suite = { ...zones, columns: Object.keys(table[0]) };
  const suspects = new Suspects();
  table.forEach((cells, index) => {
    const message = fault(cells, index);
    const problem = typeof message === "string" ? { message } : {};
    suspects.add(row(index + 1, Object.values(cells), message ? "failed" : "passed", { suite, ...problem }));
  });
  return suspects.list();
}

const findings = (table, fault) => suspectsOf(table, fault).flatMap((suspect) => suspect.findings);
const named = (table, fault) =>
  suspectsOf(table, fault)
    .flatMap((suspect) => suspect.groups.map(({ values }) => Object.values(values).join("+")))
    .sort();

test("a fault on one value is named, with its figures", () => {
  expect(suspectsOf(crossed(5, 8, 5), ({ a }) => a === "a1")).toEqual([
    {
      id: 1,
      suite: "zones",
      rondo: "zones.rondo.yaml",
      cause: "time is reported: the tool returned an error: unknown zone",
      example: "the tool returned an error: unknown zone",
      count: 40,
      rows: [41, 42, 43, 44, 45],
      findings: ["all 40 rows with `a=a1` failed; no other row did"],
      groups: [{ values: { a: "a1" }, rows: 40, failed: 40 }],
    },
  ]);
});

test("in any matrix, a planted value, two values or a pair are named and nothing else", () => {
  const size = fc.integer({ min: 4, max: 9 });
  const property = fc.property(size, size, size, fc.nat(3), fc.nat(3), (x, y, z, i, j) => {
    const table = crossed(x, y, z);
    const [one, other] = [`a${i}`, `c${j}`];
    expect(named(table, ({ c }) => c === other)).toEqual([other]);
    expect(named(table, ({ a, c }) => a === one || c === other)).toEqual([one, other]);
    expect(named(table, ({ b }) => b === "b0" || b === "b2")).toEqual(["b0", "b2"]);
    expect(named(table, ({ a, c }) => a === one && c === other)).toEqual([`${one}+${other}`]);
  });
  fc.assert(property, seeded(25));
});

test("random failures hardly ever name anything, at any size or rate", () => {
  let blamed = 0;
  for (const sizes of [
    [2, 3],
    [3, 4],
    [3, 4, 5],
    [2, 2, 2, 2, 2, 2],
    [10, 10, 6],
  ]) {
    for (const rate of [0.05, 0.3, 0.6, 0.95]) {
      for (const seed of range(20)) blamed += named(crossed(...sizes), (_, n) => dice(seed, rate, n) < rate).length;
    }
  }
  expect(blamed).toBeLessThanOrEqual(400 / 100);
});

test("a table too small to tell a fault from chance names nothing", () => {
  expect(suspectsOf(crossed(2, 2), ({ a }) => a === "a0")).toMatchObject([{ count: 2, findings: [] }]);
  expect(named(crossed(3, 4), ({ a }) => a === "a0")).toEqual(["a0"]);
});

test("where every row fails, no value is to blame, even if the messages follow a column", () => {
  expect(findings(crossed(2, 30), ({ a }) => (a === "a0" ? "refused" : "timed out"))).toEqual([]);
});

test("a fault is found among random failures, and an unreliable value is named as such", () => {
  const table = crossed(5, 8, 10);
  expect(findings(table, ({ a }, n) => a === "a1" || n % 97 === 3)).toEqual([
    "all 80 rows with `a=a1` failed; 4 other rows failed this way",
  ]);
  expect(findings(table, ({ a }, n) => a === "a1" && dice(n) < 0.4)).toEqual([
    expect.stringMatching(/^\d\d of 80 rows with `a=a1` failed; no other row did$/),
  ]);
});

test("each cause has its own suspects", () => {
  const fault = ({ a, b, c }) => (a === "a0" && "refused") || (b === "b1" && c === "c2" && "timed out");
  expect(findings(crossed(8, 4, 5), fault)).toEqual([
    "all 20 rows with `a=a0` failed; no other row failed this way",
    "all 8 rows with `b=b1` and `c=c2` failed; no other row failed this way",
  ]);
});

test("a value within another is not named, and one that always goes with it is", () => {
  const table = crossed(12, 10).map(({ a, b }) => {
    const land = Number(a.slice(1)) % 3;
    return { city: a, land: `l${land}`, money: `m${land}`, b, fixed: "x" };
  });
  expect(findings(table, ({ land }) => land === "l1")).toEqual([
    "all 40 rows with `land=l1` (the same rows have `money=m1`) failed; no other row did",
  ]);
});

test("columns with very many values are left out, and the counts of the others stay exact", () => {
  const table = crossed(10, 20, 25).map((cells, n) => ({ id: `id${n}`, ...cells, text: `${"x".repeat(300)}${n}` }));
  expect(findings(table, ({ a, b }) => a === "a9" && b === "b3")).toEqual([
    "all 25 rows with `a=a9` and `b=b3` failed; no other row did",
  ]);
});

test("a pair is found among fifty columns", () => {
  const table = range(600).map((n) => Object.fromEntries(range(50).map((k) => [`k${k}`, `${k}:${dice(n, k) < 0.5}`])));
  expect(named(table, ({ k7, k45 }) => k7 === "7:true" && k45 === "45:false")).toEqual(["7:true+45:false"]);
});

test("a cause leaves out the row's values, numbers, ids and quoted text", () => {
  const table = ["Mars/Olympus", "a", "New York", "12"].map((tz) => ({ tz }));
  const fault = ({ tz }, n) => `bad zone ${tz} after ${n}.5ms (request 9f${n}c-77ab): "${"no ".repeat(n)}"`;
  expect(suspectsOf(table, fault)).toMatchObject([
    { cause: "time is reported: bad zone … after … (request …): …", count: 4 },
  ]);
});

test("the number of causes is bounded, and no row is lost", () => {
  const suspects = suspectsOf(crossed(100), (_, n) => `fault ${"z".repeat(n + 1)}`);
  expect(suspects).toHaveLength(21);
  expect(suspects[0]).toMatchObject({ cause: "other causes", count: 80 });
});

test("only failed rows are counted, and one alone is no pattern", () => {
  const suspects = new Suspects();
  expect(suspects.add(row(1, ["a"]))).toBeUndefined();
  expect(suspects.add(rowless("after", "failed"))).toBeUndefined();
  expect(suspects.add(row(2, ["b"], "failed"))).toMatchObject({ seen: 1 });
  expect(suspects.list()).toEqual([]);
  expect(suspects.add(row(3, ["c"], "errored"))).toMatchObject({ seen: 2 });
  expect(suspects.list()).toMatchObject([{ count: 2, rows: [2, 3] }]);
});

test("two unnamed steps that fail alike are told apart in every format, even on one line, and after a merge", async () => {
  const say = (key) => `{ tool: say, args: { text: <<${key}>> }, expect: { not_contains: bad } }`;
  const table = "a,b\nbad,ok\nbad,ok\nbad,ok\nok,bad\nok,bad\n";
  const run = await playRondo(`rondo: [${say("a")}, ${say("b")}]`, { server: MIRROR, table });
  const again = await play(["report", run.paths.tap, "--report", "markdown=r.md"]);
  const causes = [9, 78].map((column) => `say (t.rondo.yaml:2:${column}): the output must not contain …`);
  for (const { json, stdout, html } of [run, again]) {
    expect(json.suspects).toMatchObject([
      { cause: causes[0], rows: [1, 2, 3] },
      { cause: causes[1], rows: [4, 5] },
    ]);
    for (const text of [stdout, html.text, read(again, "r.md")])
      for (const cause of causes) expect(text).toContain(cause);
  }
});

test("the text names the rondo of each cause where several have failed", async () => {
  const failing = (suite) => [1, 2].map((number) => row(number, ["Mars"], "failed", { suite }));
  const text = await written("text/text", events([...failing(zones), ...failing({ ...zones, file: "more.yaml" })]));
  expect(text.match(/\(\S+, row 1, 2\)/g)).toEqual(["(zones.rondo.yaml, row 1, 2)", "(more.yaml, row 1, 2)"]);
});
