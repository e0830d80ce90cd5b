import {
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
} from "@modelcontextprotocol/sdk/client/auth.js";
import type {
  AuthorizationServerMetadata,
  OAuthProtectedResourceMetadata,
} from "@modelcontextprotocol/sdk/shared/auth.js";
import { checkResourceAllowed } from "@modelcontextprotocol/sdk/shared/auth-utils.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { formatDuration } from "../../base/duration.ts";
import type { Notify } from "../../base/event.ts";
import { isObject, member, tryParseJson } from "../../base/json.ts";
import { messageOf, ProblemError } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { listed } from "../../base/words.ts";
import type { Endpoint } from "../http/endpoint.ts";
import type { SendRequest } from "../http/network.ts";
import { JSON_TYPE, networkProblem, readText } from "../http/responses.ts";
import { LoginDenied } from "./login.ts";

function isSameIssuer(one: string, other: string): boolean {
  const spelled = (issuer: string): string => (URL.parse(issuer)?.href ?? issuer).replace(/\/$/, "");
  return spelled(one) === spelled(other);
}

/** The server's metadata: at the well-known addresses, or else where its challenge says on its own origin. */
async function serverMetadata(
  server: Endpoint,
  signal: AbortSignal,
): Promise<OAuthProtectedResourceMetadata | undefined> {
  const get = (url: string | URL): Promise<Response> =>
    server.fetch({ method: "GET", headers: { accept: JSON_TYPE }, signal }, new URL(url));
  const read = (resourceMetadataUrl?: URL): Promise<OAuthProtectedResourceMetadata | undefined> =>
    discoverOAuthProtectedResourceMetadata(server.url, { resourceMetadataUrl }, get).catch(() => undefined);
  const wellKnown = await read();
  if (wellKnown) return wellKnown;
  // A server that is out of reach is reported by the handshake, which comes next.
  const challenge = await get(server.url).catch(() => undefined);
  await challenge?.body?.cancel();
  const named = challenge && extractWWWAuthenticateParams(challenge).resourceMetadataUrl;
  return named?.origin === server.url.origin ? read(named) : undefined;
}

/** The name under which a token for this server is asked for. Undefined where the server publishes none. */
export async function discoverResource(
  server: Endpoint,
  issuer: string,
  signal: AbortSignal,
  notify: Notify,
): Promise<string | undefined> {
  const metadata = await serverMetadata(server, signal);
  if (!metadata) return undefined;
  const { resource, authorization_servers: advertised = [] } = metadata;
  // A server must not have us fetch it a token for another server.
  if (!checkResourceAllowed({ requestedResource: server.url, configuredResource: resource })) {
    throw new ProblemError({
      message: `the server asks for a token for ${resource}, which is not its own address`,
      hint: "use that URL, or correct the resource in the server's metadata",
    });
  }
  if (advertised.length > 0 && !advertised.some((other) => isSameIssuer(other, issuer))) {
    notify("warning", {
      message: `the server names ${listed(advertised, "or")} as its issuer, but the credentials go only to ${issuer}`,
    });
  }
  return resource;
}

/** The SDK requires fields that only a browser's login needs, and gives up at a web page in place of a 404. */
function lenient(fetchFn: FetchLike, issuer: string): FetchLike {
  const unused = {
    authorization_endpoint: issuer,
    jwks_uri: issuer,
    response_types_supported: [],
    subject_types_supported: [],
    id_token_signing_alg_values_supported: [],
  };
  return async (url, init) => {
    const response = await fetchFn(url, init);
    if (!response.ok) return response;
    const fields = tryParseJson(await readText(response));
    return isObject(fields) ? Response.json({ ...unused, ...fields }) : new Response(null, { status: 404 });
  };
}

/** The metadata of the issuer that the rondo names. What the server advertises has no say in where we look. */
export async function discoverIssuer(issuer: string, fetchFn: FetchLike): Promise<AuthorizationServerMetadata> {
  const metadata = await discoverAuthorizationServerMetadata(issuer, { fetchFn: lenient(fetchFn, issuer) }).catch(
    (error) => {
      if (error instanceof ProblemError) throw error;
      const facts = [["why", messageOf(error).replace(/\s+/g, " ")]] as const;
      throw new ProblemError({ message: `cannot read the metadata of the issuer ${issuer}`, facts });
    },
  );
  if (!metadata) {
    throw new ProblemError({
      message: `the issuer ${issuer} publishes no OAuth or OpenID metadata`,
      hint: "give the issuer's own URL, as in the iss of its tokens, and not that of its token endpoint",
    });
  }
  if (!isSameIssuer(metadata.issuer, issuer)) {
    throw new ProblemError({
      message: `the metadata at ${issuer} is that of another issuer, ${metadata.issuer}, which gets no credentials`,
      hint: "if that is the right one, give it as the issuer",
    });
  }
  if (/^https:/i.test(issuer) && !/^https:/i.test(metadata.token_endpoint)) {
    throw new ProblemError({
      message: `the issuer ${issuer} wants credentials without TLS, at ${metadata.token_endpoint}`,
    });
  }
  return metadata;
}

/** Statuses that say "not now", where the others under 500 say "no". */
const PASSING: readonly number[] = [408, 429];

/** The issuer turned a refresh token or a client down. The SDK's own error would lose the status and unusual codes. */
function denial(issuer: string, { status, headers }: Response, body: string): ProblemError {
  const fields = tryParseJson(body);
  const reasons = ["error", "error_description"]
    .map((key) => member(fields, key))
    .filter((it) => typeof it === "string");
  const facts = { body: reasons.length > 0 ? "" : body.trim(), "Retry-After": headers.get("retry-after") ?? "" };
  const isFinal = status < 500 && !PASSING.includes(status);
  return new (isFinal ? LoginDenied : ProblemError)({
    message: [`the issuer ${issuer} refused the login with HTTP ${status}`, ...reasons].join(": "),
    facts: Object.entries(facts).filter(([, value]) => value !== ""),
  });
}

/** An issuer's error may quote the request. */
function learnCredentials({ headers, body }: RequestInit, secrets: Secrets): void {
  secrets.addHeader("authorization", new Headers(headers).get("authorization") ?? "");
  if (body instanceof URLSearchParams) secrets.add(body.get("client_assertion") ?? "");
}

/** The `fetch` that the SDK gets for one login, all of whose requests share the time. It throws only ProblemErrors. */
export function issuerFetch(issuer: string, send: SendRequest, timeoutMs: number, secrets: Secrets): FetchLike {
  const signal = AbortSignal.timeout(timeoutMs);
  return async (address, init = {}) => {
    const url = new URL(address);
    learnCredentials(init, secrets);
    let response: Response;
    let body: string;
    try {
      response = await send(url, { ...init, signal });
      body = await readText(response);
    } catch (error) {
      if (signal.aborted)
        throw new ProblemError({ message: `the issuer ${issuer} did not answer within ${formatDuration(timeoutMs)}` });
      const { message, hint } = networkProblem(error, url);
      const about = (text: string): string => text.replace("the server", "it");
      throw new ProblemError({
        message: `cannot reach the issuer ${issuer}: ${about(message)}`,
        hint: hint && about(hint),
      });
    }
    if (init.method === "POST" && response.status >= 400) throw denial(issuer, response, body);
    const target = response.status >= 300 && URL.parse(response.headers.get("location") ?? "", url.href);
    if (target && target.origin !== url.origin && init.method === "POST")
      throw new LoginDenied({
        message: `the issuer ${issuer} redirected to ${target.origin}, which gets no credentials`,
      });
    return new Response(body || null, response);
  };
}
