import { describe, expect, test } from "bun:test";
import { refrain } from "../support/refrain.ts";
import { playRondo, read, why } from "../support/rondos.ts";
import { everything } from "../support/servers.ts";
import { clientOf, startIssuer } from "./issuer.ts";
import { allText, DELETE_ORDER, GET_ORDER, idTable, KINDS, rondoFor, startShop } from "./shop.ts";

const tokens = { "the-readers-token": "read", "the-writers-token": "read write" };
const withToken = ({ settings }) => ({ ...settings, headers: { Authorization: "<<token | optional>>" } });
const STEP = { tool: "<<tool>>", args: { id: 7 }, expect: { http_status: "<<status>>", contains: "<<says>>" } };
const HEAD = "token,tool,status,says\n";
const WHO_MAY = `${HEAD},get_order,401,Missing Authorization header
Bearer a-forged-token,get_order,401,not for this shop
Bearer the-readers-token,get_order,,order 7
Bearer the-readers-token,delete_order,403,insufficient_scope
Bearer the-writers-token,delete_order,,deleted 7
`;
const ALL_PASS = ["passed", "passed", "passed", "passed", "passed"];
const refusing = (expect) => ({ tool: "delete_order", args: { id: 7 }, expect });
/** A middleware that answers one method itself. */
const answering = (method, answer) => (request, response, next) =>
  request.body?.method === method ? answer(response, request, next) : next();

describe("a table of who may do what", () => {
  test.each(KINDS)("passes on a %s server, at the handshake and at the call", async (kind) => {
    await using shop = await startShop({ tokens, kind });
    const run = await playRondo(rondoFor(withToken(shop), STEP), { table: WHO_MAY, args: ["--jobs", "3"] });
    expect(run.statuses).toEqual(ALL_PASS);
    expect(run.code).toBe(0);
    expect(shop.deleted).toEqual([7]);
  });

  test("may list clients, scopes and issuers", async () => {
    await using issuer = await startIssuer();
    await using foreign = await startIssuer();
    await using shop = await startShop({ issuer });
    const auth = clientOf({ url: "<<issuer>>" }, { client_id: "<<client>>", scope: "<<scope>>" });
    const table = `issuer,client,scope,status
${issuer.url},ci,write,
${issuer.url},ci,read,403
${issuer.url},,write,401
${foreign.url},ci,write,401
`;
    const run = await playRondo(rondoFor({ url: shop.url, auth }, refusing({ http_status: "<<status>>" })), { table });
    expect(run.statuses).toEqual(["passed", "passed", "passed", "passed"]);
    expect(shop.deleted).toEqual([7]);
  });

  test.each([
    ["validate", ["--strict"]],
    ["diff", []],
    ["load", ["--vus", "2", "--iterations", "10"]],
    ["play", ["--dry-run"]],
    ["play", ["--shard", "1/2"]],
  ])("passes %s %j", async (command, args) => {
    await using shop = await startShop({ tokens });
    const run = await playRondo(rondoFor(withToken(shop), STEP), { command, table: WHO_MAY, args });
    expect(run.code, run.stdout + run.stderr).toBe(0);
  });

  test("does not let validate pass over a row that should have been let in", async () => {
    await using shop = await startShop({ tokens });
    const table = `${WHO_MAY}Bearer a-forged-token,get_order,,order 7\n`;
    const run = await playRondo(rondoFor(withToken(shop), STEP), { command: "validate", table });
    expect(run.code).toBe(3);
  });

  test("is locked through its first row that is let in", async () => {
    await using shop = await startShop({ tokens });
    const files = { "t.rondo.yaml": rondoFor(withToken(shop), STEP), "t.csv": WHO_MAY };
    const run = await refrain(["lock", "t.rondo.yaml", "--data", "t.csv"], { files });
    expect(run.stdout, run.stderr).toContain("Locked 3 tools");
  });

  test("is refused before the first call for a bad status in its last row", async () => {
    await using shop = await startShop({ tokens });
    const run = await playRondo(rondoFor(withToken(shop), STEP), { table: `${WHO_MAY},get_order,4o1,\n` });
    expect(run.code).toBe(2);
    expect(run.stderr).toContain("t.csv:7");
    expect(run.stderr).toContain('column "status": http_status must be from 400 to 599, not "4o1"');
    expect(shop.requests).toEqual([]);
  });

  test("may hold its statuses as pandas writes them", async () => {
    await using shop = await startShop({ tokens });
    const run = await playRondo(rondoFor(withToken(shop), STEP), { table: WHO_MAY.replace(/,(40\d),/g, ",$1.0,") });
    expect(run.statuses).toEqual(ALL_PASS);
  });

  test("sends nothing under --safe that the server might let in", async () => {
    await using shop = await startShop({ before: answering("tools/list", (response) => response.sendStatus(401)) });
    const run = await playRondo(rondoFor(shop.settings, refusing({ http_status: 401 })), { args: ["--safe"] });
    expect(why(run.cases[0])).toContain("--safe refuses delete_order");
    expect(shop.deleted).toEqual([]);
  });

  test("keeps each refusal as a snapshot", async () => {
    await using shop = await startShop({ tokens });
    const written = await playRondo(rondoFor(withToken(shop), STEP), { table: WHO_MAY, args: ["--update"] });
    expect(read(written, "t.rondo.yaml.snap")).toContain("Missing Authorization header");
    const run = await refrain(["t.rondo.yaml", "--data", "t.csv", "--snapshot"], { cwd: written.cwd });
    expect(run.code).toBe(0);
  });

  test("earns no coverage for a tool that was only refused", async () => {
    await using shop = await startShop({ tokens });
    const table = WHO_MAY.replace(/.*deleted 7\n/, "");
    const waivers = "coverage: { skip: { show_headers: unused }, error_only: { delete_order: destructive } }\n";
    const run = await playRondo(waivers + rondoFor(withToken(shop), STEP), { table, args: ["--coverage"] });
    expect(run.cases.find(({ name }) => name === "coverage: get_order").status).toBe("passed");
    expect(run.cases.find(({ name }) => name === "coverage: delete_order").status).toBe("failed");
  });
});

