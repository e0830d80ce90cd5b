// What a server says of the tokens that it takes: its challenge, and its metadata by RFC 9728.
import {
  discoverOAuthProtectedResourceMetadata,
  extractWWWAuthenticateParams,
} from "@modelcontextprotocol/sdk/client/auth.js";
import type { OAuthProtectedResourceMetadata } from "@modelcontextprotocol/sdk/shared/auth.js";
import { checkResourceAllowed } from "@modelcontextprotocol/sdk/shared/auth-utils.js";
import type { Notify } from "../../base/event.ts";
import { ProblemError } from "../../base/problem.ts";
import { listed } from "../../base/words.ts";
import type { ClientAuth } from "../credentials.ts";
import type { Endpoint } from "../http/endpoint.ts";
import { EVENT_STREAM, JSON_TYPE } from "../http/responses.ts";
import type { ServerSettings } from "../session.ts";
import { isSameIssuer, withOnly } from "./issuer.ts";

export interface Challenge {
  readonly resourceMetadataUrl?: URL;
  readonly scope?: string;
}

/** Undefined where `WWW-Authenticate` names neither metadata nor a scope. */
export function challengeIn(headers: Headers): Challenge | undefined {
  // The SDK reads the header only where Bearer is its first scheme.
  const [bearer = ""] = /(?<=^|, *)Bearer .*/i.exec(headers.get("www-authenticate") ?? "") ?? [];
  const challenge = extractWWWAuthenticateParams(new Response(null, { headers: { "www-authenticate": bearer } }));
  return challenge.resourceMetadataUrl || challenge.scope ? challenge : undefined;
}

/**
 * Asks as the handshake will, but without a token. It posts a ping, since a server that lets `initialize` in would
 * be left with a session. A server that is out of reach is reported by the handshake, which comes next.
 */
export async function askForChallenge(
  server: Endpoint,
  transport: ServerSettings["transport"],
  signal: AbortSignal,
): Promise<Challenge | undefined> {
  const headers = { "content-type": JSON_TYPE, accept: `${JSON_TYPE}, ${EVENT_STREAM}` };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" });
  const response = await server
    .fetch(
      transport === "sse"
        ? { method: "GET", headers: { accept: EVENT_STREAM }, signal }
        : { method: "POST", headers, body, signal },
    )
    .catch(() => undefined);
  await response?.body?.cancel();
  return response && challengeIn(response.headers);
}

/** The metadata at that address, or without one at the well-known addresses. Another origin is never asked. */
export async function serverMetadata(
  server: Endpoint,
  resourceMetadataUrl: URL | undefined,
  signal: AbortSignal,
): Promise<OAuthProtectedResourceMetadata | undefined> {
  if (resourceMetadataUrl && resourceMetadataUrl.origin !== server.url.origin) return undefined;
  const get = async (url: string | URL): Promise<Response> => {
    const response = await server.fetch({ method: "GET", headers: { accept: JSON_TYPE }, signal }, new URL(url));
    return withOnly(["resource", "authorization_servers", "scopes_supported"], response);
  };
  return discoverOAuthProtectedResourceMetadata(server.url, { resourceMetadataUrl }, get).catch(() => undefined);
}

/** What a token is asked for. */
export interface TokenTarget {
  readonly resource?: string;
  readonly scope?: string;
}

/** Some issuers choose a token's API by a scope such as `api://orders/read` or `ID/.default`. */
function namesOtherApi(scope: string, server: URL): boolean {
  return /:\/\/|\.default$/.test(scope) && URL.parse(scope)?.origin !== server.origin;
}

/** Takes from the server what the rondo leaves open. A server must not have us fetch it a token for another. */
export async function discoverTarget(
  server: Endpoint,
  auth: ClientAuth,
  challenge: Challenge | undefined,
  signal: AbortSignal,
  notify: Notify,
): Promise<TokenTarget> {
  const isOwn = ({ resource }: OAuthProtectedResourceMetadata): boolean =>
    checkResourceAllowed({ requestedResource: server.url, configuredResource: resource });
  const address = challenge?.resourceMetadataUrl;
  const named = address && (await serverMetadata(server, address, signal));
  if (named && !isOwn(named) && auth.resource === undefined) {
    throw new ProblemError({
      message: `the server asks for a token for ${named.resource}, which is not its own address`,
      hint: "if that is meant, give it as the resource under auth, or write resource: false to send none",
    });
  }
  const found = named ?? (await serverMetadata(server, undefined, signal));
  // A well-known address may hold the metadata of a neighbour on the same host.
  const metadata = named ?? (found && isOwn(found) ? found : undefined);
  if (!metadata && (address || found) && auth.resource === undefined) {
    const why = address
      ? `${address} gives none, or is on another origin`
      : `that on its host is for ${found?.resource}`;
    notify("warning", {
      message: `the login names no resource, for want of the server's metadata: ${why}`,
      hint: "give the resource under auth, or write resource: false",
    });
  }
  const issuers = metadata?.authorization_servers ?? [];
  if (issuers.length > 0 && !issuers.some((other) => isSameIssuer(other, auth.issuer))) {
    notify("warning", {
      message: `the server names ${listed(issuers, "or")} as its issuer, but the credentials go only to ${auth.issuer}`,
    });
  }
  const resource = (auth.resource ?? metadata?.resource) || undefined;
  // A refresh token has the scopes that its user granted, and asking for any other is an error.
  if (auth.scope !== undefined || auth.refreshToken) return { resource, scope: auth.scope };
  const scopes = challenge?.scope?.split(" ") ?? metadata?.scopes_supported ?? [];
  const foreign = resource || auth.audience ? [] : scopes.filter((scope) => namesOtherApi(scope, server.url));
  if (foreign.length > 0) {
    notify("warning", {
      message: `the login leaves out the server's scope ${foreign.join(" ")}, which may be that of another API`,
      hint: "if it is meant, give it as the scope under auth",
    });
  }
  return { resource, scope: scopes.filter((scope) => !foreign.includes(scope)).join(" ") };
}
