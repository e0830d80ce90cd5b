import { beforeAll, describe, expect, test } from "bun:test";
import { play } from "../support/reports.ts";
import { foundRows, fuzz, LISTS_TOOLS, OUT, replay, server } from "./support.ts";

const BUGGY = server(({ tool, refuse, bug }) => {
  const [text, whole] = [{ type: "string" }, { type: "integer" }];
  const sum = { outputSchema: { type: "object", properties: { mean: { type: "number" } }, required: ["mean"] } };
  let calls = 0;
  return {
    sound: tool({ word: text }, ({ word }) => (word.length > 3 ? refuse(`no such word: ${word}`) : word)),
    dies: tool({ size: whole, note: text }, ({ size }) => (bug(size > 40) ? process.exit(7) : "ok")),
    stalls: tool({ step: { ...whole, maximum: 9 } }, ({ step }) => (bug(step < 0) ? new Promise(() => {}) : "ok")),
    looks_up: tool({ key: text }, ({ key }) => (bug(true) ? ({ a: [] }[key]?.join() ?? "none") : "none")),
    two_causes: tool({ left: text, right: text }, ({ left, right }) =>
      bug(left === "" || right.includes("\n")) ? { error: { code: -32603, message: "Internal error" } } : "ok",
    ),
    averages: tool(
      { of: { type: "array", items: whole } },
      ({ of }) => ({ content: [], structuredContent: { mean: bug(of.length === 0) ? null : 1 } }),
      sum,
    ),
    misspeaks: tool({ loud: { type: "boolean" } }, ({ loud }) => (bug(loud) ? { content: [{ type: "txt" }] } : "ok")),
    dies_later: tool({ text }, (args) => {
      if (bug(args.text.includes("é"))) setTimeout(() => null.length, 10);
      return "queued";
    }),
    lenient: tool({ limit: { ...whole, maximum: 5 } }, ({ limit }) => (Number.isInteger(limit) ? "ok" : refuse("no")), {
      lax: true,
    }),
    stumbles: tool({ n: whole }, () =>
      bug(++calls === 5) ? { error: { code: -32603, message: "pool is busy" } } : "ok",
    ),
    picky: tool({ id: text }, () => refuse("no such order")),
  };
});

