import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { dirname, join, normalize } from "node:path";

const src = join(import.meta.dir, "../src");

/** A folder imports only from those before it. */
const ORDER = [
  "base",
  "language",
  "table",
  "mcp",
  "steps",
  "apis",
  "rondo",
  "run",
  "report",
  "features",
  "commands",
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
    imports.filter(
      ({ file, path }) => path.startsWith("@modelcontextprotocol/") && !/^(mcp|commands\/(serve|demo))\//.test(file),
    ),
  ).toEqual([]);
});

const importersOf = (...modules) =>
  [
    ...new Set(imports.filter(({ path }) => modules.some((module) => path.endsWith(module))).map(({ file }) => file)),
  ].sort();

test("text leaves only through the files that mask it", () => {
  expect(
    importersOf("/stream-sink.ts", "/atomic-file.ts", "/owned-folder.ts").filter(
      (file) => !file.startsWith("base/system/"),
    ),
  ).toEqual([
    "base/secrets/masked-output.ts",
    // It writes only Refrain's version.
    "cli/route.ts",
    // The reports, whose events have passed the Redactor.
    "commands/common/open-reports.ts",
    "commands/common/with-reports.ts",
    "commands/common/without-reports.ts",
    // It writes only Refrain's own words.
    "commands/demo/command.ts",
    // Recordings and baselines are masked as they are made, since they are compared in that form.
    "commands/record/recording.ts",
    "features/apis/har-writer.ts",
    // It masks each file as it makes it.
    "features/evidence/artifacts.ts",
    // A cell or a golden file that would hold a secret is not written.
    "features/fill/destinations.ts",
    "features/snapshots/snap-file.ts",
    // It writes baselines and cells into a rondo.
    "language/yaml/edit.ts",
    // It writes only what is left in a buffer.
    "main.ts",
    // It writes the cells that features/fill lets through.
    "table/write.ts",
  ]);
  expect(filesWith(/\bconsole\.|process\.std(?:out|err)\.write/)).toEqual([
    "commands/record/relay.ts",
    "commands/serve/server.ts",
  ]);
});

test("the runner names no feature", () => {
  const naming = filesWith(/against|xfail|coverage|artifacts|fuzz|shard|refill|plan\.hosts|carried/i);
  expect(naming.filter((file) => file.startsWith("run/"))).toEqual([]);
});

test("one file sends the calls of steps", () => {
  expect(filesWith(/\bsession\.request\(/).filter((file) => !file.startsWith("mcp/"))).toEqual(["run/step/perform.ts"]);
});

test("text is cut only after it is masked", () => {
  // A diff is made of two baselines, which are masked already.
  const early = filesWith(/\bclip\(/).filter((file) => !/^(base\/secrets|report)\//.test(file));
  expect(early).toEqual(["base/words.ts", "features/snapshots/drift.ts"]);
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
