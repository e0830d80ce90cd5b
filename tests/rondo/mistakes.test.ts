import { describe, expect, test } from "bun:test";
import { refrain } from "../support/refrain.ts";
import { MIRROR, playRondo } from "../support/rondos.ts";

test("an error shows the file, the line, a caret and a hint", async () => {
  const run = await playRondo("rondo:\n  - tool: mirror\n    args:\n      timezone: <<timzone>>\n", {
    server: MIRROR,
    table: "timezone\nUTC\n",
  });
  expect(run.stderr).toBe(`error: no key named "timzone"
  --> t.rondo.yaml:5:17
   |
 5 |       timezone: <<timzone>>
   |                 ^^^^^^^^^^^ t.csv has a column "timezone"
`);
  expect([run.code, run.stdout]).toEqual([2, ""]);
});

describe("found before any server starts", () => {
  const step = (text) => `rondo:\n  - ${text}\n`;
  const tool = (text) => step(`tool: mirror\n    ${text}`);
  // The server takes line 1.
  test.each([
    ["an unknown key", tool("expcet: {}"), "4:5", 'did you mean "expect"?'],
    ["a check outside expect", tool("contains: x"), "4:5", "it belongs under expect"],
    ["an unknown top-level key", `kyes: {}\n${tool("")}`, "2:1", 'did you mean "keys"?'],
    ["a duplicate key", tool("tool: say"), "4:5", "appears twice"],
    [
      "a key with no effect",
      step("block: [{ tool: say }]\n    loop: [1]"),
      "4:5",
      "loop has no effect on a block step",
    ],
    ["args on a resource", step("resource: a\n    args: {}"), "4:5", "args has no effect"],
    ["message without rule", tool("expect: { message: x }"), "4:15", "without a rule"],
    ["a second document", `${tool("")}---\na: 1\n`, "5:1", "a second starts here"],
    ["no action", step("name: x"), "3:5", "has no action"],
    ["two actions", tool("sleep: 1s"), "4:5", "two actions"],
    ["no steps", "rondo: []", "1:1", "has no steps"],
    ["two lists of steps", `${tool("")}steps: []`, "5:1", "mean the same"],
    ["a value emptied by a comment", tool("expect:\n      contains: #hash"), "5:17", "put the value in quotes"],
    ["an argument emptied by a comment", tool("args:\n      colour: #fff"), "5:15", "put the value in quotes"],
    ["an empty expect", tool("expect: {}"), "4:13", "checks nothing"],
    ["unquoted braces", tool("args: { a: {{b}} }"), "4:16", "write <<key>>"],
    ["a colon in plain text", tool("name: a: b"), "4:11", "put it in quotes"],
    ["an unknown tag", tool("name: !important x"), "4:22", "the only tags are !literal and !handlebars"],
    ["an unknown alias", tool("name: *x"), "4:11", 'no anchor named "x"'],
    ["an unknown filter", tool("name: <<a | urll>>"), "4:11", 'did you mean "url"?'],
    ["a cycle of keys", `keys: { a: <<b>>, b: <<a>> }\n${tool("args: { x: <<a>> }")}`, "2:12", "a → b → a"],
    ["item outside a loop", tool("args: { x: <<item>> }"), "4:16", "only in a step with a loop"],
    ["a capture that comes too late", tool("args: { x: <<y>> }\n    echo: y"), "4:16", 'no key named "y"'],
    ["a bad expression", tool("when: a =="), "4:", "error"],
    [
      "an expression over an unknown key",
      `keys: { mode: a }\n${tool("when: mdoe == 'a'")}`,
      "5:11",
      'did you mean "mode"?',
    ],
    [
      "a template inside an expression",
      `keys: { x: a }\n${tool('when: \'"<<x>>" == "a"\'')}`,
      "5:11",
      "write x, without quotes",
    ],
    ["a misspelled schema keyword", tool("expect: { schema: { requird: [a] } }"), "4:23", 'did you mean "required"?'],
    [
      "a credential on the line of a mistake",
      "server: { url: x, headers: { Authorization: Bearer hunter2xx }, bogus: 1 }",
      "1:65",
      "Bearer ********* }",
    ],
    ["a bad path", tool("grab: a|@reverse"), "4:", "error"],
    ["a bad pattern", tool("expect: { matches: (a }"), "4:", "error"],
    ["a bad schema", tool("expect: { schema: { type: text } }"), "4:23", "error"],
    ["a bad mask", tool("mask: [/(/]"), "4:", "error"],
    ["a bad duration", tool("timeout: 5"), "4:14", "with its unit"],
    ["a bad max_duration", tool("expect: { max_duration: fast }"), "4:29", "not a duration"],
    ["a bad error_code", tool("expect: { error_code: x }"), "4:27", "whole number"],
    ["a bad loop", tool("loop: abc"), "4:11", "must be a list"],
    ["a retry that cannot retry", tool("retry: { delay: 1s }"), "4:12", "needs retries or until"],
    ["an answer without an action", tool("answers: [{ content: {} }]"), "4:15", "needs an action"],
    ["a flag that is no boolean", tool("ignore_errors: yes"), "4:20", "true or false"],
    ["an unknown server", tool("server: other"), "4:13", 'no server named "other"'],
    ["a missing motif", step("motif: gone.yaml"), "3:12", "no such file"],
    ["a motif cycle", step("motif: t.rondo.yaml"), "3:12", "the motifs form a cycle"],
    ["a bad isolate", `isolate: rows\n${tool("")}`, "2:10", "none, row, scenario, files or job"],
    ["a setup command as a string", `workspace: { setup: [make seed] }\n${tool("")}`, "2:22", "no shell runs"],
    ["a waiver without a reason", `coverage: { skip: { a: } }\n${tool("")}`, "2:21", "needs a reason"],
    [
      "a bad protocol",
      `server: { command: a, protocol: new }\n${tool("")}`,
      "1:33",
      "auto, legacy, 2024-11-05, 2025-03-26",
    ],
    ["headers without a URL", `server: { command: a, headers: {} }\n${tool("")}`, "1:23", "without a url"],
  ])("%s", async (_, rondo, place, words) => {
    const run = await playRondo(rondo, { server: MIRROR });
    expect([run.code, run.starts]).toEqual([2, []]);
    expect(run.json.errors[0].place).toStartWith(`t.rondo.yaml:${place}`);
    expect(run.stderr).toContain(words);
  });

  test("a table in which no column is used", async () => {
    const run = await playRondo(`case: <<a>>\n${tool("args: { b: <<b>> }")}`, {
      server: MIRROR,
      table: "a,b\n1,2\n",
      args: ["-e", "b=1"],
    });
    expect([run.code, run.json.errors[0].message]).toEqual([
      2,
      "t.rondo.yaml uses no column of t.csv, so every row would test the same thing",
    ]);
  });

  test("a mistake in the second rondo keeps the first from playing", async () => {
    const run = await playRondo(tool(""), { server: MIRROR, files: { "bad.yaml": "" }, args: ["bad.yaml"] });
    expect([run.code, run.starts, run.json.errors[0].message]).toEqual([2, [], "the rondo is empty"]);
  });
});

describe("a rondo as people save it", () => {
  const rondo = "rondo:\n  - tool: say\n    args:\n      text: |\n        Malmö\n        x\n";

  test("with a byte-order mark and CRLF gives the same call", async () => {
    const text = `\ufeffserver: { command: "${process.execPath}", args: [server.mjs] }\n${rondo}`.replaceAll(
      "\n",
      "\r\n",
    );
    const run = await playRondo(text, { files: { "server.mjs": MIRROR } });
    expect(run.calls[0].args).toEqual({ text: "Malmö\nx\n" });
  });

  test("in another encoding names the cause", async () => {
    const run = await refrain(["t.yaml"], { files: { "t.yaml": Buffer.from(rondo, "latin1") } });
    expect([run.code, run.stderr]).toEqual([2, expect.stringContaining("not UTF-8")]);
  });
});
