import { describe, expect, test } from "bun:test";
import { existsSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../support/folder.ts";
import { refrain } from "../support/refrain.ts";
import { MIRROR, read, SCRIPTED } from "../support/rondos.ts";

const STEPS = "rondo: [{ tool: say, args: { text: <<word>> } }]\n";
const RONDO = `${SCRIPTED}data: t.csv\n${STEPS}`;
const FILES = {
  "server.mjs": MIRROR,
  "t.csv": "word\na\n",
  "t.rondo.yaml": RONDO,
  "fixture/seed.json": "[]",
  "g.txt": "golden",
};
const CONFIG = JSON.stringify({ mcpServers: { only: { command: process.execPath, args: ["server.mjs"] } } });

async function expectKept(file, words, changed = {}) {
  const files = { ...FILES, ...changed };
  const run = await refrain(words, { files });
  expect(read(run, file)).toBe(files[file]);
  expect(run.code).toBe(2);
  expect(run.stderr).toMatch(/would overwrite|left .* as it was/);
}

describe("a run that does not know its inputs yet", () => {
  const TYPO = { "t.rondo.yaml": `${RONDO}befor: []\n` };

  test.each([
    ["a typo in the rondo", [], TYPO],
    ["broken YAML", [], { "t.rondo.yaml": `${RONDO}: [` }],
    ["an unknown flag", ["--jbos", "2"], {}],
    ["a bad flag value", ["--jobs", "x"], {}],
    ["another report that cannot be opened", ["--report", "xml=a"], {}],
  ])("keeps the table after %s", (_, flags, changed) =>
    expectKept("t.csv", ["t.rondo.yaml", "--report", "csv=t.csv", ...flags], changed),
  );

  test.each(["validate", "load"])("keeps it under %s", (command) =>
    expectKept("t.csv", [command, "t.rondo.yaml", "--report", "csv=t.csv"], TYPO),
  );

  test("keeps it from the manifest", () =>
    expectKept("t.csv", ["t.rondo.yaml", "--coverage", "--manifest", "t.csv"], TYPO));

  test("keeps the table of a later rondo", () =>
    expectKept("t.csv", ["a.rondo.yaml", "t.rondo.yaml", "--report", "csv=t.csv"], { "a.rondo.yaml": "rondo: oops" }));

  test.each(["text", "tap", "junit", "json", "csv", "html", "markdown", "otlp"])(
    "replaces its own earlier %s report",
    async (format) => {
      const words = ["t.rondo.yaml", "--report", `${format}=out`];
      const first = await refrain(words, { files: FILES });
      for (const typo of ["befor", "aftre"]) {
        writeFileSync(join(first.cwd, "t.rondo.yaml"), `${RONDO}${typo}: []\n`);
        await refrain(words, { cwd: first.cwd });
        expect(read(first, "out")).toContain(typo);
      }
    },
  );
});

describe("a valid run does not write over", () => {
  test("the .mcp.json that it reads", () =>
    expectKept(".mcp.json", ["t.rondo.yaml", "--report", "json=.mcp.json"], {
      ".mcp.json": CONFIG,
      "t.rondo.yaml": `data: t.csv\n${STEPS}`,
    }));

  test("nor does docs", () => expectKept(".mcp.json", ["docs", "only", "--out", ".mcp.json"], { ".mcp.json": CONFIG }));

  test.each([
    ["fixture", "word\na\n"],
    ["<<word>>", "word\nfixture\n"],
  ])("a file under workspace.copy: %s", (copy, table) =>
    expectKept("fixture/seed.json", ["t.rondo.yaml", "--report", "json=fixture/seed.json"], {
      "t.rondo.yaml": `${RONDO}workspace: { copy: ${copy} }\n`,
      "t.csv": table,
    }),
  );

  test("the server's own source", () => expectKept("server.mjs", ["t.rondo.yaml", "--report", "json=server.mjs"]));

  test("a file that another row reads with | file", () =>
    expectKept("g.txt", ["t.rondo.yaml", "--row", "1", "--report", "text=g.txt"], {
      "t.rondo.yaml": RONDO.replace("<<word>>", "<<word | file>>"),
      "t.csv": "word\nt.csv\ng.txt\n",
    }));

  test("the lock file of validate", () =>
    expectKept("t.rondo.yaml.lock", ["validate", "t.rondo.yaml", "--offline", "--report", "json=t.rondo.yaml.lock"], {
      "t.rondo.yaml.lock": "{}",
    }));
});

describe("a valid run does replace", () => {
  test("any other file that it is told to", async () => {
    const run = await refrain(["t.rondo.yaml", "--report", "tap=g.txt"], { files: FILES });
    expect(read(run, "g.txt")).toStartWith("TAP version 13");
  });

  test.each([
    [["t.rondo.yaml", "--report", "junit=fixture/out.xml"]],
    [["lock", "t.rondo.yaml", "--out", "fixture/tools.lock"]],
  ])("its own earlier output under workspace.copy: %j", async (words) => {
    const { cwd } = await refrain(words, {
      files: { ...FILES, "t.rondo.yaml": `${RONDO}workspace: { copy: fixture }\n` },
    });
    expect((await refrain(words, { cwd })).code).toBe(0);
  });
});

describe("two outputs in one file are refused:", () => {
  test.each([
    ["out", "--coverage --manifest out --report json=./out"],
    ["mcp_tool_coverage.json", "--coverage --report json=mcp_tool_coverage.json"],
    ["fixture/out", "--coverage --manifest link/out --report tap=fixture/out"],
  ])("%s under %s", async (file, flags) => {
    const cwd = folder(FILES);
    symlinkSync("fixture", join(cwd, "link"));
    const run = await refrain(["t.rondo.yaml", ...flags.split(" ")], { cwd });
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining("--manifest and --report would both be") });
    expect(existsSync(join(cwd, file))).toBe(false);
  });

  test.each(["--report json=out", "--coverage --manifest out"])("--artifacts out and %s", async (flags) => {
    const run = await refrain(["t.rondo.yaml", "--artifacts", "out", ...flags.split(" ")], { files: FILES });
    expect(run).toMatchObject({ code: 2, stderr: expect.stringContaining("would both be written to out") });
  });
});

test("only TAP replaces the report that --rerun reads", async () => {
  const first = await refrain(["t.rondo.yaml", "--report", "tap=r.tap"], { files: FILES });
  const rerun = ["t.rondo.yaml", "--rerun", "r.tap", "--report"];
  await expectKept("r.tap", [...rerun, "json=r.tap"], { "r.tap": read(first, "r.tap") });
  expect((await refrain([...rerun, "tap=r.tap"], { cwd: first.cwd })).code).toBe(0);
});

test("record --force keeps a file that its server reads", () =>
  expectKept("c.yaml", ["record", "c.yaml", "--force", "node", "server.mjs", "--config=c.yaml"], { "c.yaml": "a: 1" }));
