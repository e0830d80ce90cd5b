import { afterAll, describe, expect, test } from "bun:test";
import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../support/folder.ts";
import { binary, root } from "../support/refrain.ts";
import { readJunit } from "../support/reports.ts";
import { serverBlock } from "../support/rondos.ts";

const action = Bun.YAML.parse(readFileSync(join(root, "action.yml"), "utf8"));
const [step] = action.runs.steps;

const RONDO = `${serverBlock({ command: binary, args: ["demo", "--serve"] })}keys: { note: none }
case: <<km>> <<note>>
rondo:
  - tool: convert
    args: { amount: <<km>>, from: km, to: mi }
    expect: { contains: <<mi>> }
`;
const FILES = { "t.rondo.yaml": RONDO, "t.csv": "km,mi\n5,3.11\n" };
const PLAIN = { rondo: "t.rondo.yaml", data: "t.csv" };

/** Runs the action's step as a runner would: its `run` text, with each `env` expression filled from the inputs. */
async function runAction(inputs, { files = FILES, cwd = folder(files), env } = {}) {
  const context = { inputs, github: { action_repository: "acme/refrain" } };
  const lookUp = (path) => path.split(".").reduce((object, key) => object[key], context);
  const fill = (text) => /^\$\{\{ (.*) \}\}$/.exec(text)[1].split(" || ").map(lookUp).find(Boolean) ?? "";
  const temp = folder();
  const child = Bun.spawn(["bash", "-eo", "pipefail", "-c", step.run], {
    cwd,
    stderr: "pipe",
    env: {
      PATH: process.env.PATH,
      GITHUB_ACTION_PATH: root,
      GITHUB_OUTPUT: join(temp, "output"),
      GITHUB_SERVER_URL: releases.url.origin,
      RUNNER_TEMP: temp,
      RUNNER_OS: "Linux",
      RUNNER_ARCH: "ARM64",
      ...Object.fromEntries(Object.entries(step.env).map(([name, text]) => [name, fill(text)])),
      ...env,
    },
  });
  const [code, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
  expect(readFileSync(join(temp, "output"), "utf8")).toBe(`exit-code=${code}\n`);
  return { code, stdout, stderr, cwd };
}

// A launcher stands in for the released file, which would take seconds to compress.
const asset = Bun.gzipSync(`#!/bin/sh\nexec ${Bun.$.escape(binary)} "$@"\n`);
const sum = Bun.SHA256.hash(asset, "hex");
const release = (version, sums) => ({
  [`/acme/refrain/releases/download/${version}/refrain-linux-arm64.gz`]: new Response(asset),
  [`/acme/refrain/releases/download/${version}/SHA256SUMS`]: new Response(sums),
});
const releases = Bun.serve({
  hostname: "127.0.0.1",
  port: 0,
  routes: {
    ...release("v1.0.0", `${"0".repeat(64)}  refrain-darwin-x64.gz\n${sum}  refrain-linux-arm64.gz\n`),
    ...release("v2.0.0", `${"0".repeat(64)}  refrain-linux-arm64.gz\n`),
    ...release("v3.0.0", `${sum}  refrain-darwin-x64.gz\n`),
  },
  fetch: () => new Response(null, { status: 404 }),
});
afterAll(() => releases.stop());

test("every input reaches the script through the environment, and none through its text", () => {
  expect(action.runs.steps).toHaveLength(1);
  expect(step.run).not.toContain("${{");
  const passed = Object.values(step.env).map((text) => /inputs\.([\w-]+)/.exec(text)[1]);
  expect(passed).toEqual(Object.keys(action.inputs));
});

describe("with a binary's path", () => {
  test.each(["two words", `it's "quoted"`, "$(touch ran) `touch ran`; touch ran", "--help", "* $HOME \\n=é"])(
    "the text %j stays text in every input",
    async (text) => {
      const names = { rondo: `${text}.rondo.yaml`, data: `${text}.csv`, junit: `${text}.xml`, binary: text };
      const cwd = folder({ [names.rondo]: RONDO, [names.data]: FILES["t.csv"] });
      symlinkSync(binary, join(cwd, names.binary));
      const run = await runAction({ ...names, args: `-e\r\nnote=${text}\n\n--quiet\n` }, { cwd });
      expect(run).toMatchObject({ code: 0, stderr: "" });
      const { cases } = readJunit(readFileSync(join(cwd, names.junit), "utf8"));
      expect(cases).toMatchObject([{ name: `5 ${text}`, status: "passed" }]);
      expect(readdirSync(cwd).sort()).toEqual(Object.values(names).sort());
    },
  );

  test("the job's summary gains the report, also of a run that fails", async () => {
    const cwd = folder({ ...FILES, "t.csv": "km,mi\n5,99\n", summary: "earlier\n" });
    const run = await runAction({ ...PLAIN, binary }, { cwd, env: { GITHUB_STEP_SUMMARY: join(cwd, "summary") } });
    expect(run.code).toBe(1);
    expect(readFileSync(join(cwd, "summary"), "utf8")).toStartWith("earlier\n## ❌ Refrain: failed");
  });

  test("a failing row fails the step, with an annotation on the table's line", async () => {
    const files = { ...FILES, "t.csv": "km,mi\n5,3.11\n5,99\n" };
    const run = await runAction({ ...PLAIN, binary }, { files, env: { GITHUB_ACTIONS: "true" } });
    expect(run.code).toBe(1);
    expect(run.stderr).toMatch(/::error file=\/.+\/t\.csv,line=3/);
  });
});

describe.skipIf(!Bun.which("curl"))("with a version", () => {
  test.each(["1.0.0", "v1.0.0"])("%s is downloaded from the action's own repository and run", async (version) => {
    const run = await runAction({ ...PLAIN, version });
    expect(run).toMatchObject({ code: 0, stdout: expect.stringContaining("1 passed") });
  });

  test.each([
    ["a wrong checksum", { version: "2.0.0" }, "does not match the release's SHA256SUMS"],
    ["a checksum for another file only", { version: "3.0.0" }, "does not match the release's SHA256SUMS"],
    ["a missing release", { version: "4.0.0" }, "could not download"],
    ["a repository without it", { version: "1.0.0", repository: "acme/other" }, "/acme/other/releases/"],
  ])("%s runs nothing", async (_, inputs, message) => {
    const run = await runAction({ ...PLAIN, ...inputs });
    expect(run).toMatchObject({ code: 3, stdout: "", stderr: expect.stringContaining(message) });
  });
});

test.each([
  [{ binary }, "rondo is required"],
  [PLAIN, "exactly one of binary and version"],
  [{ ...PLAIN, binary, version: "1.0.0" }, "exactly one of binary and version"],
  [{ ...PLAIN, binary: "true" }, "not an executable file: ./true"],
  [{ ...PLAIN, version: "1.0.0/../v2.0.0" }, "version must look like"],
  [{ ...PLAIN, version: "1.0.0", repository: "acme" }, "repository must look like"],
  [{ ...PLAIN, version: "1.0.0" }, "no release is built for Linux on X86"],
])("wrong inputs are refused (%#)", async (inputs, message) => {
  const run = await runAction(inputs, { env: { RUNNER_ARCH: "X86" } });
  expect(run).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});
