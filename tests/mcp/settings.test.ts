// biome-ignore-all lint/suspicious/noTemplateCurlyInString: .mcp.json writes its variables that way
import { describe, expect, test } from "bun:test";
import { folder } from "../support/folder.ts";
import { faulty, legacy, serveHttp, serverLog, startedOnPort } from "../support/servers.ts";
import { playObject, playTools, statuses, warnings } from "./rows.ts";

const ECHO = [{ tool: "echo", args: { text: "ok" }, expect: { equals: "ok" } }];
const config = (mcpServers) => JSON.stringify({ mcpServers });
const reads = (tool, text, equals) => ({ tool, args: { text }, expect: { equals } });

test("a command gets our whole environment, its own on top, and its folder", async () => {
  const cwd = folder();
  const server = { ...faulty(), cwd, env: { OWN: "mine" } };
  const rondo = [reads("env", "OWN", "mine"), reads("env", "OUTER", "yours"), reads("cwd", "", cwd)];
  expect((await playObject({ server, rondo }, [], { env: { OUTER: "yours", OWN: "no" } })).code).toBe(0);
});

describe("over HTTP", () => {
  test("headers go with every request, and the session is ended", async () => {
    const log = serverLog();
    await using http = await serveHttp(faulty("--token", "sesame", ...log.flags));
    const server = { url: http.url, headers: { Authorization: "Bearer sesame", "X-Team": "blue" } };
    const rondo = [reads("header", "x-team", "blue"), reads("header", "mcp-protocol-version", "2025-11-25")];
    const run = await playObject({ server, rondo });
    expect([run.code, run.json.notices]).toEqual([0, []]);
    expect(log.lines().at(-1)).toBe("DELETE");
  });

  test("loopback is never sent through a proxy", async () => {
    await using proxy = await serveHttp(faulty("--status", "502"));
    const env = { HTTP_PROXY: proxy.url, http_proxy: proxy.url, NO_PROXY: "", no_proxy: "" };
    expect((await playObject({ server: startedOnPort(faulty()), rondo: ECHO }, [], { env })).code).toBe(0);
  });

  test("a redirect within the origin is followed, with the headers", async () => {
    const server = {
      ...startedOnPort(faulty("--redirect", "/mcp/", "--token", "t")),
      headers: { Authorization: "Bearer t" },
    };
    expect((await playObject({ server, rondo: ECHO })).code).toBe(0);
  });

  test("a redirect to another origin is refused, and nothing gets there", async () => {
    const log = serverLog();
    await using other = await serveHttp(faulty(...log.flags));
    const server = { ...startedOnPort(faulty("--redirect", other.url)), headers: { "X-Api-Key": "k" } };
    const run = await playObject({ server, rondo: ECHO });
    expect(run.code).toBe(3);
    expect(run.json.errors[0].message).toContain(`redirected to ${other.url}, which is another origin`);
    expect(log.lines()).toHaveLength(1);
  });

  test("a command that Refrain starts is stopped afterwards", async () => {
    const log = serverLog();
    expect((await playTools(startedOnPort(faulty(...log.flags)), ["echo"])).code).toBe(0);
    expect([log.pids().length, log.running()]).toEqual([1, []]);
  });

  test("a port that is taken is refused, so that the wrong server is not tested", async () => {
    await using other = await serveHttp(faulty());
    const run = await playTools({ ...faulty("--http", new URL(other.url).port), url: other.url }, ["echo"]);
    expect(run.code).toBe(3);
    expect(run.json.errors[0].message).toContain("something else already listens");
  });

  test("a command that never listens on the URL is stopped", async () => {
    const log = serverLog();
    const server = { ...faulty("--http", "0", ...log.flags), url: "http://127.0.0.1:<<port>>/mcp" };
    const run = await playTools(server, ["echo"], ["--timeout", "500ms"]);
    expect([run.code, log.running()]).toEqual([3, []]);
    expect(run.json.errors[0].message).toMatch(/did not listen on 127.0.0.1:\d+ within 500ms/);
  });

  test.each([
    ["sse", "http"],
    ["http", "sse"],
  ])("a server of transport %s, reached as %s, earns a hint", async (served, transport) => {
    const run = await playTools({ ...startedOnPort(legacy, served), transport }, ["echo"]);
    expect(run.code).toBe(3);
    expect(run.json.errors[0].hint).toContain("transport: sse");
  });
});

