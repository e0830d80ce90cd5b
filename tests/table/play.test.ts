import { describe, expect, test } from "bun:test";
import { truncateSync } from "node:fs";
import { join } from "node:path";
import { LIMITS } from "../../src/base/limits.ts";
import { folder } from "../support/folder.ts";
import { binary, refrain } from "../support/refrain.ts";
import { MIRROR, playRondo, read } from "../support/rondos.ts";
import { everything } from "../support/servers.ts";

const rondo = `
server: ${JSON.stringify(everything)}
rondo:
  - tool: echo
    args: { message: <<city>> }
    expect: { equals: "Echo: Malmö" }
  - tool: get-sum
    args: { a: <<amount>>, b: 1 }
    expect: { equals: "The sum of 1.5 and 1 is 2.5." }
`;

function play(args, { files, ...options }) {
  return refrain(["a.rondo.yaml", "--output", "json", ...args], {
    files: { "a.rondo.yaml": rondo, ...files },
    ...options,
  });
}

function outcomes({ code, stdout }) {
  return [code, ...JSON.parse(stdout).cases.map(({ status, source }) => `${status} ${source}`)];
}

/** Runs a shell script in which `$0` is the binary. */
async function shell(script, cwd) {
  const child = Bun.spawn(["bash", "-c", script, binary], { cwd, stdin: "ignore", stdout: "pipe", stderr: "pipe" });
  const [code, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
  return { code, stdout, stderr };
}

describe("the number 1.5 and the text Malmö are sent from", () => {
  test.each([
    ["declared.csv", "sep=;\nCity;Amount;\nMalmö;1,5;\n;;\n", 3],
    ["typed.csv", "city, amount\nMalmö, 1.5", 2],
    ["titled.csv", "Monthly cases,\n\ncity,amount\nMalmö,1.5\n", 4],
    ["tabs.TSV", "\ufeffcity\tamount\r\nMalmö\t1.5\r\n", 2],
    ["array.json", '[\n  {"city": "Malmö", "amount": 1.5}\n]', 2],
    ["lines.jsonl", '{"city": "Malmö", "amount": 1.5}\n', 1],
  ])("%s", async (name, content, line) => {
    const run = await play(["--data", name], { files: { [name]: content } });
    expect(outcomes(run)).toEqual([0, `passed ${name}:${line}`]);
    expect(run.stderr.includes("of title")).toBe(name === "titled.csv");
  });

  test("a file that needs --encoding and --delimiter", async () => {
    const files = { "t.csv": Buffer.from("city:amount\nMalmö:1.5\n", "latin1") };
    const refused = await play(["--data", "t.csv"], { files });
    expect([refused.code, refused.stderr]).toEqual([2, expect.stringContaining("--encoding")]);
    const run = await play(["--data", "t.csv", "--encoding", "windows-1252", "--delimiter", ":"], { files });
    expect(outcomes(run)).toEqual([0, "passed t.csv:2"]);
  });

  test("standard input, for each of two rondos", async () => {
    const stdin = "city,amount\nMalmö,1.5\n\nOslo,1.5\n";
    const run = await play(["b.rondo.yaml", "--data", "-"], { files: { "b.rondo.yaml": rondo }, stdin });
    const each = ["passed standard input:2", "failed standard input:4"];
    expect(outcomes(run)).toEqual([1, ...each, ...each]);
  });

  test("a pipe, crossed with --matrix", async () => {
    const script = `"$0" a.rondo.yaml --output json --data <(echo '{"city":"Malmö"}') --matrix amount=1.5,2`;
    const run = await shell(script, folder({ "a.rondo.yaml": rondo }));
    expect(outcomes(run)).toEqual([1, expect.stringMatching(/^passed \/dev\/fd/), expect.stringMatching(/^failed/)]);
  });
});

test("a mistake in the last row is shown before any row is played", async () => {
  const run = await play(["--data", "t.csv"], { files: { "t.csv": "city,amount\nMalmö,1.5\nOslo,1,5\n" } });
  expect(run.code).toBe(2);
  expect(run.stderr).toContain("t.csv:3");
  expect(run.stderr).toContain("3 | Oslo,1,5");
  expect(JSON.parse(run.stdout)).toMatchObject({ ok: false, passed: 0 });
});

describe("under a cap on memory and processor time", () => {
  const values = (count) => `"$(seq -s, ${count})"`;
  test.each([
    ["an endless line", "", "--data /dev/zero", "16 MiB"],
    ["an endless quoted cell", `(echo city,amount; echo '"'; yes a,1) |`, "--data -", "16 MiB"],
    ["an endless JSON row", `(echo '{"city":'; yes 1,) | tr -d '\\n' |`, "--data -", "16 MiB"],
    ["an endless JSON array", `(echo [; yes '{"city":"a"},') |`, "--data -", "256 MiB"],
    ["a large JSON array", "", "--data large.json", "JSON Lines"],
    ["a large matrix", "", `--matrix city=${values(10_000)} --matrix amount=${values(10_001)}`, "100 million"],
  ])("%s is refused", async (_, feed, args, limit) => {
    const cwd = folder({ "a.rondo.yaml": rondo, "large.json": "[" });
    truncateSync(join(cwd, "large.json"), LIMITS.jsonArrayBytes + 1);
    const run = await shell(`ulimit -d 524288 -t 10; ${feed} "$0" a.rondo.yaml ${args}`, cwd);
    expect([run.code, run.stderr + run.stdout]).toEqual([2, expect.stringContaining(limit)]);
  });
});

test("a cell that took its default shows it in reports, and keeps its baseline's key", async () => {
  const text = `keys: { unit: km, password: hunter2222, home: <<env.HOME>> }
data: [{ n: 1 }, { n: 2, unit: "", password: sesame1111, home: here }]
rondo: [{ tool: mirror, args: { n: <<n>>, unit: <<unit>>, password: <<password>>, home: <<home>> } }]`;
  const run = await playRondo(text, { server: MIRROR, args: ["--update", "--grep", "unit=km"] });
  expect(run.cases.map(({ name }) => name)).toEqual(["row 1: n=1, unit=km, password=***, home=<<env.HOME>>"]);
  expect(run.csv.rows[0].slice(0, 3)).toEqual(["1", "km", "***"]);
  expect(read(run, "t.rondo.yaml.snap")).toContain("n=1, unit=, ");
});
