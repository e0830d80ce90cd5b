import { grouped } from "../../src/base/words.ts";
import { bulkyRondo, write } from "./inputs.ts";
import { cpuTimeOf } from "./measure.ts";

/** A rondo and the lines of its table, in CSV or JSON. Every row fails, so that the reports have the most to do. */
type Input = readonly [rondo: string, lines: readonly string[]];

const REPORTS = ["tap", "junit", "json", "csv", "html"].flatMap((format) => ["--report", `${format}=report.${format}`]);
const FAILS = { contains: "absent" };

function times(count: number, make: (index: number) => string): string[] {
  return Array.from({ length: count }, (_, index) => make(index));
}

function wideTable(width: number): Input {
  const columns = times(width, (index) => `c${index}`);
  const args = Object.fromEntries(columns.map((name) => [name, `<<${name}>>`]));
  const rows = times(10, (row) => times(width, (index) => `v${(row + index) % 3}`).join());
  return [bulkyRondo("wide", ["1"], { args, expect: FAILS }), [columns.join(), ...rows]];
}

/** The secrets all begin with the letter that the output is full of. */
function secretLengths(lengths: number): Input {
  const step = { args: { secret: "<<secret>>", filler: "s ".repeat(500) }, expect: FAILS };
  const rows = times(2000, (index) => `s${index}`.padEnd(8 + (index % lengths), "x"));
  return [bulkyRondo("secrets", ["1"], step, { secrets: ["secret"] }), ["secret", ...rows]];
}

function unknownTools(count: number): Input {
  const rondo = bulkyRondo("unknown", [String(count)], { tool: "<<tool>>", expect: FAILS });
  return [rondo, ["tool", ...times(count, (index) => `get_recrod_${index}`)]];
}

function ownKeys(rows: number): Input {
  const rondo = bulkyRondo("keys", ["1"], { args: { n: "<<n>>" }, expect: FAILS });
  return [rondo, times(rows, (n) => JSON.stringify({ n, [`key${n}`]: "own" }))];
}

/** Half of the items are as wanted. Each of the others has one of the two wanted fields, so neither rules them out. */
function equalItems(count: number): Input {
  const list = (item: (index: number) => object): object[] => Array.from({ length: count }, (_, index) => item(index));
  const odd = (index: number): object => (index % 2 ? { id: 1, state: "old" } : { id: 2, state: "new" });
  const found = list((index) => (index < count / 2 ? odd(index) : { id: 1, state: "new" }));
  write("wanted.json", JSON.stringify({ items: list(() => ({ id: 1, state: "new" })) }));
  const step = { unordered: true, expect: { json: "<<wanted | file>>" } };
  const reply = write("found.json", JSON.stringify({ items: found }));
  return [bulkyRondo("equal", ["1", reply], step), ["wanted", "wanted.json"]];
}

/** What ten times the input costs. Up to ten times as much is in proportion. */
export function growth(refrain: string): void {
  const kinds = [
    ["columns, all used, in 10 rows", wideTable, 2000],
    ["lengths among 2,000 secrets", secretLengths, 50],
    ["tools, and as many rows that miss", unknownTools, 500],
    ["JSON rows with keys of their own", ownKeys, 1000],
    ["equal items, unordered", equalItems, 10_000],
  ] as const;
  const cost = ([rondo, lines]: Input): number => {
    const table = write("growth.table", `${lines.join("\n")}\n`);
    return cpuTimeOf({ command: [refrain, rondo, "--data", table, ...REPORTS], exitCode: 1 }, 3);
  };
  console.log("\nTen times the input, in CPU time, with every report written");
  for (const [name, inputOf, size] of kinds) {
    const [small, large] = [cost(inputOf(size)), cost(inputOf(10 * size))];
    const figures = `${grouped(size)} in ${small.toFixed(0)} ms, ${grouped(10 * size)} in ${large.toFixed(0)} ms`;
    console.log(`  ${name.padEnd(36)}${figures}; ${(large / small).toFixed(1)} times`);
  }
}
