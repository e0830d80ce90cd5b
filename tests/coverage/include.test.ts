import { describe, expect, test } from "bun:test";
import { fitsTemplate } from "../../src/mcp/offered.ts";
import { mockServers } from "../mcp/mock-http.ts";
import { playObject } from "../mcp/rows.ts";
import { read, why } from "../support/rondos.ts";
import { legacyNotes, modernNotes } from "../support/servers.ts";

const BOTH = ["prompts", "resources"];
const gated = (rondo) => playObject(rondo, ["--coverage"]);
const verdicts = (run, pattern = /^coverage: (prompt|resource) /) =>
  Object.fromEntries(
    run.cases.filter(({ name }) => pattern.test(name)).map((one) => [one.name.slice(10), why(one) || one.status]),
  );

describe.each([
  ["2025-11-25", legacyNotes],
  ["2026-07-28", modernNotes],
])("coverage.include in %s", (_era, server) => {
  test("gates prompts, resources and templates", async () => {
    const rondo = [
      { prompt: "review", args: { lang: "go" } },
      { resource: "notes://day/monday", expect: { contains: "monday" } },
    ];
    const run = await gated({ server, coverage: { include: BOTH }, rondo });
    expect(verdicts(run)).toEqual({
      "prompt review": "no call passed a check on its content",
      "resource notes://today": "never asked for",
      "resource template notes://day/{date}": "passed",
    });
    expect(run.stdout).toContain(" tools, 0 of 1 prompts and 1 of 2 resources pass");
    const manifest = JSON.parse(read(run, "mcp_tool_coverage.json"));
    expect(manifest.included[2]).toMatchObject({ kind: "resource template", verdict: "pass", asserted: true });
    expect(manifest.problems).toContain("resource notes://today: never asked for");
  });

  test("gates only what it names; a probe has its call's meta, and notifications assert nothing", async () => {
    const rondo = [
      { prompt: "review", args: { lang: "go" }, expect: { contains: "go" } },
      { tool: "tenant", args: { name: "n" }, expect: { equals: "acme" } },
      {
        tool: "import",
        args: { steps: 1 },
        expect: { notifications: { params: { progress: 1 } }, rule: "size(notifications) > 0" },
      },
    ];
    const run = await playObject(
      { server, coverage: { include: "prompts" }, defaults: { meta: { tenant: "acme" } }, rondo },
      ["--coverage", "--trace"],
    );
    expect(verdicts(run)).toEqual({ "prompt review": "passed" });
    expect(run.stderr).toMatch(/"name":"tenant","arguments":\{\},"_meta":\{.*"tenant":"acme"/);
    expect(verdicts(run, /: import/)).toEqual({ import: "no call passed a check on its content" });
  });
});

test("a server without tools passes on its prompts, and skip waives by name", async () => {
  const results = {
    "tools/list": { tools: [] },
    "prompts/list": { prompts: [{ name: "a" }, { name: "b" }, { name: "c" }] },
    "prompts/get": { messages: [{ role: "user", content: { type: "text", text: "hi" } }] },
  };
  await using servers = mockServers({ only: { capabilities: { prompts: {} }, results } });
  const withSkip = (skip) =>
    gated({
      server: { url: servers.url("only") },
      coverage: { include: BOTH, skip },
      rondo: [{ prompt: "a", expect: { equals: "hi" } }],
    });
  const run = await withSkip({ b: "costly", "prompt c": "costly" });
  expect(verdicts(run, /^coverage/)).toEqual({ "prompt a": "passed", "prompt b": "skipped", "prompt c": "skipped" });
  expect(run.code).toBe(0);
  expect(verdicts(await withSkip({ d: "gone" }), /: d$/)).toEqual({
    d: 'skip waives "d", which the server does not list',
  });
});

test.each([
  ["a://{x}", "a://1", true],
  ["a://{x}", "a://1/2", false],
  ["a://{+path}", "a://1/2", true],
  ["a://{x}{?p,q}", "a://1", true],
  ["a://{x}{?p,q}", "a://1?q=2", true],
  ["a://{x", "a://1", false],
])("the template %s and %s: %p", (template, uri, fits) => {
  expect(fitsTemplate(template)(uri)).toBe(fits);
});
