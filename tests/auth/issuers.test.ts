import { describe, expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { folder } from "../support/folder.ts";
import { binary, start } from "../support/refrain.ts";
import { playRondo } from "../support/rondos.ts";
import { clientOf, KEYS, startIssuer, startMockIssuer } from "./issuer.ts";
import { allText, GET_ORDER, rondoFor, startShop } from "./shop.ts";

const SIGNER = { client_secret: undefined, private_key: "ec.pem" };
const busy = (seconds) => [429, { error: "slow_down" }, seconds === undefined ? {} : { "retry-after": seconds }];

/** Answers with each of these in turn, and grants a token from then on. */
const atFirst =
  (...answers) =>
  (request) =>
    (answers.shift() ?? (({ grant }) => grant()))(request);

async function logIn(answer, { auth, steps = [GET_ORDER], args, ...options } = {}) {
  await using issuer = await startMockIssuer(answer, options);
  await using shop = await startShop({ issuer });
  const run = await playRondo(rondoFor({ url: shop.url, auth: clientOf(issuer, auth) }, ...steps), {
    args,
    files: KEYS,
  });
  return { ...run, text: run.stdout + run.stderr, issuer, shop };
}

describe("an issuer's answer", () => {
  test("may have null members, and so may its metadata", async () => {
    const nulls = { refresh_token: null, scope: null, id_token: null, expires_in: null, error: null };
    const metadata = { registration_endpoint: null, jwks_uri: null, token_endpoint_auth_methods_supported: null };
    expect((await logIn(({ grant }) => grant(undefined, nulls), { metadata })).code).toBe(0);
  });

  test.each([
    [{ ok: false, error: "team_is_suspended" }, "HTTP 200: team_is_suspended"],
    [{ access_token: null, error: "no", error_description: "not today" }, "HTTP 200: no: not today"],
    [{ error: { message: "not today" } }, "HTTP 200: not today"],
  ])("%j is a refusal with its reason", async (body, reason) => {
    const { code, text } = await logIn(() => [200, body]);
    expect(code).toBe(3);
    expect(text).toContain(`refused the login with ${reason}`);
  });

  test("is shown with what was asked for, and without the credentials in it", async () => {
    const token = crypto.randomUUID();
    const run = await logIn(({ form }) => [400, { got: form.client_assertion, refresh_token: token }], {
      auth: { ...SIGNER, scope: "orders:all" },
    });
    expect(run.text).toContain('{"got":"***","refresh_token":"***"}');
    expect(run.text).toContain("orders:all");
    for (const secret of [token, run.issuer.forms[0].client_assertion]) expect(allText(run)).not.toContain(secret);
  });
});

test.each([
  [400, "refused the login with HTTP 400: invalid_client", /cannot (start|connect to) the server|by hand/],
  [200, "cannot connect to the server: it answered HTTP 401", /cannot start|by hand/],
])("a started server is not blamed for a login that ends in an issuer's %d", async (status, message, blame) => {
  await using issuer = await startMockIssuer(({ grant }) =>
    status === 200 ? grant() : [400, { error: "invalid_client" }],
  );
  const source =
    'Bun.serve({ hostname: "127.0.0.1", port: Bun.argv[2], fetch: () => new Response("", { status: 401 }) })';
  const server = { command: process.execPath, args: ["closed.mjs", "<<port>>"], url: "http://127.0.0.1:<<port>>/mcp" };
  const run = await playRondo(rondoFor({ ...server, auth: clientOf(issuer) }, GET_ORDER), {
    files: { "closed.mjs": source },
  });
  expect(run.code).toBe(3);
  expect(run.stdout + run.stderr).toContain(message);
  expect(allText(run)).not.toMatch(blame);
});

describe("an issuer's 429", () => {
  test("is waited out for as long as it says, and a new assertion is sent", async () => {
    const times = [];
    const answer = ({ grant }) => (times.push(Date.now()) === 1 ? busy(1) : grant());
    const { code, issuer, text } = await logIn(answer, { auth: SIGNER });
    expect(code).toBe(0);
    expect(times[1] - times[0]).toBeGreaterThan(990);
    expect(new Set(issuer.forms.map((form) => form.client_assertion)).size).toBe(2);
    expect(text).toContain("waiting to log in again");
  });

  test("is waited out at its metadata, and without Retry-After", async () => {
    const answers = [busy()];
    expect((await logIn(undefined, { beforeMetadata: () => answers.shift() })).code).toBe(0);
  });

  test("ends the login at once where the wait is longer than the timeout", async () => {
    const { code, text, issuer } = await logIn(() => busy(3600));
    expect([code, issuer.forms.length]).toEqual([3, 1]);
    expect(text).toContain("HTTP 429: slow_down");
    expect(text).toContain("no longer than --timeout");
  });
});

describe("a renewal", () => {
  /** Its token is due for renewal after a second. The server takes it for longer, so that no test races the clock. */
  const shortLived = ({ grant }) => [200, { ...grant()[1], expires_in: 2 }];
  const after = (sleep) => [GET_ORDER, { sleep }, GET_ORDER, GET_ORDER];

  test.each([
    [429, busy(3600)],
    [503, [503, {}]],
  ])("that gets a %d leaves the valid token in use", async (_, failure) => {
    const lasting = ({ grant }) => grant(undefined, { expires_in: 5 });
    const { code, issuer, shop } = await logIn(
      atFirst(lasting, () => failure),
      { steps: after("2500ms") },
    );
    expect(code).toBe(0);
    expect(issuer.forms.length).toBeGreaterThan(1);
    const calls = shop.requests.filter(({ method }) => method === "tools/call");
    expect(calls[1].headers.authorization).toBe(`Bearer ${issuer.tokens[0]}`);
  });

  test("that gets a 429 never has an expired token sent", async () => {
    const { code, shop } = await logIn(
      atFirst(shortLived, () => busy(3600)),
      { steps: after("2s") },
    );
    expect(code).toBe(3);
    expect(shop.requests.filter(({ method }) => method === "tools/call").length).toBeLessThan(2);
  });
});

describe("a replaced refresh token is followed", () => {
  async function filesFor(issuer, shop) {
    const auth = { issuer: issuer.url, client_id: "app", refresh_token: await issuer.refreshTokenFor(shop.url) };
    return { "orders.rondo.yaml": rondoFor({ url: shop.url, auth }, GET_ORDER) };
  }

  test("through the calls of serve", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    const client = new Client({ name: "host", version: "1" });
    await using _ = { [Symbol.asyncDispose]: () => client.close() };
    const cwd = folder(await filesFor(issuer, shop));
    await client.connect(new StdioClientTransport({ command: binary, args: ["serve", "."], cwd, stderr: "ignore" }));
    const call = async () => (await client.callTool({ name: "orders" })).content[0].text;
    expect([await call(), ...(await Promise.all([call(), call()]))]).toEqual(Array(3).fill("1 passed"));

    const last = issuer.refreshTokens.at(-1);
    issuer.intercept = ({ url }, response) => url === "/token" && response.writeHead(400).end(`no: ${last}`);
    expect(await call(), "a later run masks it too").toContain("no: ***");
  });

  test("through the runs of --watch", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    const run = start(["orders.rondo.yaml", "--watch"], { files: await filesFor(issuer, shop) });
    using _ = { [Symbol.dispose]: () => run.child.kill("SIGTERM") };
    await run.stderr.until("Ctrl-C ends it\n");
    run.stderr.text = "";
    appendFileSync(join(run.cwd, "orders.rondo.yaml"), "# Changed.\n");
    await run.stderr.until("Ctrl-C ends it\n");
    expect(shop.requests.filter(({ method }) => method === "tools/call")).toHaveLength(2);
    expect(issuer.tokens).toHaveLength(2);
  });
});
