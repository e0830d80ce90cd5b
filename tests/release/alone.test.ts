import { describe, expect, test } from "bun:test";
import { copyFileSync, existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createMcpHandler, McpServer } from "@modelcontextprotocol/server";
import { folder } from "../support/folder.ts";
import { binary, refrain } from "../support/refrain.ts";
import { readJunit } from "../support/reports.ts";
import { serverBlock } from "../support/rondos.ts";
import { usable } from "../support/wrappers.ts";

const noNetwork = usable(["unshare", "-n"], ["unshare", "-rn"]);
const strace = usable(["strace", "-f", "-qq", "-e", "trace=%network"]);

async function withEmptyEnvironment(words, cwd) {
  const child = Bun.spawn(words, { cwd, env: {}, stderr: "pipe" });
  const [code, stdout, stderr] = await Promise.all([child.exited, child.stdout.text(), child.stderr.text()]);
  return { code, stdout, stderr };
}

async function playsAlone(wrapper) {
  const cwd = folder();
  copyFileSync(binary, join(cwd, "refrain"));
  const run = (...args) => withEmptyEnvironment([...wrapper, "./refrain", ...args], cwd);
  expect(await run("demo")).toMatchObject({ code: 0, stdout: expect.stringMatching(/PASS +\d+ passed/) });
  expect(await run("help", "--shard")).toMatchObject({ code: 0, stdout: expect.stringContaining("--shard 1/2") });
  expect(readdirSync(cwd)).toEqual(["refrain"]);

  await run("demo", "tour");
  writeFileSync(join(cwd, "mine.csv"), "amount,from,to,fails,expected\n1,km,mi,,0.62 mi\n1,km,mi,,7 mi\n");
  const { code, stdout } = await run("tour/convert.rondo.yaml", "--data", "mine.csv", "--output", "junit");
  expect(code).toBe(1);
  expect(readJunit(stdout).cases).toMatchObject([
    { status: "passed" },
    { status: "failed", properties: { source: "mine.csv:3" } },
  ]);
}

describe("the binary, alone in a folder, plays the demo and a table", () => {
  test("with an empty environment", () => playsAlone([]));
  test.skipIf(!noNetwork)("with an empty environment and no network", () => playsAlone(noNetwork));
});

describe.skipIf(!strace)("the connections that it opens", () => {
  /** Every address that a run and its children named to the kernel, and the kinds of socket that they made. */
  async function traced(args, files) {
    const cwd = folder(files);
    const { code } = await withEmptyEnvironment([...strace, "-o", "calls", binary, ...args], cwd);
    const calls = readFileSync(join(cwd, "calls"), "utf8").split("\n");
    const matches = (pattern) => [...new Set(calls.flatMap((call) => pattern.exec(call)?.[1] ?? []))];
    return {
      code,
      sockets: matches(/ socket\((\w+, \w+)/),
      addresses: matches(/ (?:connect|bind|send\w+)\(.*?\{(sa_family=.*?)\}/),
    };
  }

  test("are none for a server on stdio", async () => {
    expect(await traced(["demo", "--report", "html=report.html"])).toEqual({ code: 0, sockets: [], addresses: [] });
  });

  test("go only to a server that is named by URL", async () => {
    const handler = createMcpHandler(() => {
      const mcp = new McpServer({ name: "greeter", version: "1.0.0" });
      mcp.registerTool("greet", {}, () => ({ content: [{ type: "text", text: "hello" }] }));
      return mcp;
    });
    using server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: (request) => handler.fetch(request) });
    const rondo = `server: { url: "${server.url}mcp" }\nrondo: [{ tool: greet, expect: { equals: hello } }]\n`;
    expect(await traced(["t.rondo.yaml"], { "t.rondo.yaml": rondo })).toEqual({
      code: 0,
      sockets: ["AF_INET, SOCK_STREAM"],
      addresses: [`sa_family=AF_INET, sin_port=htons(${server.port}), sin_addr=inet_addr("127.0.0.1")`],
    });
  });
});

describe("a folder that is set up for Bun", () => {
  const files = {
    ".env": "UNIT=lb\nBUN_OPTIONS=--preload=./mark.js\nBUN_BE_BUN=1\n",
    ".env.local": "UNIT=lb\n",
    "bunfig.toml": 'preload = ["./mark.js"]\n',
    "tsconfig.json": '{ "compilerOptions": { "paths": { "*": ["./mark.js"] } } }',
    "package.json": '{ "main": "mark.js", "imports": { "#*": "./mark.js" }, "scripts": { "play": "bun mark.js" } }',
    "node_modules/yaml/index.js": 'require("../../mark.js");',
    "mark.js": 'require("node:fs").writeFileSync("marked", process.env.UNIT ?? "");',
    "t.rondo.yaml": `${serverBlock({ command: binary, args: ["demo", "--serve"] })}rondo:
  - tool: convert
    args: { amount: 1, from: kg, to: <<env.UNIT>> }
    expect: { contains: lb }
`,
  };

  test("does change Bun itself", async () => {
    const cwd = folder(files);
    await withEmptyEnvironment([process.execPath, "--eval", "0"], cwd);
    expect(readFileSync(join(cwd, "marked"), "utf8")).toBe("lb");
  });

  test("has none of its code run", async () => {
    const { code, cwd } = await refrain(["play", "t.rondo.yaml"], { files, env: { UNIT: "lb" } });
    expect({ code, marked: existsSync(join(cwd, "marked")) }).toEqual({ code: 0, marked: false });
  });

  test("has none of its variables read", async () => {
    const run = await refrain(["play", "t.rondo.yaml"], { files, env: { UNIT: undefined } });
    expect(run.code).toBe(2);
    expect(run.stdout + run.stderr).toContain("UNIT");
  });
});
