import { describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { mockServers } from "../mcp/mock-http.ts";
import { folder } from "../support/folder.ts";
import { refrain } from "../support/refrain.ts";
import { play } from "../support/reports.ts";
import { playRondo, read, why } from "../support/rondos.ts";
import { legacyNotes, modernNotes } from "../support/servers.ts";

const STEPS = [
  [{ prompt: "review", args: { lang: "go" }, echo: "later" }, "passed"],
  [{ prompt: "reviw" }, 'the server lists no prompt named "reviw"'],
  [{ prompt: "review", args: { lng: "go" } }, 'review requires the argument "lang"\nreview has no argument lng'],
  [{ prompt: "gone", expect: { is_error: true } }, "passed"],
  [{ prompt: "<<later>>" }, "passed"],
  [{ prompt: "review", args: "<<later>>" }, "passed"],
  [{ resource: "notes://day/monday" }, "passed"],
  [{ resource: "notes://elsewhere" }, "skipped"],
  [{ subscribe: "notes://elsewhere" }, "skipped"],
];
const outcomes = (run) => run.cases.map((one) => why(one) || one.status);
const rondoOf = (server, ...rondo) => JSON.stringify({ server, rondo });

describe.each([
  ["2025-11-25", legacyNotes],
  ["2026-07-28", modernNotes],
])("in %s", (_era, server) => {
  const rondo = rondoOf(server, ...STEPS.map(([step]) => step), { resource: "notes://today" });
  const expected = STEPS.map(([, outcome]) => outcome);

  test("validate checks prompts and resources, and ticks no resource that it cannot find", async () => {
    const run = await playRondo(rondo, { command: "validate" });
    expect(outcomes(run)).toEqual([...expected, "passed"]);
    expect(run.stdout).toContain("- notes://elsewhere\n      unchecked: notes://elsewhere is in no list or template");
  });

  test("lock holds prompts and templates, for --check and validate --offline", async () => {
    const { cwd, stdout } = await refrain(["lock", "t.rondo.yaml"], { files: { "t.rondo.yaml": rondo } });
    expect(stdout).toContain(" tools, 1 prompt and 1 resource template in");
    const checked = await play(["lock", "t.rondo.yaml", "--check"], { cwd });
    expect(checked.cases.filter(({ name }) => name.includes(" "))).toMatchObject([
      { name: "prompt review", status: "passed" },
      { name: "resource template notes://day/{date}", status: "passed" },
    ]);
    expect(outcomes(await play(["validate", "t.rondo.yaml", "--offline"], { cwd }))).toEqual([...expected, "skipped"]);
  });
});

test("a prompt's unknown argument is a warning, and a failure in a strict rondo", async () => {
  const rondo = [{ prompt: "review", args: { lang: "go", mood: "kind" } }];
  const validated = (strict) =>
    playRondo(JSON.stringify({ server: legacyNotes, strict, rondo }), { command: "validate" });
  expect((await validated(false)).json).toMatchObject({
    ok: true,
    notices: [{ message: "review has no argument mood" }],
  });
  expect(outcomes(await validated(true))).toEqual(["review has no argument mood"]);
});

test("a list that fails is a warning, and what is in it is neither ticked nor locked", async () => {
  const script = {
    capabilities: { tools: {}, prompts: {} },
    results: { "prompts/list": { prompts: [{ name: "p" }] } },
  };
  await using servers = mockServers({ only: script });
  const cwd = folder({ "t.yaml": rondoOf({ url: servers.url("only") }, { prompt: "p" }) });
  await refrain(["lock", "t.yaml"], { cwd });
  script.respond = (message) => message?.method === "prompts/list" && new Response("no", { status: 500 });
  expect(outcomes(await play(["validate", "t.yaml"], { cwd }))).toEqual(["skipped"]);
  expect(outcomes(await play(["lock", "t.yaml", "--check"], { cwd }))).toEqual([
    "the server did not list its prompts",
    "passed",
  ]);
  expect((await refrain(["lock", "t.yaml"], { cwd })).stderr).toContain("warning: cannot list the prompts");
  expect(Object.keys(JSON.parse(read({ cwd }, "t.yaml.lock")))).toEqual(["resourceTemplates", "servers"]);
});

describe("lock --check, after a server has changed", () => {
  const offering = (prompts, resourceTemplates) => ({
    "prompts/list": { prompts: Object.entries(prompts).map(([name, list]) => ({ name, arguments: list })) },
    "resources/templates/list": { resourceTemplates },
  });
  const [a, b] = [{ name: "a" }, { name: "b", required: true }];
  const template = (uriTemplate, mimeType) => ({ uriTemplate, name: "n", mimeType });
  const BEFORE = offering({ lost: [], reordered: [a, b], stricter: [a], fewer: [a, b], more: [b] }, [
    template("x://{lost}"),
    template("x://{typed}", "text/plain"),
  ]);
  const AFTER = offering(
    { fresh: [], reordered: [b, a], stricter: [{ ...a, required: true }], fewer: [b], more: [a, b] },
    [template("x://{typed}", "text/html")],
  );

  async function checked(edit = (lock) => lock) {
    const script = { capabilities: { tools: {}, prompts: {}, resources: {} }, results: BEFORE };
    await using servers = mockServers({ only: script });
    const cwd = folder({ "t.yaml": rondoOf({ url: servers.url("only") }, { prompt: "lost" }) });
    await refrain(["lock", "t.yaml"], { cwd });
    writeFileSync(join(cwd, "t.yaml.lock"), JSON.stringify(edit(JSON.parse(read({ cwd }, "t.yaml.lock")))));
    script.results = AFTER;
    const run = await play(["lock", "t.yaml", "--check"], { cwd });
    return { cwd, findings: Object.fromEntries(run.cases.map((one) => [one.name, why(one) || one.status])) };
  }

  test("grades each change to a prompt or template", async () => {
    expect((await checked()).findings).toEqual({
      "prompt fewer": "breaking: arguments.a removed",
      "prompt fresh": "skipped",
      "prompt lost": "breaking: the prompt lost was removed",
      "prompt more": "compatible: arguments.a added",
      "prompt reordered": "passed",
      "prompt stricter": "breaking: arguments.a is newly required",
      "resource template x://{lost}": "breaking: the resource template x://{lost} was removed",
      "resource template x://{typed}": "breaking: mimeType changed",
      t: "passed",
    });
  });

  test("holds a file that has only tools to those alone, and validate then ticks no prompt", async () => {
    const { cwd, findings } = await checked(({ servers }) => ({ servers }));
    expect(findings).toEqual({ t: "passed" });
    expect(outcomes(await play(["validate", "t.yaml", "--offline"], { cwd }))).toEqual(["skipped"]);
  });
});
