import { expect, test } from "bun:test";
import { join } from "node:path";
import { root } from "../../scripts/compile.ts";
import { licences } from "../../scripts/release/licences.ts";

const { metafile } = await Bun.build({ entrypoints: [join(root, "src/main.ts")], target: "bun", metafile: true });
const [, ...parts] = licences([metafile, metafile]).split(/^={80}\n(\S+) .*\n={80}$/m);
const names = parts.filter((_, index) => index % 2 === 0);
const textOf = (name) => parts[parts.indexOf(name) + 1];

test("the licences name what is bundled, however indirectly, and nothing else", () => {
  expect(names).toEqual(expect.arrayContaining(["Bun", "yaml", "@modelcontextprotocol/sdk", "fast-deep-equal"]));
  expect(names.filter((name) => name === "yaml")).toHaveLength(1);
  // The SDK depends on express, which the binary never imports.
  for (const unbundled of ["express", "playwright-core"]) expect(names).not.toContain(unbundled);
});

test("each has its own text, from a licence file or else from its code", () => {
  expect(textOf("yaml")).toContain("Permission to use, copy, modify");
  expect(textOf("@bufbuild/cel")).toContain("Licensed under the Apache License");
  expect(textOf("Bun")).toContain("JavaScriptCore");
});
