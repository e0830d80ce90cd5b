import { discoverAuthorizationServerMetadata } from "@modelcontextprotocol/sdk/client/auth.js";
import type { AuthorizationServerMetadata } from "@modelcontextprotocol/sdk/shared/auth.js";
import type { FetchLike } from "@modelcontextprotocol/sdk/shared/transport.js";
import { formatDuration } from "../../base/duration.ts";
import { isObject, type Json, member, tryParseJson } from "../../base/json.ts";
import { messageOf, ProblemError } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import type { SendRequest } from "../http/network.ts";
import { httpErrorFrom, networkProblem, readText } from "../http/responses.ts";
import { asksToWait, type HttpError } from "../http-error.ts";
import { IssuerUnavailable, LoginDenied } from "./login.ts";

export function canonicalIssuer(issuer: string): string {
  return (URL.parse(issuer)?.href ?? issuer).replace(/\/$/, "");
}

export function isSameIssuer(one: string, other: string): boolean {
  return canonicalIssuer(one) === canonicalIssuer(other);
}

/** The members that we read, where they are not null. The SDK refuses a whole document for one that does not fit. */
function membersOf(names: readonly string[], fields: Json | undefined): Record<string, Json> {
  return Object.fromEntries(names.map((name) => [name, member(fields, name) ?? null]).filter(([, it]) => it !== null));
}

/** Metadata as the SDK can read it. A web page in its place counts as a 404, so that the next address is tried. */
export async function withOnly(names: readonly string[], response: Response, defaults = {}): Promise<Response> {
  if (!response.ok) return response;
  const fields = tryParseJson(await readText(response));
  if (!isObject(fields)) return new Response(null, { status: 404 });
  return Response.json({ ...defaults, ...membersOf(names, fields) });
}

/** The SDK requires fields that only a browser's login needs. */
function lenient(fetchFn: FetchLike, issuer: string): FetchLike {
  const used = ["issuer", "token_endpoint", "token_endpoint_auth_methods_supported"];
  const unused = {
    authorization_endpoint: issuer,
    jwks_uri: issuer,
    response_types_supported: [],
    subject_types_supported: [],
    id_token_signing_alg_values_supported: [],
  };
  return async (url, init) => withOnly(used, await fetchFn(url, init), unused);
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

const REQUEST_TIMEOUT = 408;

/** The issuer gave no token. The SDK's own error would lose the status and unusual codes. */
function denial(issuer: string, answer: HttpError, { body: form }: RequestInit): ProblemError {
  const { status, headers, body, retryAfterMs = 0 } = answer;
  const fields = tryParseJson(body);
  const error = member(fields, "error");
  const reasons = [error, member(error, "message"), member(fields, "error_description")].filter(
    (it) => typeof it === "string",
  );
  const sent = new URLSearchParams(form instanceof URLSearchParams ? form : "");
  const facts: [string, string][] = [
    ["body", reasons.length > 0 ? "" : body.trim()],
    ["Retry-After", headers["retry-after"] ?? ""],
    // The server may have chosen these, so the rondo alone does not tell.
    ...[...sent].filter(([name]) => ["scope", "resource", "audience"].includes(name)),
  ];
  const problem = {
    message: [`the issuer ${issuer} refused the login with HTTP ${status}`, ...reasons].join(": "),
    facts: facts.filter(([, value]) => value !== ""),
  };
  if (asksToWait(answer)) return new IssuerUnavailable(problem, retryAfterMs);
  return status >= 500 || status === REQUEST_TIMEOUT ? new IssuerUnavailable(problem) : new LoginDenied(problem);
}

/** An issuer's error may quote the request. */
function learnCredentials({ headers, body }: RequestInit, secrets: Secrets): void {
  secrets.addHeader("authorization", new Headers(headers).get("authorization") ?? "");
  if (body instanceof URLSearchParams) secrets.add(body.get("client_assertion") ?? "");
}

/** The token endpoint's answer as the SDK can read it. Some issuers send an error under HTTP 200. */
function tokenAnswer(issuer: string, answer: HttpError, request: RequestInit, secrets: Secrets): Response {
  const fields = tryParseJson(answer.body);
  for (const token of Object.values(membersOf(["access_token", "refresh_token", "id_token"], fields)))
    if (typeof token === "string") secrets.add(token);
  if (answer.status >= 400 || (member(fields, "error") && !member(fields, "access_token")))
    throw denial(issuer, answer, request);
  return Response.json(membersOf(["access_token", "token_type", "expires_in", "refresh_token"], fields));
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
        throw new IssuerUnavailable({
          message: `the issuer ${issuer} did not answer within ${formatDuration(timeoutMs)}`,
        });
      const { message, hint } = networkProblem(error, url);
      const about = (text: string): string => text.replace("the server", "it");
      throw new IssuerUnavailable({
        message: `cannot reach the issuer ${issuer}: ${about(message)}`,
        hint: hint && about(hint),
      });
    }
    const answer = httpErrorFrom(response, body);
    const isRedirect = response.status >= 300 && response.status < 400;
    if (init.method === "POST" && !isRedirect) return tokenAnswer(issuer, answer, init, secrets);
    // The SDK would take a 429 to mean that there is no metadata.
    if (response.status >= 400 && asksToWait(answer)) throw denial(issuer, answer, init);
    const target = isRedirect && URL.parse(response.headers.get("location") ?? "", url.href);
    if (target && target.origin !== url.origin && init.method === "POST")
      throw new LoginDenied({
        message: `the issuer ${issuer} redirected to ${target.origin}, which gets no credentials`,
      });
    return new Response(body || null, response);
  };
}