describe("a server with a bug of each kind", () => {
  let run = {};
  beforeAll(async () => {
    run = await fuzz(`fuzz: { skip: { stalls: slow } }\n${LISTS_TOOLS}`, {
      server: BUGGY,
      args: ["--jobs", "2", ...OUT],
    });
  });

  test.each([
    ["sound", []],
    ["dies", [["crash", { size: 41, note: "" }]]],
    ["looks_up", [["internal-error", { key: "constructor" }]]],
    ["averages", [["bad-output", { of: [] }]]],
    ["misspeaks", [["bad-output", { loud: true }]]],
    ["dies_later", [["crash", { text: "é" }]]],
    ["lenient", [["accepts-invalid", { limit: 6 }]]],
  ])("%s gives its findings, shrunk and once each", (tool, findings) => {
    expect(run.found(tool)).toEqual(findings);
  });

  test("two faults with the same empty words are told apart by their arguments", () => {
    expect(run.found("two_causes")).toEqual([
      ["internal-error", { left: "", right: "" }],
      ["internal-error", { left: "a", right: "\n" }],
    ]);
  });

  test("a fault that does not repeat says so", () => {
    const [finding] = run.caseOf("stumbles").findings;
    expect(finding).toMatchObject({ repeats: false, message: expect.stringContaining("not on a second call") });
  });

  test("a tool that refuses everything is not explored", () => {
    expect(run.caseOf("picky").status).toBe("skipped");
    expect(run.stderr).toMatch(/picky was not explored\n.*no such order\n.*give it a passing row/);
  });

  test("accepting an invalid call is only a warning", () => {
    expect(run.caseOf("lenient").status).toBe("passed");
    expect(run.stderr).toContain("warning: lenient accepts calls that break its schema");
  });

  test("a known crash is not set off over and over", () => {
    expect(run.calls.filter(({ tool, args }) => tool === "dies" && args.size > 40).length).toBeLessThan(25);
  });

  test("every format has the findings, also after refrain report", async () => {
    const again = await play(["report", run.paths.tap, "--output", "markdown"]);
    expect([run.code, again.code]).toEqual([1, 1]);
    expect(again.stdout).toMatch(/2 with crash.*"size":41.*"right":"\\n".*"limit":6/s);
    expect(again.html.text).toContain('"traits":["crash"]');
    expect(again.cases).toEqual(run.cases);
    expect(again.json.fuzz).toEqual(run.json.fuzz);
    for (const { tap, junit, csv, html } of [run, again]) {
      const texts = [JSON.stringify(tap.points), junit.text, csv.rows.join(), html.text];
      for (const text of texts) expect(text.replaceAll("\\", "")).toMatch(/"size":41.*"right":"n".*"limit":6/s);
    }
  });

  test("the summary gives the calls and the share that was accepted", () => {
    const { calls, accepted } = run.json.fuzz;
    expect(run.caseOf("sound").calls).toBe(run.calls.filter(({ tool }) => tool === "sound").length);
    expect(run.stdout).toContain(
      `${calls.toLocaleString("en")} calls, ${Math.round((100 * accepted) / calls)}% accepted`,
    );
  });

  test("the written rows fail while the bugs are there, and pass once they are mended", async () => {
    const passing = ["lenient", "stumbles"];
    const failed = (await replay(run)).statuses.map((status) => status !== "passed");
    expect(failed).toEqual(foundRows(run).map(({ tool }) => !passing.includes(tool)));
    expect(run.stderr).toContain("the row for the internal-error of stumbles does not show it on a new server");
    expect((await replay(run, { MENDED: "1" }, "--strict")).code).toBe(0);
  });
});

test("a message that echoes the input in any spelling is one finding, and another message is another", async () => {
  const echoing = server(({ tool, refuse }) => {
    const word = { word: { type: "string" } };
    const failure = (message) => ({ error: { code: -32603, message } });
    return {
      bare: tool(word, ({ word }) => refuse(`RangeError: a zone named ${word.replace(/\s/g, " ")} is unknown`)),
      encoded: tool(word, ({ word }) => failure(`GET /v1/${encodeURIComponent(word)}/tags is broken`)),
      cut: tool(word, ({ word }) => failure(`${JSON.stringify(word.toUpperCase().slice(0, 6))} broke the index`)),
      two: tool(word, ({ word }) => refuse(`TypeError: the ${word.length > 9 ? "index" : "cache"} has lost ${word}`)),
    };
  });
  const run = await fuzz(LISTS_TOOLS, { server: echoing });
  expect(run.cases.map(({ findings }) => findings.length)).toEqual([1, 1, 1, 2]);
});

test("a hang is shrunk and then left alone, and its row has the same timeout", async () => {
  const run = await fuzz(LISTS_TOOLS, { server: BUGGY, args: ["--tool", "stalls", "--timeout", "400ms", ...OUT] });
  expect(run.found("stalls")).toEqual([["hang", { step: -1 }]]);
  expect(run.calls.filter(({ args }) => args.step < 0).length).toBeLessThan(8);
  expect((await replay(run)).cases[0].message).toEndWith("within 400ms");
});

test("under --strict, accepting an invalid call fails, and so does its row", async () => {
  const run = await fuzz(LISTS_TOOLS, { server: BUGGY, args: ["--tool", "lenient", "--strict", ...OUT] });
  expect(run.statuses).toEqual(["failed"]);
  expect((await replay(run)).statuses).toEqual(["failed"]);
  expect((await replay(run, { MENDED: "1" })).statuses).toEqual(["passed"]);
});

test("a run that explored no tool does not pass", async () => {
  const run = await fuzz(LISTS_TOOLS, { server: BUGGY, args: ["--tool", "picky"] });
  expect(run.code).toBe(2);
  expect(run.stderr).toContain("no tool was explored");
});
