import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { clip } from "../../src/base/words.ts";
import { events, hostile, hostileCases, rowless, written } from "../report/runs.ts";
import { seeded } from "../support/property.ts";
import { refrain } from "../support/refrain.ts";
import { MIRROR, playRondo, script } from "../support/rondos.ts";
import { green, prices, range, rowsOf, sixRondos, stop, suiteOf } from "./sample-runs.ts";

/** The text of each element that the selector finds, with its spaces folded and its entities as they are. */
function textsIn(html, selector) {
  const found = [];
  const handlers = { element: () => void found.push([]), text: ({ text }) => void found.at(-1).push(text) };
  new HTMLRewriter().on(selector, handlers).transform(html);
  return found.map((pieces) => pieces.join("").replace(/\s+/g, " ").trim());
}

function attributesIn(html, selector, name) {
  const found = [];
  new HTMLRewriter().on(selector, { element: (one) => void found.push(one.getAttribute(name)) }).transform(html);
  return found;
}

const page = (cases, options) => written("html", events(cases, options));
const notice = (level, message) => ({ type: "notice", level, problem: { message } });

const gap = { ...rowless("coverage: add", "failed", { suite: suiteOf("coverage") }), inPanel: true };
const coverage = {
  type: "panel",
  panel: {
    key: "coverage",
    title: "Coverage: 1 of 2 tools pass",
    head: ["tool", "detail"],
    rows: [
      { status: "passed", cells: ["echo", "asserted"] },
      { status: "failed", cells: ["add", "never called"] },
      { cells: ["", "add a step"] },
    ],
  },
};

test("several rondos are listed with their files and counts, failing ones first", async () => {
  const html = await written("html", sixRondos());
  expect(textsIn(html, "h1")).toEqual(["Failed 2 of 6 suites"]);
  expect(textsIn(html, "#suites tbody tr")).toEqual([
    "✕ twins twins.rondo.yaml 1 passed, 5 failed",
    "✕ prices prices.rondo.yaml 152 passed, 76 failed, 12 skipped",
    "– idle.rondo.yaml not played",
    "✓ first first.rondo.yaml 6 passed",
    "✓ steps steps.rondo.yaml 1 passed",
    "✓ last last.rondo.yaml 6 passed",
  ]);
});

test("the headline blames coverage for its own failure, and no rondo", async () => {
  expect(textsIn(await page([...green("sums"), gap]), "h1")).toEqual(["Failed coverage"]);
  expect(textsIn(await page([...prices, gap]), "h1")).toEqual(["Failed prices and coverage"]);
});

test("uncovered tools come first, each with its hint, here and in Markdown", async () => {
  const run = events([gap], { extra: [coverage] });
  const rows = textsIn(await written("html", run), ".panel tbody tr");
  expect(rows).toEqual(["✕ addnever called", "add a step", "✓ echoasserted"]);
  expect(await written("markdown", run)).toMatch(/never called.*\n.*add a step.*\n.*asserted/);
});

test("a dry run is headed as one, and shows what each row would send", async () => {
  const rondo = "rondo: [{ tool: say, args: { text: <<text>> }, expect: { contains: o } }]";
  const { html } = await playRondo(rondo, { server: MIRROR, table: "text\nhello\nworld\n", args: ["--dry-run"] });
  expect(textsIn(html.text, "h1")).toEqual(["Dry run t"]);
  const cases = JSON.parse(textsIn(html.text, "#cases")[0]);
  expect(cases.map(({ message }) => message)).toEqual(['say {"text":"hello"}', 'say {"text":"world"}']);
});

test("validate is headed as valid, and never as passed, also when its report is merged", async () => {
  const rondo = "rondo: [{ tool: say, args: { text: a }, expect: { contains: b } }]";
  const { html, paths } = await playRondo(rondo, { server: MIRROR, command: "validate" });
  expect(textsIn(html.text, "h1")).toEqual(["Valid t"]);
  const { stdout } = await refrain(["report", paths.tap, "--output", "markdown"]);
  expect(stdout).toStartWith("## Refrain: valid, and no tool was called\n");
});

test("an unfinished run's bar leaves room for the rows that were not played", async () => {
  const rondos = ["sums.rondo.yaml", "next.rondo.yaml"];
  const html = await page(green("sums"), { run: { expectedRows: 24, rondos }, stop });
  expect(textsIn(html, "h1")).toEqual(["Did not finish after 0 of 2 suites"]);
  expect(attributesIn(html, ".bar rect", "width")).toEqual(["25.00%", "75.00%"]);
  expect(textsIn(html, ".figures li")).toEqual(["6 passed", "18 not played"]);
  expect(textsIn(html, "#suites tbody tr")[0]).toBe("– sums sums.rondo.yaml 6 passed (cut short)");
  expect(attributesIn(await page(green("sums"), { stop }), ".bar rect", "class")).toEqual(["passed", "unplayed"]);
});

