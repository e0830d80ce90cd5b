import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { cell, code, codeBlock, tableHead, tableRow } from "../../src/report/markdown-syntax.ts";
import { visible } from "../../src/report/printable.ts";
import { seeded } from "../support/property.ts";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { MIRROR, playRondo, read, SCRIPTED, SCRIPTED_WORDS, script } from "../support/rondos.ts";
import { commandLine } from "../support/servers.ts";
import { events, row, step, written } from "./runs.ts";

const html = (markdown) => Bun.markdown.html(markdown, { autolinks: true });
const tagsIn = (markdown) => new Set(html(markdown).match(/(?<=<)\w+/g));
const REPORT = ["--report", "markdown=r.md"];
const SAYS = "rondo: [{ name: says, tool: say, args: { text: <<text>> }, expect: { not_contains: bad } }]";

test("any text stays text, in a line, a table and a block", () => {
  const pieces = ["`", "```", "|", "\\", " ", "\n", "*", "<b>", "[a](b)", "@x", "www.a.invalid", "&amp;", "#", "a"];
  const texts = fc.array(fc.constantFrom(...pieces), { maxLength: 12 }).map((parts) => `x${parts.join("")}`);
  const shown = (markdown, tag) =>
    new RegExp(`<${tag}>(.*)</${tag}>`, "s").exec(html(markdown))[1].replace(/<\/?code.*?>/g, "");
  fc.assert(
    fc.property(texts, (text) => {
      const escaped = Bun.escapeHTML(visible(text));
      expect(shown(code(text), "p")).toBe(escaped);
      expect(shown(`${tableHead(["h"])}\n${tableRow([cell(text)])}`, "td").trim()).toBe(escaped.trim());
      expect(shown(codeBlock([visible(text)], 1000), "pre")).toBe(`${escaped}\n`);
    }),
    seeded(500),
  );
});

test("it shows the verdict, suspects, failures and coverage, with secrets masked, also from refrain report", async () => {
  const rows = 'tr,"bad <img src=x> ```"\ntr,bad [a](b) hunter2\nen,fine\nde,fine\nen,good\n';
  const table = `lang,text\n${rows.repeat(5)}`;
  const rondo = `keys: { pin: hunter2 }\nsecrets: [pin]\n${SAYS.replace("<<text>>", "<<lang>> <<text>>")}`;
  const run = await playRondo(rondo, { server: MIRROR, table, args: [...REPORT, "--coverage"] });
  const page = read(run, "r.md");
  expect(page).toStartWith("## ❌ Refrain: failed\n\n15 passed, 12 failed in ");
  for (const piece of ["all 10 rows with `lang=tr` failed", "bad [a](b) ***", "--row 2", "| ✗ | `mirror` | `fail` |"])
    expect(page).toContain(piece);
  expect(tagsIn(page).intersection(new Set(["a", "img"]))).toEqual(new Set());
  const again = await refrain(["report", run.paths.tap, "--output", "markdown"], { cwd: run.cwd });
  expect(again.stdout.replace(/ in \S+/, "")).toBe(page.replace(/ in \S+/, ""));
});

test("it fits into a comment however much fails, and counts what it leaves out", async () => {
  const steps = Array.from(
    { length: 150 },
    (_, n) => `{ name: s${n}, tool: say, args: { text: bad <<long>> }, expect: { not_contains: bad } }`,
  );
  const run = await playRondo(`keys: { long: ${"é".repeat(3000)} }\nrondo: [${steps}]`, {
    server: MIRROR,
    args: REPORT,
  });
  const page = read(run, "r.md");
  expect(Buffer.byteLength(page)).toBeLessThan(65_536);
  expect(page.match(/^✗ /gm).length + Number(/^And (\d+) more/m.exec(page)[1])).toBe(150);
});

test("a run that stops says why, and names the rondos that never played", async () => {
  const rondo = `keys: { text: a }\n${SAYS}`;
  const files = {
    "server.mjs": MIRROR,
    "a.rondo.yaml": SCRIPTED + rondo,
    "b.rondo.yaml": `server: { command: nope }\n${rondo}`,
    "c.rondo.yaml": SCRIPTED + rondo,
  };
  const { code: exitCode, stdout } = await refrain([".", "--output", "markdown"], { files });
  expect(exitCode).toBe(3);
  expect(stdout).toStartWith("## ❌ Refrain: did not finish");
  expect(stdout).toContain("cannot start nope");
  expect(stdout).toContain(
    "| – | `b.rondo.yaml` | not played |\n| – | `c.rondo.yaml` | not played |\n| ✓ | `a.rondo.yaml` | 1 passed |",
  );
});