describe("a row fails", () => {
  test.each([
    ["Bearer the-writers-token,delete_order,403,", "expected HTTP 403, but the server let the request in"],
    ["Bearer the-writers-token,no_such_tool,403,", "expected HTTP 403, but the server let the request in"],
    ["Bearer the-readers-token,delete_order,401,", "expected HTTP 401, but the server answered HTTP 403"],
    ["Bearer a-forged-token,delete_order,403,", "expected HTTP 403, but the server answered HTTP 401"],
    ["Bearer a-forged-token,delete_order,401,other words", "does not contain"],
  ])("for %s", async (row, message) => {
    await using shop = await startShop({ tokens });
    const run = await playRondo(rondoFor(withToken(shop), STEP), { table: `${WHO_MAY}${row}\n` });
    expect(run.cases[5].status).toBe("failed");
    expect(why(run.cases[5])).toContain(message);
    expect(run.code).toBe(1);
  });

  test("where only the list of tools is refused, and the call is let in", async () => {
    await using shop = await startShop({ before: answering("tools/list", (response) => response.sendStatus(401)) });
    const run = await playRondo(rondoFor(shop.settings, refusing({ http_status: 401 })));
    expect(run.statuses).toEqual(["failed"]);
    expect(shop.deleted).toEqual([7]);
  });
});

