import { messageOf, type Problem } from "../../../model/problem.ts";
import { errorCode } from "../../../system/errno.ts";
import { mediaType } from "./body.ts";
import { HttpError } from "./endpoint.ts";

const CREDENTIALS = 'give the credentials that it wants under "headers"';
const ADDRESS = 'check the path of the URL, which often ends in /mcp; an older server needs "transport: sse"';
const HINTS: Readonly<Record<number, string>> = { 401: CREDENTIALS, 403: CREDENTIALS, 404: ADDRESS, 405: ADDRESS };

export function statusProblem(response: Response, body: string): Problem {
  const { status, statusText, headers } = response;
  const facts = Object.entries({ body: body.trim(), "WWW-Authenticate": headers.get("www-authenticate") ?? "" });
  return {
    message: `the server answered HTTP ${status} ${statusText}`.trimEnd(),
    hint: HINTS[status],
    facts: facts.filter(([, value]) => value !== ""),
  };
}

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

export function isRefusal(error: unknown): boolean {
  return errorCode(error) === "ConnectionRefused" || errorCode(error) === "ECONNREFUSED";
}

/** Why a request got no response, or only part of one. */
export function networkProblem(error: unknown, url: URL): Problem {
  if (error instanceof HttpError) return error.problem;
  const code = String(errorCode(error));
  if (isRefusal(error)) {
    return {
      message: `the connection to ${url.host} was refused`,
      hint: "check that the server runs, and on that port",
    };
  }
  if (code === "ECONNRESET") return { message: "the server broke off the connection before it had answered" };
  const hint = /CERT|SIGNATURE/.test(code) ? "set NODE_EXTRA_CA_CERTS to trust a private authority" : undefined;
  return { message: `the request to ${url.host} failed: ${messageOf(error)}`, hint };
}
