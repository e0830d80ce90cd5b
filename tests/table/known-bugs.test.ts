import { beforeAll, describe, expect, test } from "bun:test";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { play, prove } from "../support/reports.ts";
import { EVERYTHING, playRondo, read, SCRIPTED, script, why } from "../support/rondos.ts";

const server = script(() => ({
  say: { run: ({ text }) => (text === "crash" ? process.exit(1) : (process.env.SAYS ?? text)) },
}));
const SAY = "rondo: [{ tool: say, args: { text: <<text>> }, expect: { contains: ok } }]\n";
const MARKED = `xfail: <<ticket>>\n${SAY}`;
const again = ({ cwd }, ...args) => play(["t.rondo.yaml", "--data", "t.csv", ...args], { cwd });

describe("a known bug on a real server", () => {
  const reason = 'CALC-12 <b>"#skip"</b>';
  let run = {};
  beforeAll(async () => {
    const rondo = `${EVERYTHING}xfail: <<ticket>>
rondo: [{ tool: get-sum, args: { a: <<a>>, b: 0.2 }, expect: { contains: is <<sum>>. } }]`;
    const table = `a,sum,ticket\n1,1.2,\n0.1,0.3," ${reason.replaceAll('"', '""')}"\n2,2.2,\n`;
    const args = ["--bail", "--quiet", "--report", "markdown=r.md", "--report", "otlp=r.json"];
    run = await playRondo(rondo, { table, args, env: { GITHUB_ACTIONS: "true" } });
  });

  test("is skipped, and neither fails nor stops the run", () => {
    expect(run).toMatchObject({ code: 0, statuses: ["passed", "skipped", "passed"] });
  });

  test("shows in the text, even when that is quiet", () => {
    expect(run.stdout).toMatch(/Known bugs\n.*\n {2}CALC-12 <b>"#skip"<\/b> +1 case +t\.csv:3 /);
    expect(run.stdout).toContain("2 passed, 1 skipped (1 known bug)");
  });

  test("is a TODO in TAP", () => {
    expect(run.tap.points[1]).toMatchObject({ ok: false, todo: reason, diag: { xfail: reason, expected: "is 0.3." } });
    expect(prove(run.paths.tap)?.ok).not.toBe(false);
  });

  test("is skipped in JUnit, with its failure", () => {
    expect(run.junit.cases[1].message).toStartWith(`known bug ${reason}: `);
    expect(run.junit.cases[1].body).toContain("0.30000000000000004");
  });

  test("has a field in JSON, and keeps its failed step", () => {
    expect(run.cases.map(({ xfail }) => xfail)).toEqual([undefined, reason, undefined]);
    expect(run.cases[1]).toMatchObject({ rerun: expect.stringContaining("--row 2"), steps: [{ status: "failed" }] });
  });

  test("shows in CSV, on the page and on GitHub", () => {
    expect(run.csv.rows[1][run.csv.header.indexOf("message")]).toStartWith(`known bug ${reason}: `);
    expect(run.html.text).toContain("<h2>Known bugs</h2>");
    expect(run.html.text).toContain(`<td>${Bun.escapeHTML(reason)}</td>`);
    expect(run.stdout + run.stderr).toMatch(/^::notice file=.*t\.csv,line=3,.*::known bug CALC-12/m);
  });

  test("shows in Markdown and in traces", () => {
    expect(read(run, "r.md")).toMatch(/Known bugs[^#]*CALC-12/);
    expect(read(run, "r.json")).toContain('{"key":"refrain.xfail","value":{"stringValue":"CALC-12');
  });

  test("survives refrain report", async () => {
    const rebuilt = await play(["report", run.paths.tap]);
    expect(rebuilt.code).toBe(0);
    expect(rebuilt.cases).toEqual(run.cases);
    expect(rebuilt.tap.points[1].todo).toBe(reason);
    expect(rebuilt.stdout).toContain("(1 known bug)");
  });
});

test("a marked row that passes fails, and one that plays nothing is just skipped", async () => {
  const rondo = MARKED.replace("{ tool", "{ when: text != 'none', tool");
  const run = await playRondo(rondo, { server, table: "text,ticket\nnone,T-1\nok,T-2\nok,\n", args: ["--bail"] });
  expect(run).toMatchObject({ code: 1, statuses: ["skipped", "failed"] });
  expect(why(run.cases[1])).toBe("the row passed, but xfail marks it as a known bug: T-2");
  expect(run.tap.text).not.toContain("# TODO");
});

test("a marked row may pass where tags leave steps out", async () => {
  const rondo = `xfail: <<ticket>>\nrondo:
  - { tool: say, args: { text: <<text>> } }
  - { tool: say, args: { text: bad }, expect: { contains: ok }, tags: [slow] }`;
  const run = await playRondo(rondo, { server, table: "text,ticket\nok,T-1\n", args: ["--skip-tags", "slow"] });
  expect(run).toMatchObject({ code: 0, statuses: ["passed"] });
  expect(run.tap.points[0].diag.notes).toContain("T-1 may be in a step that is left out");
});

test("a known crash is green by itself, and a secret in its reason is masked", async () => {
  const run = await playRondo(`secrets: [ticket]\n${MARKED}`, { server, table: "text,ticket\ncrash,hush-hush\n" });
  expect(run).toMatchObject({ code: 0, cases: [{ status: "skipped", xfail: "***" }] });
  expect(run.stdout + run.tap.text + run.html.text).not.toContain("hush-hush");
});

test("a word for no marks nothing", async () => {
  const unmarked = [null, false, undefined, 0, "FALSE", "false", " No ", "0"];
  unmarked.push(..."0.0 0,00 #N/A #REF! #DIV/0! #NAME? n N/A n.a. - — ? None NaN <NA> (blank) [] FALSCH".split(" "));
  const marks = ["TRUE", 7, "#12", "x", "✓", "0.5", "NO-1", "no retry yet", "#login"];
  const rows = [...unmarked, ...marks].map((ticket) => ({ text: "a", ticket }));
  const { statuses } = await playRondo(`data: ${JSON.stringify(rows)}\n${MARKED}`, { server });
  expect(statuses).toEqual([...unmarked.map(() => "failed"), ...marks.map(() => "skipped")]);
});

test.each([
  ["a row's own server", "server: { command: <<text>> }\n", 3],
  ["the one server", "server: { command: no-such-program }\n", 3],
  ["after", `${SCRIPTED}isolate: row\nafter: [{ assert: "false" }]\n`, 1],
])("a failure of %s is not hidden", async (_, head, code) => {
  expect((await playRondo(head + MARKED, { server, table: "text,ticket\nno-such-program,T-1\n" })).code).toBe(code);
});

test("a misspelt mark is refused before any call", async () => {
  const run = await playRondo(`xfail: <<tiket>>\n${SAY}`, { server, table: "text,ticket\nbad,T-1\n" });
  expect(run).toMatchObject({ code: 2, starts: [], stderr: expect.stringContaining('t.csv has a column "ticket"') });
});

test("a marked row proves nothing for coverage, even in a step that passes", async () => {
  const rondo = `xfail: <<ticket>>\ncoverage: { no_bad_args: { say: takes anything } }\nrondo:
  - { tool: say, args: { text: ok }, expect: { contains: ok } }
  - assert: text == 'ok'`;
  const covered = (table) => playRondo(rondo, { server, table, args: ["--coverage"] });
  const [marked, plain] = await Promise.all([covered("text,ticket\nbad,T-1\n"), covered("text,ticket\nok,\n")]);
  expect([marked.code, plain.code]).toEqual([1, 0]);
});

test("--rerun plays known bugs again, and shards merge with them", async () => {
  const first = await playRondo(MARKED, { server, table: "text,ticket\nok,\nbad,T-1\nok2,\n" });
  const [rerun, ...shards] = await Promise.all([
    again(first, "--rerun", first.paths.tap),
    again(first, "--shard", "1/2"),
    again(first, "--shard", "2/2"),
  ]);
  expect(rerun).toMatchObject({ code: 0, played: [{ row_number: 2, xfail: "T-1" }] });
  const merged = await play(["report", ...shards.map(({ paths }) => paths.tap)]);
  expect([merged.code, ...merged.cases.map(({ xfail }) => xfail)]).toEqual([0, undefined, "T-1", undefined]);
});

test("a marked row is held to its baseline, which --update neither writes, changes nor prunes", async () => {
  const rondo =
    "xfail: <<ticket>>\ncase: <<text>>\nrondo: [{ tool: say, args: { text: <<text>> } }, { assert: text != 'new' }]";
  const first = await playRondo(rondo, { server, table: "text,ticket\nold,\n", args: ["--update"] });
  const before = read(first, "t.rondo.yaml.snap");
  writeFileSync(join(first.cwd, "t.csv"), "text,ticket\nold,T-1\nnew,T-2\n");
  for (const flags of [["--snapshot"], ["--update", "--prune"]]) {
    const run = await play(["t.rondo.yaml", "--data", "t.csv", ...flags], { cwd: first.cwd, env: { SAYS: "wrong" } });
    expect(run.code).toBe(0);
    expect(run.cases.map(why)).toEqual(["the output differs from its baseline", expect.stringContaining("false")]);
    expect(readFileSync(join(first.cwd, "t.rondo.yaml.snap"), "utf8")).toBe(before);
  }
});

test("without a table, one of the rondo's steps must fail", async () => {
  const rondo = `xfail: T-1\nrondo:
  - { name: first, tool: say, args: { text: <<text>> }, expect: { contains: ok } }
  - { name: second, tool: say, args: { text: ok } }`;
  const said = (text) => playRondo(rondo, { server, args: ["-e", `text=${text}`, "--bail"] });
  const [failing, passing] = await Promise.all([said("bad"), said("ok")]);
  expect(failing).toMatchObject({ code: 0, cases: [{ xfail: "T-1" }, { status: "passed" }] });
  expect(passing).toMatchObject({ code: 1, statuses: ["passed", "passed", "failed"] });
  const rerun = await play(["t.rondo.yaml", "-e", "text=bad", "--rerun", failing.paths.tap], { cwd: failing.cwd });
  expect(rerun.played).toHaveLength(2);
});

test("validate excuses a marked row that does not fit, and lets one pass that does", async () => {
  const rondo = "xfail: <<ticket>>\nrondo: [{ tool: <<tool>> }]";
  const run = await playRondo(rondo, { command: "validate", server, table: "tool,ticket\nsay,T-1\ngone,T-2\n" });
  expect(run).toMatchObject({ code: 0, cases: [{ status: "passed" }, { xfail: "T-2" }] });
});

test("load leaves marked rows out, and refuses to have no others", async () => {
  const load = (table) => playRondo(MARKED, { command: "load", server, table, args: ["--iterations", "4"] });
  const [some, all] = await Promise.all([load("text,ticket\ncrash,T-1\nok,\n"), load("text,ticket\ncrash,T-1\n")]);
  expect([some.code, ...some.calls.map(({ args }) => args.text)]).toEqual([0, "ok", "ok", "ok", "ok"]);
  expect(all).toMatchObject({ code: 2, stderr: expect.stringContaining("nothing to load") });
});
