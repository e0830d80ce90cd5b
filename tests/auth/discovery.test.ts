import { describe, expect, test } from "bun:test";
import { playRondo } from "../support/rondos.ts";
import { clientOf, startMockIssuer } from "./issuer.ts";
import { listen } from "./listen.ts";
import { GET_ORDER, KINDS, rondoFor, startShop } from "./shop.ts";

const ROOT = "/.well-known/oauth-protected-resource";
const neighbour = (origin) => ({ [ROOT]: { resource: `${origin}/other` } });

/** Refuses a request without a token, with the challenge that `of(origin)` gives. */
const challenging = (of) => (request, response, next) =>
  request.headers.authorization
    ? next()
    : response.set("www-authenticate", of(`http://${request.headers.host}`)).sendStatus(401);

/** Plays one call against an issuer that grants whatever is asked. With `isLax`, its tokens always fit the shop. */
async function logIn({ auth, isLax, table, ...options }) {
  await using issuer = await startMockIssuer(({ grant }) => grant(isLax && shop.url));
  await using shop = await startShop({ issuer, ...options });
  const run = await playRondo(rondoFor({ ...shop.settings, auth: clientOf(issuer, auth) }, GET_ORDER), { table });
  return { code: run.code, text: run.stdout + run.stderr, forms: issuer.forms, url: shop.url };
}

describe("the resource", () => {
  test.each(KINDS)("is that which a %s server's challenge names, and not a neighbour's", async (kind) => {
    const { code, forms, url } = await logIn({ kind, metadataPath: "/elsewhere", documents: neighbour });
    expect(code).toBe(0);
    expect(forms).toMatchObject([{ resource: url }]);
  });

  test("is found where only a POST is challenged", async () => {
    const before = (request, response, next) => (request.method === "POST" ? next() : response.sendStatus(405));
    expect((await logIn({ metadataPath: "/elsewhere", before })).code).toBe(0);
  });

  test("is found behind another scheme's challenge", async () => {
    const before = challenging((origin) => `Basic realm="a", Bearer resource_metadata="${origin}/elsewhere"`);
    const { forms, url } = await logIn({ metadataPath: "/elsewhere", before });
    expect(forms).toMatchObject([{ resource: url }]);
  });

  test("is found at the handshake of a server that lets a ping in", async () => {
    const before = ({ body }, response, next) => (body?.method === "ping" ? response.json({}) : next());
    const { code, forms, url } = await logIn({ metadataPath: "/elsewhere", documents: neighbour, before });
    expect(code).toBe(0);
    expect(forms.map(({ resource }) => resource)).toEqual([undefined, url]);
  });

  test("is not looked for on another origin", async () => {
    await using other = await listen();
    let requests = 0;
    other.http.on("request", (_, response) => response.end(String(++requests)));
    const before = challenging(() => `Bearer resource_metadata="${other.origin}${ROOT}"`);
    const { code, forms, url } = await logIn({ before });
    expect([code, requests]).toEqual([0, 0]);
    expect(forms).toMatchObject([{ resource: url }]);
  });

  test("is read from metadata with null or unfit members", async () => {
    const metadata = { scopes_supported: null, resource_documentation: null, jwks_uri: "" };
    expect((await logIn({ metadata })).code).toBe(0);
  });

  test.each([
    ["api://orders", "api://orders"],
    [false, undefined],
    ["FALSE", undefined],
  ])("is the rondo's %p, whatever the server's is", async (resource, sent) => {
    const { code, forms } = await logIn({ metadata: { resource: "api://other" }, auth: { resource }, isLax: true });
    expect(code).toBe(0);
    expect(forms.map((form) => form.resource)).toEqual([sent]);
  });
});

describe("the scope", () => {
  const metadata = { scopes_supported: ["read", "write"] };
  const before = challenging(() => 'Bearer scope="read"');

  test.each([
    ["the challenge's", { metadata, before }, "read"],
    ["all that the metadata lists", { metadata }, "read write"],
    ["the rondo's", { metadata, before, auth: { scope: "write" } }, "write"],
    [
      "none in a row that leaves it blank",
      { metadata, auth: { scope: "<<scope>>" }, table: "n,scope\n1,\n" },
      undefined,
    ],
    ["none beside a refresh token", { metadata, before, auth: { refresh_token: "saved-earlier" } }, undefined],
  ])("is %s", async (_, options, scope) => {
    const { code, forms } = await logIn(options);
    expect(code).toBe(0);
    expect(forms.map((form) => form.scope)).toEqual([scope]);
  });

  test("is never that of another API, where no resource binds the token", async () => {
    const metadata = { scopes_supported: ["api://mail/send", "read", "1111-2222/.default"] };
    const { forms, text } = await logIn({ metadata, auth: { resource: false }, isLax: true });
    expect(forms).toMatchObject([{ scope: "read" }]);
    expect(text).toContain("leaves out the server's scope api://mail/send 1111-2222/.default");
  });
});