test("a dry run is not called passed", async () => {
  const run = await playRondo(SAYS, { server: MIRROR, table: "text\na", args: [...REPORT, "--dry-run"] });
  expect(read(run, "r.md")).toStartWith("## Refrain: dry run\n\nNothing was started.\n\n### What was tested\n");
});

test("a long message hides neither the next failed step nor the rerun command", async () => {
  const steps = [step("failed", { stderr: "at work\n".repeat(1000) }), step("failed", { message: "the second" })];
  const page = await written("markdown", events([{ ...row(1, ["Mars"], "failed"), steps, rerun: "refrain again" }]));
  expect(page).toMatch(/more characters\)\n.*the second.*rerun +refrain again/s);
});

test("differences, flaky rows, known bugs, outputs, artifacts and warnings show here and on the page, also from refrain report", async () => {
  const server = script(() => {
    let rolls = 0;
    console.log("hello there");
    const isOld = process.argv.includes("old");
    const answers = { differs: () => isOld, flaky: () => (++rolls % 2 ? "bad" : "fine") };
    return { say: { run: ({ text }) => String(answers[text]?.() ?? text) } };
  });
  const args = ["--against", commandLine({ command: SCRIPTED_WORDS[0], args: ["server.mjs", "old"] }), "--repeat", "2"];
  const run = await playRondo(`xfail: <<bug>>\n${SAYS}`, {
    server,
    table: "text,bug\ndiffers,\nflaky,\nbad,BUG-7\n",
    args: [...args, "--verbose", "--artifacts", "kept", ...REPORT],
  });
  const again = await play(["report", run.paths.tap, ...REPORT]);
  for (const one of [run, again]) {
    const page = read(one, "r.md");
    expect(page).toContain("(1 with a difference, 1 flaky, 1 known bug)");
    for (const piece of ["+ false", "flaky: passed 1 of 2", "`BUG-7`", "output  false", "kept/t/row-1", "hello there"])
      expect(page).toContain(piece);
    const cases = JSON.parse(/id="cases">(.*?)<\/script>/s.exec(one.html.text)[1]);
    expect(cases.map(({ traits }) => traits)).toEqual([["differs"], ["flaky"], ["known-bug"]]);
    expect(one.html.text).toMatch(/id="warnings".*hello there/s);
  }
});

test("the suite in which a run ended early has no mark of a pass", async () => {
  const passed = (file) => ({ ...row(1, ["x"]), suite: { name: file, file, columns: ["a"] } });
  const stop = { exitCode: 3, problems: [{ message: "the service died" }] };
  const page = await written("markdown", events([passed("a.yaml"), passed("b.yaml")], { stop }));
  expect(page).toContain("| ✓ | `a.yaml` | 1 passed |");
  expect(page).toContain("| – | `b.yaml` | 1 passed (cut short) |");
});

test("of many problems, it shows those that fit whole, what they share once, and counts the rest", async () => {
  const shared = { facts: [["refused by", "Gemini"]], hint: "add items" };
  const problems = Array.from({ length: 25 }, (_, n) => ({
    message: `tool ${n}: ${"no items ".repeat(20)}`,
    ...shared,
  }));
  const result = row(1, ["x"], "failed");
  const steps = [{ ...result.steps[0], problems, moreProblems: 40, sent: "{}" }];
  const page = await written("markdown", events([{ ...result, steps }], { run: { rondos: ["zones.rondo.yaml"] } }));
  const shown = page.match(/tool \d+: (no items ?){20}$/gm).length;
  expect(shown).toBeGreaterThan(10);
  expect(page).toContain(`and ${65 - shown} more problems\n  sent  get_time {}`);
  expect(page.match(/refused by|add items/g)).toEqual(["refused by", "add items"]);
  expect(page).toContain("` in `zones.rondo.yaml`");
});