describe("http_status holds", () => {
  test("where a server shakes hands with anybody, and refuses the rest", async () => {
    const before = ({ body }, response, next) =>
      body?.method?.startsWith("tools/") ? response.sendStatus(401) : next();
    await using shop = await startShop({ before });
    const run = await playRondo(rondoFor(shop.settings, refusing({ http_status: 401 }), GET_ORDER));
    expect(run.statuses).toEqual(["passed", "errored"]);
  });

  test("for a tool that is hidden from the list", async () => {
    await using shop = await startShop({ before: answering("tools/call", (response) => response.sendStatus(403)) });
    const run = await playRondo(rondoFor(shop.settings, { tool: "hidden", expect: { http_status: 403 } }));
    expect(run.code).toBe(0);
  });

  test.each([400, 403, 404])("for a %d whose body is a JSON-RPC error, which error_code then sees", async (status) => {
    const refuse = (response, { body }) =>
      response.status(status).json({ jsonrpc: "2.0", id: body.id, error: { code: -32050, message: "not yours" } });
    await using shop = await startShop({ kind: "modern", before: answering("tools/call", refuse) });
    const steps = [-32050, -32051].map((error_code) =>
      refusing({ http_status: status, error_code, contains: "not yours" }),
    );
    const run = await playRondo(rondoFor(shop.settings, ...steps));
    expect(run.statuses).toEqual(["passed", "failed"]);
  });

  test.each(KINDS)("for a %s server's plain 404, and the next step is let in", async (kind) => {
    const hide = (response, { body }, next) =>
      body.params.name === "delete_order" ? response.sendStatus(404) : next();
    await using shop = await startShop({ kind, before: answering("tools/call", hide) });
    const run = await playRondo(rondoFor(shop.settings, refusing({ http_status: 404 }), GET_ORDER));
    expect(run.statuses).toEqual(["passed", "passed"]);
  });

  test("with the body as data, and the headers in response", async () => {
    await using shop = await startShop({ tokens });
    const rule = 'response.status == 401 && response.headers["www-authenticate"].contains("resource_metadata=")';
    const run = await playRondo(
      rondoFor(shop.settings, refusing({ http_status: 401, json: { error: "invalid_token" }, rule })),
    );
    expect(run.code, run.stdout).toBe(0);
  });

  test("where a server of 2026-07-28 checks the protocol first, and then the caller", async () => {
    const before = answering("server/discover", (response) => response.sendStatus(401));
    await using shop = await startShop({ kind: "modern", before });
    const run = await playRondo(rondoFor(shop.settings, refusing({ http_status: 401 })));
    expect(run.statuses).toEqual(["passed"]);
  });

  test("and a later step may be let in", async () => {
    let handshakes = 0;
    const once = (response, _request, next) => (++handshakes === 1 ? response.sendStatus(401) : next());
    await using shop = await startShop({ before: answering("initialize", once) });
    const run = await playRondo(rondoFor(shop.settings, refusing({ http_status: 401 }), GET_ORDER));
    expect(run.statuses).toEqual(["passed", "passed"]);
  });
});

describe("http_status is never satisfied by", () => {
  const step = refusing({ http_status: 401 });

  test("a timeout", async () => {
    await using shop = await startShop({ before: answering("tools/call", () => {}) });
    const run = await playRondo(rondoFor(shop.settings, { ...step, timeout: "100ms" }));
    expect(run.statuses).toEqual(["errored"]);
  });

  test("a refused connection", async () => {
    const shop = await startShop();
    await shop[Symbol.asyncDispose]();
    const run = await playRondo(rondoFor(shop.settings, step));
    expect(run.code).toBe(3);
  });

  test("the issuer's 401", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    const run = await playRondo(
      rondoFor({ url: shop.url, auth: clientOf(issuer, { client_secret: "not-the-secret" }) }, step),
    );
    expect(run.code).toBe(3);
  });

  test("the refusal to give the result of a task that has run", async () => {
    const taskTool = { name: "delete_order", inputSchema: { type: "object" }, execution: { taskSupport: "required" } };
    const results = {
      initialize: {
        protocolVersion: "2025-11-25",
        serverInfo: { name: "tasks", version: "1" },
        capabilities: { tools: {}, tasks: { requests: { tools: { call: {} } } } },
      },
      "tools/list": { tools: [taskTool] },
      "tools/call": { task: { taskId: "t", status: "working" } },
    };
    const before = ({ body }, response) =>
      results[body?.method]
        ? response.json({ jsonrpc: "2.0", id: body.id, result: results[body.method] })
        : response.sendStatus(body?.method === "tasks/result" ? 401 : 202);
    await using shop = await startShop({ before });
    const run = await playRondo(rondoFor(shop.settings, step));
    expect(run.statuses).toEqual(["errored"]);
    expect(why(run.cases[0])).toContain("HTTP 401");
  });

  test("a server on stdio", async () => {
    const run = await playRondo(rondoFor(everything, step));
    expect(run.code).toBe(2);
    expect(run.stderr).toContain("http_status needs a server with a url");
  });

  test("a server on stdio, as validate tells", async () => {
    const run = await playRondo(rondoFor(everything, step), { command: "validate" });
    expect(why(run.cases[0])).toContain("http_status needs a server with a url");
  });

  test.each([200, "denied"])("the status %p", async (http_status) => {
    const run = await playRondo(rondoFor(everything, refusing({ http_status })));
    expect(run.code).toBe(2);
    expect(run.stderr).toContain("http_status must be from 400 to 599");
  });
});

