import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { cell, code, codeBlock, tableHead, tableRow } from "../../src/report/markdown/syntax.ts";
import { visible } from "../../src/report/paint.ts";
import { seeded } from "../support/property.ts";
import { refrain } from "../support/refrain.ts";
import { MIRROR, playRondo, read, SCRIPTED } from "../support/rondos.ts";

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
  expect(read(run, "r.md")).toBe("## Refrain: dry run\n\nNothing was started.\n");
});
