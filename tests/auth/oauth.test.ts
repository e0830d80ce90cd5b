import { describe, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { folder } from "../support/folder.ts";
import { refrain } from "../support/refrain.ts";
import { playRondo, why } from "../support/rondos.ts";
import { clientOf, KEYS, SECRET, startIssuer } from "./issuer.ts";
import { allText, DELETE_ORDER, GET_ORDER, ids, idTable, KINDS, rondoFor, startShop } from "./shop.ts";

const isCall = ({ body }) => body?.method === "tools/call";
const logins = (issuer) => issuer.requests.filter((path) => path === "/token");

describe("a login", () => {
  test.each(KINDS)("with a client's secret reaches a %s server", async (kind) => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer, kind });
    const auth = clientOf(issuer, { scope: "write" });
    const run = await playRondo(rondoFor({ ...shop.settings, auth }, DELETE_ORDER), { table: idTable(3) });
    expect(run.statuses).toEqual(["passed", "passed", "passed"]);
    expect(issuer.tokens).toHaveLength(1);
    expect(shop.refusals()).toEqual([]);
  });

  test("posts the secret where the issuer takes it in no other way", async () => {
    const client = { client_id: "ci", client_secret: SECRET, token_endpoint_auth_method: "client_secret_post" };
    await using issuer = await startIssuer({
      clientAuthMethods: ["client_secret_post"],
      clients: [{ ...client, grant_types: ["client_credentials"], redirect_uris: [], response_types: [] }],
    });
    await using shop = await startShop({ issuer });
    const run = await playRondo(rondoFor({ url: shop.url, auth: clientOf(issuer) }, GET_ORDER));
    expect(run.code).toBe(0);
  });

  test.each([
    ["ec.pem", "ES256"],
    ["ec.pem", undefined],
    ["rsa.pem", "PS256"],
    ["rsa.pem", undefined],
  ])("signs with %s and the algorithm %p", async (private_key, algorithm) => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    const auth = { issuer: issuer.url, client_id: "signer", private_key, algorithm };
    const run = await playRondo(rondoFor({ url: shop.url, auth }, GET_ORDER), { files: KEYS });
    expect(run.code).toBe(0);
  });

  test("follows a refresh token through its rotations, for several scopes at once", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    const auth = { issuer: issuer.url, client_id: "app", refresh_token: "<<env.SAVED>>", scope: "<<scope>>" };
    const env = { SAVED: await issuer.refreshTokenFor(shop.url) };
    const table = "scope\nread\nwrite\nread write\n";
    const run = await playRondo(rondoFor({ url: shop.url, auth }, GET_ORDER), { table, env, args: ["--jobs", "3"] });
    expect(run.code).toBe(0);
    const scopes = await Promise.all(issuer.tokens.map(async (token) => (await issuer.find(token)).scope));
    expect(scopes.sort()).toEqual(["read", "read write", "write"]);
    expect(run.stdout + run.stderr).toContain("the issuer has replaced the refresh token");
  });

  test("finds metadata that only the server's challenge names", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer, metadataPath: "/elsewhere" });
    const run = await playRondo(rondoFor({ url: shop.url, auth: clientOf(issuer) }, GET_ORDER));
    expect(run.code).toBe(0);
  });

  test("works with an issuer that has no page for browsers", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    const metadata = JSON.stringify({ issuer: issuer.url, token_endpoint: `${issuer.url}/token` });
    issuer.intercept = ({ url }, response) => url.includes("well-known") && response.end(metadata);
    const run = await playRondo(rondoFor({ url: shop.url, auth: clientOf(issuer) }, GET_ORDER));
    expect(run.code).toBe(0);
  });

  test.each([
    ["isolated rows", "play", "isolate: row\n", []],
    ["the users of a load test", "load", "", ["--vus", "3", "--iterations", "9"]],
    ["validate", "validate", "", []],
  ])("happens once for %s", async (_, command, more, args) => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    const rondo = more + rondoFor({ url: shop.url, auth: clientOf(issuer, { scope: "write" }) }, DELETE_ORDER);
    const run = await playRondo(rondo, { command, table: idTable(3), args });
    expect(run.code).toBe(0);
    expect(issuer.tokens).toHaveLength(1);
  });

  test("does not happen in a dry run", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    const run = await playRondo(rondoFor({ url: shop.url, auth: clientOf(issuer) }, GET_ORDER), {
      args: ["--dry-run"],
    });
    expect(run.code).toBe(0);
    expect(issuer.requests).toEqual([]);
  });

  test("leaves nothing on disk", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    const cwd = folder({ "t.rondo.yaml": rondoFor({ url: shop.url, auth: clientOf(issuer) }, GET_ORDER) });
    const run = await refrain(["t.rondo.yaml"], { cwd, env: { HOME: cwd, TMPDIR: cwd, XDG_CACHE_HOME: cwd } });
    expect(run.code).toBe(0);
    expect(readdirSync(cwd)).toEqual(["t.rondo.yaml"]);
  });

  test("keeps its tokens and secrets out of the reports and the trace", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    const auth = clientOf(issuer, { client_secret: "<<phrase>>" });
    const step = { tool: "show_headers", expect: { contains: "nothing like it" } };
    const run = await playRondo(rondoFor({ url: shop.url, auth }, step), {
      table: `phrase\n${SECRET}\n`,
      args: ["--trace"],
    });
    expect(run.stderr).toContain(String.raw`\"authorization\":\"Bearer ***\"`);
    expect(allText(run)).not.toContain(issuer.tokens[0]);
    expect(allText(run)).not.toContain(SECRET);
  });
});