test("is_error is not satisfied by an HTTP refusal", async () => {
  await using shop = await startShop({ before: answering("tools/call", (response) => response.sendStatus(403)) });
  const run = await playRondo(rondoFor(shop.settings, refusing({ is_error: true })));
  expect(run.statuses).toEqual(["errored"]);
});

describe("Retry-After", () => {
  /** Answers the first such request with 429, and notes when each came. */
  const limiting = (method, retryAfter, times = []) =>
    answering(method, (response, _request, next) =>
      times.push(Date.now()) === 1 ? response.set("retry-after", retryAfter()).sendStatus(429) : next(),
    );

  test("is shown", async () => {
    await using shop = await startShop({ before: limiting("tools/call", () => "17") });
    const run = await playRondo(rondoFor(shop.settings, GET_ORDER));
    expect(run.stdout).toMatch(/Retry-After +17/);
  });

  test.each([
    ["seconds", "tools/call", () => "1"],
    ["a date", "tools/call", () => new Date(Date.now() + 2100).toUTCString()],
    ["seconds", "initialize", () => "1"],
    ["seconds", "tools/list", () => "1"],
  ])("in %s at %s outweighs a shorter delay", async (_, method, retryAfter) => {
    const times = [];
    await using shop = await startShop({ before: limiting(method, retryAfter, times) });
    const run = await playRondo(rondoFor(shop.settings, { ...GET_ORDER, retry: { retries: 1, delay: "1ms" } }));
    expect(run.code, run.stdout + run.stderr).toBe(0);
    expect(times[1] - times[0]).toBeGreaterThanOrEqual(990);
  });

  test("at the handshake leaves the call typed by its schema", async () => {
    await using shop = await startShop({ before: limiting("initialize", () => "0") });
    const run = await playRondo(rondoFor(shop.settings, { ...DELETE_ORDER, retry: { retries: 1 } }), {
      table: idTable(1),
    });
    expect(run.code).toBe(0);
    expect(shop.deleted).toEqual([1]);
  });

  test.each([
    [429, 3],
    [403, 1],
  ])("at a handshake that always gets %d makes %d tries, and is exit code 3", async (status, tries) => {
    const before = answering("initialize", (response) => response.sendStatus(status));
    await using shop = await startShop({ before });
    const run = await playRondo(rondoFor(shop.settings, { ...GET_ORDER, retry: { retries: 2, delay: "1ms" } }));
    expect(run.code).toBe(3);
    expect(shop.requests.filter(({ method }) => method === "initialize")).toHaveLength(tries);
  });

  test("takes the place of the default delay", async () => {
    await using shop = await startShop({ before: limiting("tools/call", () => "0") });
    const run = await playRondo(rondoFor(shop.settings, { ...GET_ORDER, timeout: "4s", retry: { retries: 1 } }));
    expect(run.code).toBe(0);
  });

  test.each([
    ["tools/call", 1],
    ["initialize", 3],
  ])("beyond the timeout, at %s, ends the step at once with exit code %d", async (method, code) => {
    await using shop = await startShop({ before: limiting(method, () => "86400") });
    const run = await playRondo(rondoFor(shop.settings, { ...GET_ORDER, retry: { retries: 1 } }));
    expect(run.code).toBe(code);
    expect(allText(run)).toContain("longer than the timeout");
  });
});

test.each(["legacy", "sse"])(
  "http_status does not hold for the plain 404 of a %s session that is gone",
  async (kind) => {
    let isGone = false;
    const before = ({ body }, response, next) => {
      isGone ||= body?.method === "tools/call";
      return isGone ? response.sendStatus(404) : next();
    };
    await using shop = await startShop({ kind, before });
    const run = await playRondo(rondoFor(shop.settings, refusing({ http_status: 404 })));
    expect(run.cases).toMatchObject([{ status: "errored", message: "the server has ended the session (HTTP 404)" }]);
  },
);
