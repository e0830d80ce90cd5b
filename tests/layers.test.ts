import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";

const src = join(import.meta.dir, "../src");

/** A folder imports only from those before it. */
const ORDER = [
  "model",
  "system",
  "query",
  "schema",
  "template",
  "yaml",
  "table",
  "mcp",
  "check",
  "rondo",
  "snapshot",
  "workspace",
  "run",
  "report",
  "merge",
  "coverage",
  "contract",
  "scaffold",
  "load",
  "record",
  "demo",
  "cli",
  "main.ts",
];

const imports = [...new Bun.Glob("**/*.ts").scanSync(src)].flatMap((file) =>
  [...readFileSync(join(src, file), "utf8").matchAll(/(?:from |import\(|require\()"([^"]+)"/g)].map(([, path]) => ({
    file,
    path,
  })),
);
const rank = (file) => ORDER.indexOf(file.split("/")[0]);

test("every folder has its place in the order", () => {
  expect([...new Set(imports.map(({ file }) => file.split("/")[0]))].sort()).toEqual(ORDER.toSorted());
});

test("imports run one way", () => {
  const backward = imports.filter(
    ({ file, path }) => path.startsWith(".") && rank(normalize(join(dirname(file), path))) > rank(file),
  );
  expect(backward).toEqual([]);
});

test("the MCP SDKs stop at the session", () => {
  expect(
    imports.filter(({ file, path }) => path.startsWith("@modelcontextprotocol/") && !/^(mcp|demo)\//.test(file)),
  ).toEqual([]);
});
