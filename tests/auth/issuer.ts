import { spyOn } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import Provider from "oidc-provider";
import { listen } from "./listen.ts";

/** It holds what Basic authentication must encode. */
export const SECRET = "ci+secret%41/of:the=issuer";
export const SCOPES = "read write";

const rsa = generateKeyPairSync("rsa", { modulusLength: 2048 });
const ec = generateKeyPairSync("ec", { namedCurve: "P-256" });

/** The keys of the client `signer`, in the older PEM forms that openssl long wrote. */
export const KEYS = {
  "rsa.pem": rsa.privateKey.export({ type: "pkcs1", format: "pem" }),
  "ec.pem": ec.privateKey.export({ type: "sec1", format: "pem" }),
};

const machine = { grant_types: ["client_credentials"], redirect_uris: [], response_types: [] };
const CLIENTS = [
  { ...machine, client_id: "ci", client_secret: SECRET },
  {
    ...machine,
    client_id: "signer",
    token_endpoint_auth_method: "private_key_jwt",
    jwks: { keys: [rsa, ec].map(({ publicKey }) => publicKey.export({ format: "jwk" })) },
  },
  {
    client_id: "app",
    token_endpoint_auth_method: "none",
    grant_types: ["authorization_code", "refresh_token"],
    redirect_uris: ["https://127.0.0.1/unused"],
  },
];

/**
 * A real OAuth issuer on oidc-provider, whose tokens live `seconds`. It knows the clients `ci` (a secret), `signer`
 * (a key) and `app` (refresh tokens, which it rotates). `requests` has every path asked for, and `tokens` all it gave.
 */
export async function startIssuer({ seconds = 600, tls, ...configuration } = {}) {
  const listener = await listen(tls);
  // It warns each time that its memory is no place for a real issuer's tokens.
  const warnings = spyOn(console, "warn").mockReturnValue();
  const provider = new Provider(listener.origin, {
    clients: CLIENTS,
    jwks: { keys: [rsa.privateKey.export({ format: "jwk" })] },
    cookies: { keys: ["unused"] },
    findAccount: (_context, accountId) => ({ accountId, claims: () => ({ sub: accountId }) }),
    ttl: { ClientCredentials: seconds, AccessToken: seconds, RefreshToken: 600, Grant: 600 },
    rotateRefreshToken: true,
    features: {
      devInteractions: { enabled: false },
      clientCredentials: { enabled: true },
      resourceIndicators: { enabled: true, getResourceServerInfo: () => ({ scope: SCOPES }) },
    },
    ...configuration,
  });
  warnings.mockRestore();
  const find = async (token) => (await provider.ClientCredentials.find(token)) ?? provider.AccessToken.find(token);
  const issuer = {
    ...listener,
    url: listener.origin,
    requests: [],
    tokens: [],
    refreshTokens: [],
    /** Set it to answer a request in the provider's place, by returning something truthy. */
    intercept: undefined,
    find,
    revokeAll: () => Promise.all(issuer.tokens.map(async (token) => (await find(token))?.destroy())),
    /** What a user's login in a browser would have left behind. */
    async refreshTokenFor(resource) {
      const owner = { accountId: "ada", clientId: "app" };
      const grant = new provider.Grant(owner);
      grant.addResourceScope(resource, SCOPES);
      const [grantId, client] = [await grant.save(), await provider.Client.find("app")];
      return new provider.RefreshToken({ ...owner, client, grantId, resource, scope: SCOPES }).save();
    },
  };
  provider.on("grant.success", ({ body }) => {
    issuer.tokens.push(body.access_token);
    if (body.refresh_token) issuer.refreshTokens.push(body.refresh_token);
  });
  const handle = provider.callback();
  listener.http.on("request", (request, response) => {
    issuer.requests.push(request.url);
    if (!issuer.intercept?.(request, response)) handle(request, response);
  });
  return issuer;
}

/**
 * An issuer at `path` whose token endpoint is `answer({ form, headers, origin, grant })`, which gives the status, body
 * and headers. `grant(aud, more)` is a success for the form's scope. `forms` has every token request, as an object.
 */
export async function startMockIssuer(answer = ({ grant }) => grant(), options = {}) {
  const { path = "", tokenPath = "/token", metadataPath = "/.well-known/oauth-authorization-server" } = options;
  const listener = await listen();
  const { origin } = listener;
  const granted = new Map();
  const issuer = { ...listener, url: origin + path, forms: [], tokens: [], find: (token) => granted.get(token) };
  const metadata = { issuer: issuer.url, token_endpoint: origin + tokenPath, ...options.metadata };
  async function respond(request) {
    if (request.url === metadataPath) return options.beforeMetadata?.() ?? [200, metadata];
    if (request.url !== tokenPath) return [404, {}];
    const form = Object.fromEntries(new URLSearchParams(Buffer.concat(await request.toArray()).toString()));
    issuer.forms.push(form);
    const grant = (aud = form.resource, more = {}) => {
      const token = { access_token: crypto.randomUUID(), token_type: "Bearer", expires_in: 600, ...more };
      issuer.tokens.push(token.access_token);
      granted.set(token.access_token, { aud, scope: form.scope, exp: Date.now() / 1000 + (token.expires_in ?? 600) });
      return [200, token];
    };
    return answer({ form, headers: request.headers, origin, grant });
  }
  listener.http.on("request", async (request, response) => {
    const [status, body, headers] = await respond(request);
    response.writeHead(status, { "content-type": "application/json", ...headers }).end(JSON.stringify(body));
  });
  return issuer;
}

export const clientOf = ({ url }, more) => ({ issuer: url, client_id: "ci", client_secret: SECRET, ...more });