describe("a name", () => {
  const play = (server, files, { home = {}, env = {}, rondo = ECHO, args = [] } = {}) =>
    playObject({ server, rondo }, args, { files, env: { HOME: folder(home), XDG_CONFIG_HOME: "", ...env } });
  const tagged = (WHERE) => config({ shop: { ...faulty(), env: { WHERE } } });
  const desktop = `${process.platform === "darwin" ? "Library/Application Support" : ".config"}/Claude/claude_desktop_config.json`;

  test.each([
    ["local", { ".mcp.json": tagged("local") }, { ".mcp.json": tagged("home") }],
    ["home", {}, { ".mcp.json": tagged("home"), [desktop]: tagged("desktop") }],
    ["desktop", { ".mcp.json": config({}) }, { [desktop]: `\ufeff${tagged("desktop")}` }],
  ])("is found in the nearest file that has it: %s", async (where, files, home) => {
    expect((await play("shop", files, { home, rondo: [reads("env", "WHERE", where)] })).code).toBe(0);
  });

  test("may be left out where ./.mcp.json has one server, or be given to --server", async () => {
    expect((await play(undefined, { ".mcp.json": tagged("x") })).code).toBe(0);
    const two = { ".mcp.json": config({ shop: faulty(), other: faulty("--exit-at-start") }) };
    expect((await play(undefined, two)).code).toBe(2);
    expect((await play(undefined, two, { args: ["--server", "shop"] })).code).toBe(0);
  });

  test("has its variables and type honoured", async () => {
    await using http = await serveHttp(legacy, "sse");
    const files = { ".mcp.json": config({ shop: { type: "sse", url: "${BASE}/${TAIL:-sse}" } }) };
    expect((await play("shop", files, { env: { BASE: new URL(http.url).origin } })).code).toBe(0);
  });

  test.each([
    [config({ shops: faulty() }), 'did you mean "shops"?'],
    [config({ shop: { command: "${NO_SUCH_VARIABLE}" } }), "NO_SUCH_VARIABLE, which is not set"],
    [config({ shop: { args: [] } }), 'neither a "command" nor a "url"'],
    [config({ shop: { command: "x", args: "y" } }), '"args" that is not a list'],
    ["{ shop", "cannot read the servers in .mcp.json"],
  ])("that leads nowhere is bad input (%#)", async (text, message) => {
    const run = await play("shop", { ".mcp.json": text });
    expect(run.code).toBe(2);
    expect(run.stdout + run.stderr).toContain(message);
  });
});

describe("lists", () => {
  const LIST = { list_resources: true, expect: { equals: '["faulty://a","faulty://b","faulty://c"]' } };

  test.each([[[]], [["--modern"]]])("are read to their last page %j", async (era) => {
    const run = await playObject({ server: faulty("--pages", "each", ...era), rondo: [LIST, { tool: "grow" }] });
    expect(statuses(run)).toEqual(["passed", "passed"]);
  });

  test.each([[[]], [["--modern"]]])("keep their good tools beside malformed ones %j", async (era) => {
    const run = await playTools(faulty("--bad-tools", ...era), ["echo"]);
    expect(run.code).toBe(0);
    expect(warnings(run).map(({ message }) => message)).toEqual([
      "an entry of tools/list has no name, and is left out",
      "a tool has no inputSchema, so its arguments cannot be typed",
    ]);
  });

  test("need not include tools", async () => {
    expect((await playObject({ server: faulty("--no-tools"), rondo: [LIST] })).code).toBe(0);
  });

  test("show a tool that the server has added", async () => {
    expect(statuses(await playTools(faulty(), ["grown", "grow", "grown"]))).toEqual(["failed", "passed", "passed"]);
  });
});