test("notes do not crowd out warnings, and those that are left out are counted", async () => {
  const extra = [...range(130).map((n) => notice("note", `n${n}`)), notice("warning", "stray text")];
  const html = await page(green("sums"), { extra });
  expect(textsIn(html, "#warnings pre")).toEqual(["warning: stray text"]);
  expect(textsIn(html, ".figures li")).toEqual(["6 passed", "1 warning"]);
  expect(textsIn(html, "#notes p")).toEqual(["And 30 more."]);
});

test("without the script, a common cause hides no rare one, and the rest are counted", async () => {
  const fate = ({ n }) => ["failed", { message: n === 299 ? "rare" : "common" }];
  const table = range(300).map((n) => ({ n }));
  const html = await page(rowsOf("many", table, fate));
  expect(textsIn(html, "#plain .message")).toEqual([...range(200).map(() => "common"), "rare"]);
  expect(textsIn(html, "#plain > p")[0]).toStartWith("And 99 more.");
});

test("no text of a run adds an element or an attribute", async () => {
  const shapeOf = (html) => {
    const shape = [];
    const element = (one) => void shape.push([one.tagName, ...[...one.attributes].map(([name]) => name)].join());
    new HTMLRewriter().on("*", { element }).transform(html);
    return shape;
  };
  const property = fc.asyncProperty(hostileCases, hostile, async (cases, text) => {
    const panel = { key: text, title: text, head: [text], rows: [{ status: "failed", cells: [text] }] };
    const run = events(cases, { extra: [notice("warning", text), { type: "panel", panel }] });
    const harmless = JSON.parse(JSON.stringify(run).replaceAll("<", "‹").replaceAll("'", "’"));
    expect(shapeOf(await written("html", run))).toEqual(shapeOf(await written("html", harmless)));
  });
  await fc.assert(property, seeded(60));
});

test("the policy allows the page's own script and style, and nothing else", async () => {
  const [policy] = attributesIn(await page(prices), "meta[http-equiv]", "content");
  expect(policy.replace(/sha256-[\w+/=]+/g, "HASH")).toBe(
    "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'HASH'; script-src 'HASH'",
  );
});

test("latency counts every play of --repeat and every try, also when the report is merged", async () => {
  const server = script(() => {
    let calls = 0;
    const run = () => new Promise((resolve) => setTimeout(resolve, ++calls === 2 ? 300 : 0, String(calls)));
    return { count: { run }, other: { run: () => "1" } };
  });
  const rondo = `rondo:
  - { tool: count, expect: { not_contains: "4" } }
  - { tool: other, retry: { retries: 1, delay: 0ms, until: "output == '1' && n == 'a'" }, ignore_errors: true }`;
  const run = await playRondo(rondo, { server, table: "n\na\nb\n", args: ["--repeat", "3"] });
  const merged = await refrain(["report", run.paths.tap, "--output", "html"]);
  for (const html of [run.html.text, merged.stdout]) {
    const [count, other] = textsIn(html, "#latency tbody tr").map((row) => row.split(" "));
    // The second row tries its second step twice in each play.
    expect([count[0], other[0]]).toEqual(["count", "other"]);
    expect(textsIn(html, "#latency tbody td:nth-child(2)")).toEqual(["6", "9"]);
    expect(textsIn(html, "#latency tbody td:nth-child(5)")[0]).toMatch(/^([3-9]\d\d|29\d)ms$|\ds$/);
  }
  expect(run.cases[0].steps[0].other_calls.map(({ target }) => target)).toEqual(["count", "other", "count", "other"]);
});

test("a cell that is cut twice still says how long it is", async () => {
  const long = "x".repeat(5000);
  const table = range(40).map((n) => ({ n, text: n % 2 ? clip(long, 1000) : "short" }));
  const run = events(rowsOf("t", table, ({ n }) => (n % 2 ? "failed" : "passed")));
  for (const format of ["html", "markdown", "text/text"]) {
    const cuts = [...(await written(format, run)).matchAll(/(x+)… \(([\d,]+) more/g)];
    const lengths = cuts.map(([, kept, more]) => kept.length + Number(more.replace(",", "")));
    expect(new Set(lengths), format).toEqual(new Set([long.length]));
  }
});
