import { expect, test } from "bun:test";
import { refrain } from "../support/refrain.ts";
import { MIRROR, playRondo, read } from "../support/rondos.ts";

const RONDO = `data: t.jsonl
keys: { greeting: hi }
rondo: [{ tool: say, args: { text: <<greeting>> <<n>> }, expect: { not_contains: <<banned>> } }]`;

/** Each row has a key of its own, and row 200 has these too. */
const table = (late, rows = 250) =>
  Array.from({ length: rows }, (_, index) => {
    const n = index + 1;
    return JSON.stringify({ n, [`own${n}`]: "x", ...(n === 200 && late) });
  }).join("\n");

const playTable = (text, args = []) => playRondo(RONDO, { server: MIRROR, files: { "t.jsonl": text }, args });

test("reports gather the rare keys that the rondo does not read, and those that it reads count as ever", async () => {
  const { code, cases } = await playTable(table({ greeting: "yo", banned: "yo", api_key: 'sk-"4f9a"-71c0' }));
  expect(code).toBe(1);
  expect(cases.filter(({ status }) => status === "failed").map(({ row }) => row)).toEqual([
    { n: "200", greeting: "yo", banned: "yo", "(other keys)": "own200=x, api_key=***" },
  ]);
  expect(cases[249].name).toBe("row 250: n=250, greeting=hi, banned=, (other keys)=own250=x");
});

test("a hundred rare keys keep their columns", async () => {
  const rows = Array.from({ length: 100 }, (_, n) => JSON.stringify({ n, banned: "no", [`own${n}`]: "x" }));
  const { cases } = await playTable(rows.join("\n"));
  expect(Object.keys(cases[0].row)).toHaveLength(102);
});

test("--where reads a gathered key, and one that is misspelled earns its warning", async () => {
  const { cases, stderr } = await playTable(table({ banned: "no", greting: "yo" }), ["--where", 'own220 == "x"']);
  expect(cases.map(({ row }) => row.n)).toEqual(["220"]);
  expect(stderr).toContain('did you mean "greeting"?');
});

test("baselines and --rerun know such rows", async () => {
  const first = await playTable(table({ banned: "no" }), ["--update", "--report", "tap=first.tap"]);
  expect(read(first, "t.rondo.yaml.snap")).toContain('"n=250":\n    "say": "hi 250"');
  const again = (...args) => refrain(["t.rondo.yaml", "--output", "json", ...args], { cwd: first.cwd });
  expect((await again("--snapshot", "--report", "tap=second.tap")).code).toBe(0);
  await Bun.write(`${first.cwd}/t.jsonl`, table({ banned: "hi" }));
  const rerun = await again("--snapshot", "--rerun", "second.tap");
  expect(rerun.code).toBe(1);
  expect(JSON.parse(rerun.stdout).cases.filter(({ status }) => status === "failed")).toHaveLength(1);
});
