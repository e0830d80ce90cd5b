import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { SaxesParser } from "saxes";
import { Parser } from "tap-parser";
import { folder } from "./folder.ts";

/** Reads TAP with tap-parser in strict mode. `errors` holds whatever was not well-formed. */
export function readTap(text) {
  const parser = new Parser({ strict: true });
  const points = [];
  const comments = [];
  const errors = [];
  parser.on("assert", (point) => points.push(point));
  parser.on("comment", (line) => comments.push(line.trimEnd()));
  parser.on("extra", (line) => errors.push(line));
  parser.on("child", () => errors.push("a subtest"));
  parser.end(text);
  const { ok, bailout, plan, failures } = parser.results;
  errors.push(...failures.map((failure) => failure.tapError).filter(Boolean));
  if (!bailout && plan.end !== points.length) errors.push(`${points.length} tests against a plan of ${plan.end}`);
  return { ok, bailout, plan, points, comments, errors, text };
}

/** Reads a TAP file with Perl's `prove`. Gives `{ ok, output }`, or undefined where that is not installed. */
export function prove(path) {
  if (!Bun.which("prove")) return void console.warn("skipped: prove is not installed");
  const { success, stdout, stderr } = Bun.spawnSync(["prove", "--norc", "--exec", "cat", path]);
  return { ok: success, output: `${stdout}${stderr}` };
}

function parseXml(text) {
  const open = [{ children: [] }];
  const parser = new SaxesParser();
  parser.on("opentag", ({ name, attributes }) => {
    const element = { tag: name, attributes, children: [], text: "" };
    open.at(-1).children.push(element);
    open.push(element);
  });
  parser.on("text", (content) => {
    open.at(-1).text += content;
  });
  parser.on("closetag", () => open.pop());
  parser.write(text).close();
  return open[0].children[0];
}

const STATUS_BY_TAG = { failure: "failed", error: "errored", skipped: "skipped" };

function propertiesOf(children) {
  const properties = children.find(({ tag }) => tag === "properties")?.children ?? [];
  return Object.fromEntries(properties.map(({ attributes }) => [attributes.name, attributes.value]));
}

function junitCase({ attributes, children }) {
  const child = (tag) => children.find((element) => element.tag === tag);
  const verdict = children.find(({ tag }) => tag in STATUS_BY_TAG);
  return {
    ...attributes,
    status: STATUS_BY_TAG[verdict?.tag] ?? "passed",
    message: verdict?.attributes.message,
    body: verdict?.text,
    output: child("system-out")?.text,
    properties: propertiesOf(children),
  };
}

function withTrueCounts(attributes, cases) {
  const count = (status) => cases.filter((one) => one.status === status).length;
  const counts = {
    tests: cases.length,
    failures: count("failed"),
    errors: count("errored"),
    skipped: count("skipped"),
  };
  for (const [name, value] of Object.entries(counts)) expect(attributes[name], `JUnit's ${name}`).toBe(String(value));
  return { ...attributes, ...counts, cases };
}

/**
 * Reads JUnit with a strict XML parser, and asserts that its counts are true. Gives `{ tests, failures, errors,
 * skipped, suites, cases }`; a case has its attributes, `status`, `message`, `body`, `output` and `properties`.
 */
export function readJunit(text) {
  const root = parseXml(text);
  expect(root.tag).toBe("testsuites");
  const suites = root.children.map(({ attributes, children }) => ({
    ...withTrueCounts(
      attributes,
      children.filter(({ tag }) => !["system-err", "properties"].includes(tag)).map(junitCase),
    ),
    properties: propertiesOf(children),
    warnings: children.find(({ tag }) => tag === "system-err")?.text,
  }));
  const cases = suites.flatMap((suite) => suite.cases);
  return { ...withTrueCounts(root.attributes, cases), suites, text };
}

