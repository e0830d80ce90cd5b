import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";

const src = join(import.meta.dir, "../src");

/** A folder imports only from those before it. */
const ORDER = [
  "model",
  "system",
  "masking",
  "query",
  "schema",
  "template",
  "yaml",
  "table",
  "mcp",
  "check",
  "action",
  "rondo",
  "snapshot",
  "workspace",
  "run",
  "report",
  "merge",
  "artifacts",
  "coverage",
  "features",
  "contract",
  "scaffold",
  "load",
  "fuzz",
  "record",
  "serve",
  "demo",
  "cli",
  "main.ts",
];

const sources = new Map(
  [...new Bun.Glob("**/*.ts").scanSync(src)].sort().map((file) => [file, readFileSync(join(src, file), "utf8")]),
);
const imports = [...sources].flatMap(([file, text]) =>
  [...text.matchAll(/(?:from |import\(|require\()"([^"]+)"/g)].map(([, path]) => ({ file, path })),
);
const filesWith = (pattern) => [...sources.keys()].filter((file) => pattern.test(sources.get(file)));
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
    imports.filter(({ file, path }) => path.startsWith("@modelcontextprotocol/") && !/^(mcp|serve|demo)\//.test(file)),
  ).toEqual([]);
});

const importersOf = (...modules) =>
  [
    ...new Set(imports.filter(({ path }) => modules.some((module) => path.endsWith(module))).map(({ file }) => file)),
  ].sort();

test("text leaves only through the files that mask it", () => {
  expect(
    importersOf("/stream-sink.ts", "/atomic-file.ts", "/owned-folder.ts").filter((file) => !file.startsWith("system/")),
  ).toEqual([
    // It masks each file as it makes it.
    "artifacts/artifacts.ts",
    // The reports, whose events have passed the Redactor.
    "cli/output/open-reports.ts",
    "cli/output/with-reports.ts",
    "cli/output/without-reports.ts",
    // These write only Refrain's own words: its version, the demo, and what is left in a buffer.
    "cli/parse/route.ts",
    "demo/files.ts",
    "main.ts",
    "masking/masked-output.ts",
    // Recordings and baselines are masked as they are made, since they are compared in that form.
    "record/recording.ts",
    "snapshot/inline.ts",
    "snapshot/snap-file.ts",
  ]);
  expect(filesWith(/\bconsole\.|process\.std(?:out|err)\.write/)).toEqual([
    "record/relay.ts",
    "serve/server.ts",
    "serve/transport.ts",
  ]);
});

test("text is cut only after it is masked", () => {
  // A diff is made of two baselines, which are masked already.
  const early = filesWith(/\bclip\(/).filter((file) => !/^(masking|report)\//.test(file));
  expect(early).toEqual(["model/words.ts", "snapshot/drift.ts"]);
});

test("no type's name is exported twice", () => {
  const names = [...sources.values()].flatMap(
    (text) => text.match(/(?<=^export (?:type|interface|class) )\w+/gm) ?? [],
  );
  expect(names.filter((name, index) => names.indexOf(name) !== index)).toEqual([]);
});

test("no files import each other in a circle, not even for types", () => {
  const left = Map.groupBy(
    imports.filter(({ path }) => path.startsWith(".")),
    ({ file }) => file,
  );
  const isLoose = ([, edges]) => edges.every(({ file, path }) => !left.has(normalize(join(dirname(file), path))));
  for (let loose = [...left].filter(isLoose); loose.length > 0; loose = [...left].filter(isLoose))
    for (const [file] of loose) left.delete(file);
  expect([...left.keys()]).toEqual([]);
});
