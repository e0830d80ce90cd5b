import { expect, test } from "bun:test";
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { parse } from "yaml";
import { doubleQuoted, readable } from "../../src/language/yaml/scalars.ts";
import { seeded } from "../support/property.ts";
import { refrain } from "../support/refrain.ts";
import { MIRROR, read, SCRIPTED } from "../support/rondos.ts";

const pieces = [
  "a",
  " ",
  "\n",
  "\r",
  "\t",
  "#",
  ": ",
  "- ",
  "'",
  '"',
  "\\",
  "{",
  "---",
  "é",
  "\u0085",
  "\ufeff",
  "\ud800",
  "1.0",
  "null",
  "|",
];
const text = fc.array(fc.constantFrom(...pieces, "\nline", "\nline"), { maxLength: 6 }).map((parts) => parts.join(""));

test("any text reads back from YAML as it was written", () => {
  fc.assert(
    fc.property(fc.oneof(text, fc.string({ unit: "binary" })), (value) => {
      expect(parse(`a: ${readable(value, "  ")}\nb: 1\n`)).toEqual({ a: value, b: 1 });
    }),
    seeded(2000),
  );
});

const STALE = "STALE";

/** Layouts of one step. Each is given its text, quoted, and a number that no other step has. */
const LAYOUTS = [
  (quoted) => `- tool: say\n  args:\n    text: ${quoted}`,
  (quoted, n) => `- tool: say # one ${n}\n  args: {text: ${quoted}}   # two ${n}\n                # deep ${n}\n`,
  (quoted, n) => `-   args: { text: ${quoted} }\n    # between ${n}\n    tool: say\n    tags:\n    - t`,
  (quoted) => `- { tool: say, args: { text: ${quoted} } }`,
  (quoted, n) => `- {"tool": "say", # inside ${n}\n   "args": {"text": ${quoted}},\n  }`,
  () => "- tool: say\n  args:\n    text: |+\n      kept\n\n",
  () => "- tool: say\n  args:\n    text: >-\n      folded\n      text",
  (quoted, n) => `- tool: say\n  result:\n  - type: text\n    text: ${STALE} # after ${n}\n  args: { text: ${quoted} }`,
  (quoted) => `- tool: say\n  args: { text: ${quoted} }\n  result:\n    - type: text\n      text: |\n        ${STALE}`,
  (quoted) => `- { result: [{ type: text, text: ${STALE} }], tool: say, args: { text: ${quoted} } }`,
  (quoted) => `- <<: *base\n  args: { text: ${quoted} }`,
  (quoted, n) => `- tool: say\n  args: &args${n} { text: ${quoted} }\n- tool: say\n  args: *args${n}`,
  (quoted) => `- block:\n    - tool: say\n      args: { text: ${quoted} }`,
];
/** A step that stands in two places cannot hold a baseline of its own. */
const SHARED = (quoted, n) => `- &step${n} { tool: say, args: { text: ${quoted} } }\n- *step${n}`;

const rondos = fc.record({
  steps: fc.array(fc.tuple(fc.constantFrom(...LAYOUTS, SHARED), text), { minLength: 1, maxLength: 8 }),
  indent: fc.constantFrom("", "  "),
  lineEnd: fc.constantFrom("\n", "\r\n"),
  start: fc.constantFrom("", "\ufeff", "--- # top\n"),
  end: fc.constantFrom("\n", "\n\n# the end\n", "\nx-last: 1"),
});

function withoutResults(source) {
  return JSON.stringify(parse(source, { merge: true }), (key, value) => (key === "result" ? undefined : value));
}

function isSubsequence(part, whole) {
  let at = 0;
  return [...part].every((char) => {
    at = whole.indexOf(char, at) + 1;
    return at > 0;
  });
}

test("--update changes nothing but baselines, --snapshot then passes, and a second --update changes nothing", async () => {
  const property = fc.asyncProperty(rondos, async ({ steps, indent, lineEnd, start, end }) => {
    const body = steps
      .map(([layout, value], n) => layout(doubleQuoted(value), n).replace(/^(?=.)/gm, indent))
      .join("\n");
    const before =
      `${start}${SCRIPTED}x-base: &base { tool: say, result: [{ type: text, text: other }] }\nrondo:\n${body}${end}`.replaceAll(
        "\n",
        lineEnd,
      );
    const run = await refrain(["t.yaml", "--update"], { files: { "t.yaml": before, "server.mjs": MIRROR } });
    const after = read(run, "t.yaml");
    expect([run.code, withoutResults(after)]).toEqual([0, withoutResults(before)]);
    const oldResults = new RegExp(
      String.raw`result:(?: \[\{ type: text, text: ${STALE} \}\]|\s+- type: text\s+text: (?:\|\s+)?${STALE})`,
      "g",
    );
    expect(isSubsequence(before.replace(oldResults, ""), after), after).toBe(true);
    expect(after).not.toContain(STALE);
    if (lineEnd === "\r\n") expect(after).not.toMatch(/[^\r]\n/);
    expect(existsSync(join(run.cwd, "t.yaml.snap")), after).toBe(steps.some(([layout]) => layout === SHARED));

    const inodes = () =>
      ["t.yaml", "t.yaml.snap"].map((file) => statSync(join(run.cwd, file), { throwIfNoEntry: false })?.ino);
    const written = inodes();
    const later = await Promise.all(
      ["--snapshot", "--update"].map((flag) => refrain(["t.yaml", flag], { cwd: run.cwd })),
    );
    expect([later.map(({ code }) => code), inodes()], later[0].stdout).toEqual([[0, 0], written]);
  });
  await fc.assert(property, seeded(25));
});
