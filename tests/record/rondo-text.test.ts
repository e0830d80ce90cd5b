import { describe, expect, spyOn, test } from "bun:test";
import * as fc from "fast-check";
import { parse, YAMLMap } from "yaml";
import { parseJson } from "../../src/base/json.ts";
import { RondoText } from "../../src/commands/record/rondo-text.ts";
import { jsonOf } from "../../src/language/yaml/node.ts";
import { Source } from "../../src/language/yaml/source.ts";
import { readTree } from "../../src/language/yaml/tree.ts";
import { seeded } from "../support/property.ts";

const answered = (target, args, text = "ok") => ({
  kind: "tool",
  target,
  args,
  answers: [],
  response: { result: { content: [{ type: "text", text }] } },
});
const unanswered = (target) => ({ kind: "tool", target, answers: [] });
const writer = () => new RondoText(["node", "server.js"], true);
const written = (calls, by = writer()) => by.of({ calls, protocol: "legacy" });
const stepsIn = (yaml) => jsonOf(readTree(new Source("out.yaml", yaml))).rondo;

const pieces = [
  ..."\n\r\t \"'\\#:-?,[]{}&*!|>%@`~\0\x1b\x7f\x85\xa0\u2028\ufeff\ud800é",
  ...["<<", ">>", "---", "...", "a", "no", "null", "true", "007", "1e3", "0x1f", "__proto__"],
];
const hostile = fc.array(fc.constantFrom(...pieces), { maxLength: 6 }).map((parts) => parts.join(""));

test("a recording reads like a rondo written by hand", () => {
  const args = { city: "Los Angeles", zip: "007", near: [{ km: 1.5 }, null], say: '"hi"', as: "<<name>>", ok: "no" };
  const calls = [unanswered("first"), answered("find", args, "two\nlines\n"), unanswered("last")];
  expect(written(calls)).toBe(`# Recorded by refrain record. Play it with --snapshot.
server:
  command: node
  args: [server.js]
  protocol: legacy
rondo:
  # Left out: tool first got no answer.
  - tool: find
    args:
      city: Los Angeles
      zip: "007"
      near: [{km: 1.5}, null]
      say: '"hi"'
      as: !literal "<<name>>"
      ok: "no"
    result:
      - type: text
        text: |
          two
          lines
  # Left out: tool last got no answer.
`);
});

test.each(["9007199254740993", "1.10", "-0", "1E400", "1e-7"])("the number %s keeps its digits", (digits) => {
  expect(written([answered("t", parseJson(`{"x":${digits}}`))])).toContain(` x: ${digits}\n`);
});

test("a key too long for YAML's usual form is read back", () => {
  const args = { ["k".repeat(2000)]: 1 };
  expect(stepsIn(written([answered("t", args)]))[0].args).toEqual(args);
});

test("text is tagged !literal whatever its placeholder holds", () => {
  expect(written([answered("t", { q: '<<a | default "\r">>' })])).toContain("q: !literal ");
});

describe("hostile text", () => {
  const holds = (check) => fc.assert(fc.property(hostile, check), seeded(500));

  test("stays text in names, keys and values", () => {
    holds((text) => {
      const args = { [text]: text, nested: [text, { [text]: text }] };
      const [step] = stepsIn(written([answered(text, args)]));
      expect(JSON.stringify({ tool: step.tool, args: step.args })).toBe(JSON.stringify({ tool: text, args }));
    });
  });

  test("stays text in a baseline", () => {
    holds((text) => {
      const refused = { ...unanswered("t"), response: { error: { code: -1, message: `a${text}z` } } };
      expect(parse(written([refused, unanswered("next")])).rondo[0].result[0].text).toBe(`a${text}z`);
    });
  });

  test("stays inside a comment", () => {
    holds((text) => {
      expect(stepsIn(written([unanswered(text), answered("t"), unanswered(text)]))).toEqual([
        { tool: "t", result: [{ type: "text", text: "ok" }] },
      ]);
    });
  });

  test("leaves no unprintable character in the file", () => {
    holds((text) => {
      expect(written([answered(text, { [text]: text }, text), unanswered(text)])).not.toMatch(
        /[^\P{Cc}\n]|[\p{Cs}\u2028\ufeff]/u,
      );
    });
  });
});

describe("when the file is written again", () => {
  test("a late answer takes the place of its comment", () => {
    const [by, second] = [writer(), answered("second")];
    written([unanswered("first"), second], by);
    expect(written([answered("first"), second], by)).toBe(written([answered("first"), answered("second")]));
  });

  test("the work does not grow with the steps already written", () => {
    const mapsWrittenAgain = (length) => {
      const [by, calls] = [writer(), Array.from({ length }, () => answered("t", { a: 1 }))];
      written(calls, by);
      const spy = spyOn(YAMLMap.prototype, "toString");
      written(calls, by);
      const count = spy.mock.calls.length;
      spy.mockRestore();
      return count;
    };
    expect(mapsWrittenAgain(50)).toBe(mapsWrittenAgain(1));
  });
});