describe("a token is renewed", () => {
  test("before it expires, once for all jobs", async () => {
    await using issuer = await startIssuer({ seconds: 5 });
    // The first round of calls is let in, and then takes until the first token has expired.
    const admitted = async (request, _response, next) => {
      if (isCall(request) && request.body.params.arguments.id <= 4)
        await Bun.sleep(request.auth.expiresAt * 1000 - Date.now());
      next();
    };
    await using shop = await startShop({ issuer, admitted });
    const rondo = rondoFor({ url: shop.url, auth: clientOf(issuer, { scope: "write" }) }, DELETE_ORDER);
    const run = await playRondo(rondo, { table: idTable(12), args: ["--jobs", "4"] });
    expect(run.code).toBe(0);
    expect(shop.refusals()).toEqual([]);
    expect(issuer.tokens).toHaveLength(2);
  });

  test.each(KINDS)("once after a %s server's 401s to all jobs, and each refused call is made once", async (kind) => {
    await using issuer = await startIssuer();
    const allWaiting = Promise.withResolvers();
    let calls = 0;
    const before = async (request, _response, next) => {
      if (isCall(request) && ++calls === 4) await issuer.revokeAll().then(allWaiting.resolve);
      if (isCall(request)) await allWaiting.promise;
      next();
    };
    await using shop = await startShop({ issuer, kind, before });
    const rondo = rondoFor({ ...shop.settings, auth: clientOf(issuer, { scope: "write" }) }, DELETE_ORDER);
    const run = await playRondo(rondo, { table: idTable(8), args: ["--jobs", "4"] });
    expect(run.code).toBe(0);
    expect(shop.refusals()).toHaveLength(4);
    expect(issuer.tokens).toHaveLength(2);
    expect(shop.deleted.sort()).toEqual(ids(8));
  });

  test.each([
    [401, 2],
    [403, 1],
    [500, 1],
  ])("so that a call which always gets %d is sent %d times", async (status, times) => {
    await using issuer = await startIssuer();
    const before = (request, response, next) => (isCall(request) ? response.sendStatus(status) : next());
    await using shop = await startShop({ issuer, before });
    const run = await playRondo(rondoFor({ url: shop.url, auth: clientOf(issuer) }, GET_ORDER));
    expect(why(run.cases[0])).toContain(`the server answered HTTP ${status}`);
    expect(shop.requests.filter(({ method }) => method === "tools/call")).toHaveLength(times);
    expect(issuer.tokens).toHaveLength(times);
  });
});

