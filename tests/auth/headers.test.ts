import { describe, expect, test } from "bun:test";
import { refrain } from "../support/refrain.ts";
import { playRondo, read, script } from "../support/rondos.ts";
import { allText, GET_ORDER, KINDS, rondoFor, startShop } from "./shop.ts";

const TOKEN = "the-shop-keepers-token";
const tokens = { [TOKEN]: "read write" };
const BEARER = ["--header", `Authorization: Bearer ${TOKEN}`];

describe("--header", () => {
  test.each(
    [
      ["play", (_url) => ["t.rondo.yaml"]],
      ["validate", (_url) => ["t.rondo.yaml"]],
      ["lock", (_url) => ["t.rondo.yaml"]],
      ["diff", (_url) => ["t.rondo.yaml"]],
      ["load", (_url) => ["t.rondo.yaml", "--iterations", "2"]],
      ["docs", (url) => [url]],
      ["docs", (_url) => ["shop"]],
      ["init", (url) => ["new.rondo.yaml", url]],
      ["hum", (url) => [url], ["--", "get_order", "id=7"]],
      ["hum", (_url) => [], ["shop", "--", "get_order", "id=7"]],
    ].map(([command, before, after = []]) => ({ command, before, after })),
  )("lets $command in", async ({ command, before, after }) => {
    await using shop = await startShop({ tokens });
    const files = {
      "t.rondo.yaml": rondoFor(shop.settings, GET_ORDER),
      ".mcp.json": JSON.stringify({ mcpServers: { shop: shop.settings } }),
    };
    const run = await refrain([command, ...before(shop.url), ...BEARER, ...after], { files });
    expect(run.code, run.stderr).toBe(0);
  });

  test("replaces the rondo's header in any case, and stays text", async () => {
    await using shop = await startShop();
    const server = { url: shop.url, headers: { "X-Tenant": "<<env.NOT_SET>>", "X-Kept": "yes" } };
    await playRondo(rondoFor(server, GET_ORDER), { args: ["--header", "x-tenant: <<a>>: {{b}}"] });
    expect(shop.requests[0].headers).toMatchObject({ "x-tenant": "<<a>>: {{b}}", "x-kept": "yes" });
  });

  test("with a token takes the place of auth", async () => {
    await using shop = await startShop({ tokens });
    const run = await playRondo(rondoFor({ url: shop.url, auth: { command: ["false"] } }, GET_ORDER), { args: BEARER });
    expect(run.code).toBe(0);
  });

  test("goes to the default server alone", async () => {
    await using shop = await startShop({ tokens });
    await using other = await startShop();
    const servers = { shop: shop.settings, other: other.settings };
    const run = await playRondo(JSON.stringify({ servers, rondo: [GET_ORDER, { ...GET_ORDER, server: "other" }] }), {
      args: BEARER,
    });
    expect(run.code).toBe(0);
    expect(other.requests.filter(({ headers }) => headers.authorization)).toEqual([]);
  });

  test("is in a failure's command, with its credential masked", async () => {
    await using shop = await startShop({ tokens });
    const step = { tool: "show_headers", expect: { contains: "nothing like it" } };
    const run = await playRondo(rondoFor(shop.settings, step), {
      args: [...BEARER, "--header", "X-Tenant: a", "--trace"],
    });
    expect(run.stdout).toContain("--header 'Authorization: ***' --header 'X-Tenant: a'");
    expect(allText(run)).not.toContain(TOKEN);
  });

  test("gives init's rondo its headers, and a variable for each credential", async () => {
    await using shop = await startShop({ tokens });
    const made = await refrain(["init", "new.rondo.yaml", shop.url, ...BEARER, "--header", "X-Tenant: <<a>>"]);
    expect(made.stderr).toContain("set MCP_TOKEN");
    expect(read(made, "new.rondo.yaml")).not.toContain(TOKEN);
    const run = await refrain(["new.rondo.yaml"], { cwd: made.cwd, env: { MCP_TOKEN: TOKEN } });
    expect(run.code, run.stdout).toBe(0);
    expect(shop.requests.at(-1).headers["x-tenant"]).toBe("<<a>>");
  });

  test("after a program's name is still that program's", async () => {
    const files = { "server.mjs": script(() => ({ flags: { run: () => process.argv.slice(2).join("|") } })) };
    const run = await refrain(["hum", process.execPath, "server.mjs", "--header", "A: b", "--", "flags"], { files });
    expect(run.stdout).toBe("--header|A: b\n");
  });

  test.each([
    [["docs", "--header", `Bearer ${TOKEN}`, "node"], "--header must be 'Name: value'"],
    [["docs", "--header", `A: ${TOKEN}\r\nB: c`, "node"], "--header A holds a line break"],
    [["docs", ...BEARER, "node"], "--header has no effect on a server without a url"],
    [["t.rondo.yaml", ...BEARER], "--header has no effect on a server without a url"],
    [["validate", "t.rondo.yaml", "--offline", ...BEARER], "--offline cannot be used with --header"],
  ])("in %j is refused", async (words, message) => {
    const run = await refrain(words, { files: { "t.rondo.yaml": rondoFor({ command: "node" }, GET_ORDER) } });
    expect(run.code).toBe(2);
    expect(run.stderr).toContain(message);
    expect(run.stderr).not.toContain(TOKEN);
  });
});

describe("cookies", () => {
  /** Like a load balancer: only the node that the first response names knows the session. */
  const sticky = () => {
    let sessions = 0;
    return (request, response, next) => {
      if (request.headers.cookie?.includes("node=")) return next();
      if (request.headers["mcp-session-id"] || request.query.sessionId) return response.sendStatus(404);
      response.setHeader("set-cookie", `node=n${++sessions}%2F; Path=/; HttpOnly`);
      next();
    };
  };
  const cookiesOfCalls = ({ requests }) =>
    requests.filter(({ method }) => method === "tools/call").map(({ headers }) => headers.cookie);

  test.each(KINDS)("go back to a %s server as they came", async (kind) => {
    await using shop = await startShop({ kind, before: sticky() });
    const run = await playRondo(rondoFor(shop.settings, GET_ORDER));
    expect(run.code).toBe(0);
    expect(cookiesOfCalls(shop)).toEqual(["node=n1%2F"]);
  });

  test("stay within their session", async () => {
    await using shop = await startShop({ before: sticky() });
    await playRondo(`isolate: row\n${rondoFor(shop.settings, { tool: "get_order", args: { id: "<<id>>" } })}`, {
      table: "id\n1\n2\n",
    });
    expect(cookiesOfCalls(shop)).toEqual(["node=n1%2F", "node=n2%2F"]);
  });

  test("join the user's own, and follow their path and expiry", async () => {
    const before = ({ body }, response, next) => {
      if (body?.method === "initialize")
        response.setHeader("set-cookie", ["b=new", "c=1", "d=1; Path=/other", "e=1; Domain=example.com"]);
      if (body?.method === "tools/call") response.setHeader("set-cookie", "c=; Max-Age=0");
      next();
    };
    await using shop = await startShop({ before });
    await playRondo(rondoFor({ url: shop.url, headers: { Cookie: "a=mine; b=old" } }, GET_ORDER, GET_ORDER));
    expect(cookiesOfCalls(shop)).toEqual(["a=mine; b=new; c=1", "a=mine; b=new"]);
  });
});
