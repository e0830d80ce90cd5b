import { messageOf, type Problem, ProblemError } from "../../../model/problem.ts";
import { errorCode } from "../../../system/errno.ts";
import { factsOf, type HttpError, withHttpError } from "../../refusal.ts";
import { mediaType } from "./body.ts";

const CREDENTIALS = 'give the credentials that it wants under "auth" or "headers", or with --header';
const ADDRESS = 'check the path of the URL, which often ends in /mcp; an older server needs "transport: sse"';
const AUTHORITY = 'to trust a private authority, give it as "ca" under "tls", or set NODE_EXTRA_CA_CERTS';
const HINTS: Readonly<Record<number, string>> = { 401: CREDENTIALS, 403: CREDENTIALS, 404: ADDRESS, 405: ADDRESS };

/** `Retry-After` holds either seconds or a date. */
function waitIn(retryAfter: string): number | undefined {
  if (/^\d+(?:\.\d+)?$/.test(retryAfter)) return Number(retryAfter) * 1000;
  const date = /^[a-z]{3}/i.test(retryAfter) ? Date.parse(retryAfter.replace(/(?<!GMT)$/, " GMT")) : Number.NaN;
  return Number.isNaN(date) ? undefined : Math.max(0, date - Date.now());
}

export function httpErrorFrom(response: Response, body: string): HttpError {
  // A report may show these headers, and a cookie may be a credential.
  const { "set-cookie": _cookies, ...headers } = Object.fromEntries(response.headers);
  return { status: response.status, headers, body, retryAfterMs: waitIn(headers["retry-after"] ?? "") };
}

export function statusProblem(response: Response, body: string): Problem {
  const { status, statusText } = response;
  const httpError = httpErrorFrom(response, body);
  const message = `the server answered HTTP ${status} ${statusText}`.trimEnd();
  return withHttpError(
    { message, hint: HINTS[status], facts: factsOf(httpError) },
    response.ok ? undefined : httpError,
  );
}

/** The problem of a session that is gone. The status is not about the call, so no `http_status` can take it. */
export function expired(response: Response, body: string): Problem {
  const { facts } = statusProblem(response, body);
  return { message: `the server has ended the session (HTTP ${response.status})`, facts };
}

/** The HTTP status meant success, but the body held no JSON-RPC response. */
export function withoutResponse(response: Response, body: string): Problem {
  if (body === "") return { message: "the server ended its response without an answer" };
  return {
    message: `the server answered with ${mediaType(response) || "a body"} that holds no MCP reply`,
    facts: [["body", body]],
    hint: "check that the URL is that of an MCP endpoint",
  };
}

export function isUnreachable(error: unknown): boolean {
  return errorCode(error) === "ConnectionRefused" || errorCode(error) === "ECONNREFUSED";
}

/** Why a request got no response, or only part of one. */
export function networkProblem(error: unknown, url: URL): Problem {
  if (error instanceof ProblemError) return error.problem;
  const code = String(errorCode(error));
  if (isUnreachable(error)) {
    return {
      message: `the connection to ${url.host} was refused`,
      hint: "check that the server runs, and on that port",
    };
  }
  if (code === "ECONNRESET") {
    const hint = url.protocol === "https:" ? "that is also how a client certificate is refused" : undefined;
    return { message: "the server broke off the connection before it had answered", hint };
  }
  if (code === "EMFILE") {
    return {
      message: `the request to ${url.host} was not sent, because Refrain has too many files open`,
      hint: "each request under way takes one; raise the limit with ulimit -n, or play fewer at once",
    };
  }
  if (code === "EPROTO") {
    return {
      message: `the TLS handshake with ${url.host} failed`,
      hint: 'check that it speaks TLS, and whether it wants a client certificate: "cert" and "key" under "tls"',
    };
  }
  const hint = /CERT|SIGNATURE/.test(code) && !/ALTNAME|EXPIRED/.test(code) ? AUTHORITY : undefined;
  return { message: `the request to ${url.host} failed: ${messageOf(error)}`, hint };
}