describe("exit code 3", () => {
  test("gives the issuer's reason for a refused login", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    const auth = clientOf(issuer, { client_secret: "not-the-secret" });
    const run = await playRondo(rondoFor({ url: shop.url, auth }, GET_ORDER));
    expect(run.code).toBe(3);
    expect(run.stdout + run.stderr).toContain(
      "refused the login with HTTP 401: invalid_client: client authentication failed",
    );
    expect(shop.requests.map(({ method }) => method)).toEqual(["ping"]);
  });

  test.each([1, 9])("follows a renewal that is refused with %d rows to go, even under ignore_errors", async (rows) => {
    await using issuer = await startIssuer();
    const before = async (request, _response, next) => {
      if (isCall(request) && shop.deleted.length === 1) {
        await issuer.revokeAll();
        issuer.intercept = (_, response) => response.writeHead(400).end('{"error":"unauthorized_client"}');
      }
      next();
    };
    await using shop = await startShop({ issuer, before });
    const auth = clientOf(issuer, { scope: "write" });
    const rondo = rondoFor({ url: shop.url, auth }, { ...DELETE_ORDER, ignore_errors: true });
    const run = await playRondo(rondo, { table: idTable(1 + rows) });
    expect(run.code).toBe(3);
    expect(why(run.cases[1])).toContain("unauthorized_client");
    expect(logins(issuer), "a refusal is not asked for again").toHaveLength(2);
  });

  test("follows from a server that wants another issuer, which hears nothing", async () => {
    await using ours = await startIssuer();
    await using other = await startIssuer();
    await using shop = await startShop({ issuer: other });
    const run = await playRondo(rondoFor({ url: shop.url, auth: clientOf(ours) }, GET_ORDER));
    expect(run.code).toBe(3);
    expect(run.stdout + run.stderr).toContain(
      `names ${other.url} as its issuer, but the credentials go only to ${ours.url}`,
    );
    expect(other.requests).toEqual([]);
  });

  test.each([
    [
      "metadata of another issuer",
      "well-known",
      (to) => [200, {}, { issuer: to, token_endpoint: `${to}/token` }],
      "another issuer",
    ],
    [
      "a redirect to another issuer",
      "/token",
      (to) => [307, { location: `${to}/token` }, {}],
      "which gets no credentials",
    ],
    ["no metadata", "well-known", () => [404, {}, {}], "publishes no OAuth or OpenID metadata"],
    ["no token", "/token", () => [200, {}, {}], "without an access_token"],
    ["an outage", "/token", () => [503, {}, "down for repairs"], "down for repairs"],
  ])("follows from an issuer that answers with %s", async (_, path, answer, message) => {
    await using issuer = await startIssuer();
    await using other = await startIssuer();
    await using shop = await startShop({ issuer });
    const [status, headers, body] = answer(other.url);
    issuer.intercept = ({ url }, response) =>
      url.includes(path) && response.writeHead(status, headers).end(JSON.stringify(body));
    const run = await playRondo(rondoFor({ url: shop.url, auth: clientOf(issuer) }, GET_ORDER));
    expect(run.code).toBe(3);
    expect(run.stdout + run.stderr).toContain(message);
    expect(other.requests).toEqual([]);
  });

  test("follows from a silent issuer", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer });
    issuer.intercept = () => true;
    const run = await playRondo(rondoFor({ url: shop.url, auth: clientOf(issuer) }, GET_ORDER), {
      args: ["--timeout", "1s"],
    });
    expect(run.code).toBe(3);
    expect(run.stdout + run.stderr).toContain(`the issuer ${issuer.url} did not answer within 1s`);
  });

  test("follows from a server that asks for another server's token", async () => {
    await using issuer = await startIssuer();
    await using shop = await startShop({ issuer, metadata: { resource: `${issuer.url}/bank` } });
    const run = await playRondo(rondoFor({ url: shop.url, auth: clientOf(issuer) }, GET_ORDER));
    expect(run.code).toBe(3);
    expect(issuer.tokens).toEqual([]);
  });
});
