// The manual's block for each vendor, as it stands there, against a mock of that vendor's documented rules.
import { describe, expect, test } from "bun:test";
import { createHash, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { jwtVerify } from "jose";
import { folder } from "../support/folder.ts";
import { root } from "../support/refrain.ts";
import { playRondo } from "../support/rondos.ts";
import { KEYS, startMockIssuer } from "./issuer.ts";
import { allText, GET_ORDER, rondoFor, startShop } from "./shop.ts";

const MANUAL = readFileSync(join(root, "docs/auth.md"), "utf8");
const blockOf = (vendor) => new RegExp(`### ${vendor}\n\n\`\`\`yaml\n(.*?)\`\`\``, "s").exec(MANUAL)[1];

const pem = Bun.spawnSync(["openssl", "req", "-x509", "-key", "rsa.pem", "-subj", "/CN=ci"], { cwd: folder(KEYS) });
const files = { ...KEYS, "ci.key": KEYS["rsa.pem"], "ci.pem": pem.stdout.toString() };
const certificate = new X509Certificate(files["ci.pem"]);
const thumbprint = (hash) => createHash(hash).update(certificate.raw).digest("base64url");
const CLIENT = { CLIENT_ID: "orders-ci", CLIENT_SECRET: "a-made-up-secret", KEY_ID: "second-key" };
const TENANT = "/11111111-2222-3333-4444-555555555555";

const refused = (error, error_description, status = 400) => [status, { error, error_description }];

/** The assertion's header, if it holds by RFC 7523 and these rules. */
async function verified({ client_assertion, client_assertion_type }, rules) {
  if (client_assertion_type !== "urn:ietf:params:oauth:client-assertion-type:jwt-bearer") return undefined;
  const claims = { issuer: CLIENT.CLIENT_ID, subject: CLIENT.CLIENT_ID, ...rules };
  return (await jwtVerify(client_assertion, certificate.publicKey, claims).catch(() => undefined))?.protectedHeader;
}

const isPosted = (form) => form.client_id === CLIENT.CLIENT_ID && form.client_secret === CLIENT.CLIENT_SECRET;
const isBasic = ({ authorization }) => authorization === `Basic ${btoa(`${CLIENT.CLIENT_ID}:${CLIENT.CLIENT_SECRET}`)}`;

/** `needs` are the keys without which the vendor's rules let nobody in. */
const VENDORS = {
  Entra: {
    env: (origin) => ({ AUTHORITY: origin + TENANT }),
    path: `${TENANT}/v2.0`,
    tokenPath: `${TENANT}/oauth2/v2.0/token`,
    metadataPath: `${TENANT}/v2.0/.well-known/openid-configuration`,
    needs: ["certificate", "algorithm", "assertion_audience", "scope", "resource"],
    async answer({ form, origin, grant }, server) {
      const audience = `${origin}${TENANT}/oauth2/v2.0/token`;
      const requiredClaims = ["exp", "nbf", "iat", "jti"];
      const header = await verified(form, { audience, requiredClaims, algorithms: ["PS256"], typ: "JWT" });
      if (form.client_id !== CLIENT.CLIENT_ID) return refused("invalid_request", "no client_id");
      if (header?.["x5t#S256"] !== thumbprint("sha256") || header.x5t !== thumbprint("sha1"))
        return refused("invalid_client", "the assertion is not valid", 401);
      if (form.resource) return refused("invalid_target", "AADSTS9010010");
      return form.scope === "api://orders/.default" ? grant(server) : refused("invalid_scope", "AADSTS70011");
    },
  },
  Okta: {
    env: (origin) => ({ OKTA_URL: origin }),
    path: "/oauth2/default",
    tokenPath: "/oauth2/default/v1/token",
    metadataPath: "/oauth2/default/.well-known/openid-configuration",
    needs: ["key_id", "assertion_audience", "scope"],
    async answer({ form, headers, origin, grant }, server) {
      const header = await verified(form, { audience: `${origin}/oauth2/default/v1/token`, requiredClaims: ["exp"] });
      if (headers.authorization) return refused("invalid_request", "two kinds of credentials", 401);
      if (header?.kid !== CLIENT.KEY_ID) return refused("invalid_client", "the assertion is not valid", 401);
      return form.scope === "orders.read" ? grant(server) : refused("invalid_scope", "no default scope");
    },
  },
  Auth0: {
    env: (origin) => ({ AUTH0_URL: origin }),
    path: "/",
    tokenPath: "/oauth/token",
    needs: ["method", "audience"],
    answer({ form, grant }, server) {
      if (!isPosted(form)) return refused("access_denied", "Unauthorized", 401);
      return form.audience === "https://orders.example.com" ? grant(server) : refused("access_denied", "no API", 403);
    },
  },
  Keycloak: {
    env: (origin) => ({ KEYCLOAK_URL: origin }),
    path: "/realms/shop",
    tokenPath: "/realms/shop/protocol/openid-connect/token",
    metadataPath: "/realms/shop/.well-known/openid-configuration",
    needs: ["scope"],
    answer({ form, headers, grant }, server) {
      if (!isPosted(form) && !isBasic(headers)) return refused("unauthorized_client", "bad credentials", 401);
      // It ignores the resource. Only a scope's mapper names the server.
      return grant(form.scope === "mcp:tools" ? server : "account");
    },
  },
};

async function playBlock(name, block) {
  const vendor = VENDORS[name];
  const metadata = { token_endpoint_auth_methods_supported: ["client_secret_basic", "client_secret_post"] };
  await using issuer = await startMockIssuer((request) => vendor.answer(request, shop.url), { ...vendor, metadata });
  await using shop = await startShop({ issuer });
  const rondo = `server:\n  url: ${shop.url}\n${block.replace(/^(?=.)/gm, "  ")}rondo: [${JSON.stringify(GET_ORDER)}]\n`;
  const env = { ...CLIENT, ...vendor.env(issuer.origin) };
  return { issuer, run: await playRondo(rondo, { files, env, args: ["--trace"] }) };
}

describe.each(Object.keys(VENDORS))("the manual's block for %s", (name) => {
  test("logs in, and shows no credential", async () => {
    const { run, issuer } = await playBlock(name, blockOf(name));
    expect(run.statuses).toEqual(["passed"]);
    expect(issuer.forms).toMatchObject([{ grant_type: "client_credentials" }]);
    for (const secret of [issuer.tokens[0], issuer.forms[0].client_assertion ?? CLIENT.CLIENT_SECRET])
      expect(allText(run)).not.toContain(secret);
  });

  test.each(VENDORS[name].needs)("is refused without %s", async (key) => {
    const { run } = await playBlock(name, blockOf(name).replace(new RegExp(`  ${key}: .*\n`), ""));
    expect(run.code).toBe(3);
    expect(run.stdout + run.stderr).toMatch(/refused the login|answered HTTP 401/);
  });
});

test.each([
  [{ client_secret: "unused", key_id: "a" }, "key_id has no effect without a private_key"],
  [{ private_key: "ci.key", method: "post" }, "method has no effect without a client_secret"],
  [{ client_secret: "unused", method: "jwt" }, 'method must be basic or post, not "jwt"'],
  [{ client_secret: "unused", resource: true }, "resource must be a name or false"],
  [{ private_key: "ec.pem", certificate: "ci.pem" }, "ec.pem is not the key of"],
  [{ private_key: "ci.key", certificate: "ci.key" }, "ci.key holds no certificate"],
  [{ private_key: "ci.key", certificate: "<<env.TEXT>>" }, "certificate must name a file"],
])("%j is bad input", async (keys, message) => {
  await using issuer = await startMockIssuer();
  const server = { url: `${issuer.origin}/mcp`, auth: { issuer: issuer.url, client_id: "ci", ...keys } };
  const run = await playRondo(rondoFor(server, GET_ORDER), { files, env: { TEXT: files["ci.key"] + files["ci.pem"] } });
  expect(run.code).toBe(2);
  expect(run.stdout + run.stderr).toContain(message);
  expect(allText(run)).not.toContain(files["ci.key"].split("\n")[3]);
});
