import { createParser } from "eventsource-parser";
import { LIMITS } from "../../base/limits.ts";
import { messageOf, type Problem, ProblemError } from "../../base/problem.ts";
import { errorCode } from "../../base/system/errno.ts";
import { LineBuffer, Utf8Decoder } from "../../base/system/streams/lines.ts";
import { TOO_LARGE } from "../failure.ts";
import { factsOf, type HttpError, withHttpError } from "../http-error.ts";

export const EVENT_STREAM = "text/event-stream";
export const JSON_TYPE = "application/json";

const ID_LINE = /(?<![^\r\n])id:[^\r\n]*(?:\r\n?|\n)/g;

function throwTooLarge(): never {
  throw new ProblemError(TOO_LARGE);
}

/** How far an event stream has got, so that it can be resumed. */
export interface Position {
  lastEventId?: string;
  retryMs?: number;
}

export function mediaType(response: Response): string {
  return (response.headers.get("content-type") ?? "").replace(/;.*/, "").trim().toLowerCase();
}

export async function readBytes(response: Response): Promise<Buffer> {
  // Far quicker than a stream. But only a plain body of a stated length is known to be within the limit.
  const { headers } = response;
  const isEncoded = headers.has("content-encoding") || headers.has("transfer-encoding");
  const stated = isEncoded ? undefined : headers.get("content-length");
  if (stated && Number(stated) <= LIMITS.messageBytes) return Buffer.from(await response.arrayBuffer());
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of response.body ?? []) {
    bytes += chunk.length;
    if (bytes > LIMITS.messageBytes) throwTooLarge();
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readText(response: Response): Promise<string> {
  return new Utf8Decoder().decode(await readBytes(response));
}

/** Reads an event stream to its end. */
export async function readEvents(
  response: Response,
  onEvent: (type: string, data: string) => void,
  position: Position = {},
): Promise<void> {
  const parser = createParser({
    maxBufferSize: LIMITS.messageBytes,
    onEvent({ id, event, data }) {
      if (id) position.lastEventId = id;
      const text = data.trim();
      if (text) onEvent(event || "message", text);
    },
    onRetry(ms) {
      position.retryMs = ms;
    },
    onError({ type }) {
      if (type === "max-buffer-size-exceeded") throwTooLarge();
    },
  });
  // The parser drops an event that has an id and no data, so each id gets an empty line of data.
  const lines = new LineBuffer({
    ends: "any",
    onLines: (text) => parser.feed(text.replace(ID_LINE, "$&data\n")),
    limit: { bytes: LIMITS.messageBytes, onOverflow: throwTooLarge },
  });
  const decoder = new Utf8Decoder();
  for await (const chunk of response.body ?? []) lines.push(decoder.decode(chunk));
}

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
