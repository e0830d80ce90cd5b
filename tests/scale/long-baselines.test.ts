import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { isScalar, parse, parseDocument, visit } from "yaml";
import { LIMITS } from "../../src/base/limits.ts";
import { inlineEdit } from "../../src/features/snapshots/inline.ts";
import { readable } from "../../src/language/yaml/scalars.ts";
import { Source } from "../../src/language/yaml/source.ts";
import { parseYaml } from "../../src/language/yaml/tree.ts";
import { seeded } from "../support/property.ts";

const BULK = "x".repeat(2 ** 16);
const pieces = (...units) => fc.string({ unit: fc.constantFrom(...units), maxLength: 6 });

function nodesOf(document) {
  const nodes = [];
  visit(document, {
    Node: (_, node) => void nodes.push([node.range, isScalar(node) && String(node.value).replace(BULK, "…")]),
  });
  return nodes;
}

test("a long text is read as the yaml library reads it, and every node keeps its place", () => {
  const inBlock = pieces("a", " ", "\t", "#", "\u00a0", "\n      ", "\n      ", "\n       ", "\n\n      ", "\n", "\r");
  const block = fc
    .tuple(fc.constantFrom("|", "|-", "|- # note", "|+", ">", "|2"), inBlock, inBlock)
    .map(([header, before, after]) => `${header}\n      ${before}${BULK}${after}`);
  const quoted = pieces("a", " ", "\\n", '\\"', "\\/", "\\u20ac", "\\x41", "\n      ").map(
    (text) => `"${BULK}${text}"`,
  );
  const following = fc.constantFrom("", "\n", "\n\n", "\n    b:\n", "\n# note\nc: [1]\n", "\n  - d\n");
  return fc.assert(
    fc.property(fc.oneof(block, block, quoted), following, fc.constantFrom("\n", "\r\n"), (scalar, rest, lineEnd) => {
      const text = `top:\n  - a: ${scalar}${rest}`.replaceAll("\n", lineEnd);
      const plain = parseDocument(text, { stringKeys: true });
      const read = () => nodesOf(parseYaml(new Source("t.yaml", text)));
      if (plain.errors.length > 0) expect(read).toThrow("this is not valid YAML");
      else expect(read()).toEqual(nodesOf(plain));
    }),
    seeded(300),
  );
});

test("a baseline reads back as it was written", () =>
  fc.assert(
    fc.property(pieces("a", " ", "\n", "\n", "$&", "#", '"'), (text) => {
      expect(parse(`key: ${readable(text, "  ")}\n`)).toEqual({ key: text });
    }),
    seeded(500),
  ));

test("a baseline does not go into a rondo that it would make too large to read", () => {
  const source = new Source("t.rondo.yaml", "rondo:\n  - tool: say\n");
  const step = source.text.indexOf("tool");
  expect(inlineEdit(source, new Map([[step, BULK]])).text).toContain(BULK);
  expect(inlineEdit(source, new Map([[step, "x".repeat(LIMITS.rondoBytes)]]))).toBeUndefined();
});
