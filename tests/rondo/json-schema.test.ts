import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import Ajv from "ajv";
import { parse } from "yaml";
import { root } from "../../scripts/compile.ts";
import { rondoSchema } from "../../src/rondo/parse/editor-schema.ts";

const shipped = JSON.parse(readFileSync(join(root, "docs/rondo.schema.json"), "utf8"));
const fits = new Ajv({ strict: false }).compile(shipped);

test("the shipped schema is the parser's own; `npm run schema` writes it", () => {
  expect(shipped).toEqual(rondoSchema());
});

const examples = ["*", "motifs/*"].flatMap((name) => [...new Bun.Glob(`data/${name}.yaml`).scanSync(root)]);

test.each(examples)("%s fits it", (file) => {
  expect(fits(parse(readFileSync(join(root, file), "utf8"), { logLevel: "error" })) || fits.errors).toBe(true);
});

test.each([
  "rondo: [{ tool: a, expcet: {} }]",
  "rondo: [{ tool: a, sleep: 1s }]",
  "rondo: [{ block: [{ name: no action }] }]",
  "rondo: [{ sleep: 1s, args: {} }]",
  "rondo: [{ tool: a, expect: { contain: x } }]",
  "server: { protocol: new }\nrondo: [{ tool: a }]",
  "keys: {}",
])("%j does not", (rondo) => {
  expect(fits(parse(rondo))).toBe(false);
});