/** Gives `{ header, rows, statuses, column }`. `column(name)` has that column's cells. */
export function readCsv(text) {
  const { data, errors } = Papa.parse(text, { delimiter: ",", newline: "\n", skipEmptyLines: true });
  expect(errors).toEqual([]);
  const [header, ...rows] = data;
  expect(rows.filter((row) => row.length !== header.length)).toEqual([]);
  const status = header.findLastIndex((name) => /^(result_)*status$/.test(name));
  return {
    header,
    rows,
    statuses: rows.map((row) => row[status]),
    column: (name) => rows.map((row) => row[header.lastIndexOf(name)]),
  };
}

/** Gives the verdict that the page shows, and the statuses of the cases that it carries. */
export function readHtml(text) {
  expect(text).toEndWith("</html>\n");
  const cases = JSON.parse(/<script type="application\/json" id="cases">(.*?)<\/script>/s.exec(text)[1]);
  return { ok: /<body class="(passed|dry-run)">/.test(text), statuses: cases.map((one) => one.status), text };
}

const tapStatus = (point) => (point.skip || point.todo ? "skipped" : point.ok ? "passed" : point.diag.status);

/** Reads one run's five reports, given as text, and asserts that they agree with each other and the exit code. */
export function agreeing(texts, code) {
  const json = JSON.parse(texts.json);
  const statuses = json.cases.map((one) => one.status);
  const count = (status) => statuses.filter((one) => one === status).length;
  const counts = Object.fromEntries(["passed", "failed", "errored", "skipped"].map((name) => [name, count(name)]));
  expect({ ...json, cases: [] }).toMatchObject({ ok: code === 0, exit_code: code, total: statuses.length, ...counts });
  const stopped = json.errors.length > 0;
  expect(stopped || counts.failed + counts.errored > 0, "the reports show a failure").toBe(code !== 0);

  const tap = readTap(texts.tap);
  expect(tap.errors).toEqual([]);
  expect({ ok: tap.ok, stopped: Boolean(tap.bailout) }).toEqual({ ok: code === 0, stopped });
  expect(tap.points.map(tapStatus)).toEqual(statuses);
  expect(tap.points.map((point) => point.diag.row_number ?? null)).toEqual(json.cases.map((one) => one.row_number));

  const junit = readJunit(texts.junit);
  expect(junit.cases.map((one) => one.status)).toEqual(stopped ? [...statuses, "errored"] : statuses);

  const csv = readCsv(texts.csv);
  expect(csv.statuses).toEqual([...statuses, ...json.errors.map(() => "errored")]);

  const html = readHtml(texts.html);
  expect({ ok: html.ok, statuses: html.statuses }).toEqual({ ok: code === 0, statuses });
  return { json, tap, junit, csv, html, cases: json.cases, played: json.cases.filter((one) => !one.carried_over) };
}

/**
 * For a run that is started by hand: `flags` ask for all five reports, in a folder of their own, and `read(code)`
 * checks and gives them once it has ended. `paths` has each format's file.
 */
export function allReports() {
  const dir = folder();
  const formats = ["tap", "junit", "json", "csv", "html"];
  const paths = Object.fromEntries(formats.map((format) => [format, join(dir, `report.${format}`)]));
  const texts = () => Object.fromEntries(formats.map((format) => [format, readFileSync(paths[format], "utf8")]));
  return {
    paths,
    flags: formats.flatMap((format) => ["--report", `${format}=${paths[format]}`]),
    read: (code) => agreeing(texts(), code),
  };
}

/**
 * Runs the binary with all five reports added, and asserts that they agree with each other and the exit code.
 * Gives `{ code, stdout, stderr, cwd, paths, json, tap, junit, csv, html, cases, played }`. `played` lacks what a rerun
 * carried over.
 */
export async function play(args, options) {
  // Imported here because that builds the binary, which the readers above do not need.
  const { refrain } = await import("./refrain.ts");
  const { flags, paths, read } = allReports();
  const run = await refrain([...args, ...flags], options);
  try {
    return { ...run, paths, ...read(run.code) };
  } catch (error) {
    error.message += `\nrefrain ${args.join(" ")} exited with ${run.code}:\n${run.stderr.slice(-2000)}`;
    throw error;
  }
}
