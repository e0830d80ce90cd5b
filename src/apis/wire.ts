// Reads a request from a connection, and writes an answer or a fault to it.

import { isUtf8 } from "node:buffer";
import type { IncomingMessage, Server, ServerResponse } from "node:http";
import { brotliDecompressSync, unzipSync } from "node:zlib";
import type { Json, JsonObject } from "../base/json.ts";
import { tryParseJson } from "../base/json.ts";
import { LIMITS } from "../base/limits.ts";
import type { Problem } from "../base/problem.ts";
import { LONGEST_TIMER_MS } from "../base/system/wait.ts";
import type { ApiRequest } from "../steps/checks/api-request.ts";
import { parametersOf } from "../steps/checks/api-request.ts";
import type { ApiResponse } from "./routes.ts";

function textOrHash(bytes: Buffer): string {
  if (isUtf8(bytes)) return bytes.toString();
  return `[${bytes.length} bytes, sha256 ${Bun.CryptoHasher.hash("sha256", bytes, "hex")}]`;
}

/** A body that only claims to be a form is none. */
async function multipartOf(bytes: Buffer, type: string): Promise<JsonObject | null> {
  const data = await new Response(new Uint8Array(bytes), { headers: { "content-type": type } })
    .formData()
    .catch(() => null);
  const pairs: [string, string][] = [];
  for (const [name, value] of (data ?? []) as Iterable<[string, string | File]>) {
    if (typeof value === "string") pairs.push([name, value]);
    else pairs.push([name, textOrHash(Buffer.from(await value.arrayBuffer()))], [`${name}.filename`, value.name]);
  }
  return data && parametersOf(pairs);
}

/** A body that cannot be unpacked, or only past the limit, stays as it came. */
function decoded(bytes: Buffer, encoding: Json | undefined): Buffer {
  const decode =
    encoding === "br" ? brotliDecompressSync : (encoding === "gzip" || encoding === "deflate") && unzipSync;
  try {
    return decode ? decode(bytes, { maxOutputLength: LIMITS.apiBodyBytes }) : bytes;
  } catch {
    return bytes;
  }
}

export const UNREADABLE: Problem = {
  message: "the server sent a request that the fake API cannot read",
  hint: "it is no HTTP/1.1, or has a method of its own, such as LIST",
};

/** A request that the HTTP parser rejects reaches no listener, and so must be told of from here. */
export function watchUnreadable(server: Server, onUnreadable: () => void): void {
  server.on("clientError", ({ code = "" }: NodeJS.ErrnoException, socket) => {
    if (code.startsWith("HPE_") && code !== "HPE_INVALID_EOF_STATE") onUnreadable();
    socket.destroy();
  });
}

/** `target` is the path with its query. A promise only for a multipart form. */
export function requestOf(
  api: string,
  method: string,
  target: string,
  headers: JsonObject,
  sent: Buffer,
): ApiRequest | Promise<ApiRequest> {
  const bytes = decoded(sent, headers["content-encoding"]);
  const at = target.indexOf("?");
  const [path, query] =
    at < 0 ? [target, {}] : [target.slice(0, at), parametersOf(new URLSearchParams(target.slice(at)))];
  const body = textOrHash(bytes);
  const type = String(headers["content-type"] ?? "");
  const json = (body !== "" && tryParseJson(body)) || null;
  const form = !json && /x-www-form-urlencoded/i.test(type) ? parametersOf(new URLSearchParams(body)) : null;
  const request = { api, method, path, query, headers, body, json, form, aborted: false };
  return /^multipart\/form-data/i.test(type)
    ? multipartOf(bytes, type).then((form) => ({ ...request, form }))
    : request;
}

/** Calls back with the whole body, or with undefined for one past the limit. A client that gives up gets no call. */
export function readBody(incoming: IncomingMessage, done: (bytes: Buffer | undefined) => void): void {
  const chunks: Buffer[] = [];
  let size = 0;
  incoming.on("data", (chunk: Buffer) => {
    size += chunk.length;
    if (size <= LIMITS.apiBodyBytes) chunks.push(chunk);
    else chunks.length = 0;
  });
  incoming.on("end", () => done(size <= LIMITS.apiBodyBytes ? Buffer.concat(chunks) : undefined));
  incoming.on("error", () => {});
}

/** What a client gets in place of an answer. The step fails, whatever the server makes of it. */
export function noAnswer(status: number): ApiResponse {
  return {
    status,
    headers: [["content-type", "application/json"]],
    body: JSON.stringify({ message: "Refrain has no answer to this request" }),
  };
}

function write(outgoing: ServerResponse, { status, headers, body, fault }: ApiResponse): void {
  if (fault === "close") return void outgoing.socket?.destroy();
  outgoing.statusCode = status;
  for (const [name, value] of headers) outgoing.appendHeader(name, value);
  if (!fault) return void outgoing.end(body);
  // The length promises more than comes, also of an empty body.
  const bytes = Buffer.from(body);
  outgoing.setHeader("content-length", Math.max(bytes.length, 2));
  outgoing.write(bytes.length > 1 ? bytes.subarray(0, bytes.length >> 1) : " ", () => outgoing.socket?.end());
}

/** `settle` is told whether the client gave up before the answer was due. */
export function respond(outgoing: ServerResponse, response: ApiResponse, settle: (isAborted: boolean) => void): void {
  const { delayMs, fault } = response;
  const answer = (): void => {
    settle(false);
    write(outgoing, response);
  };
  if (!delayMs && fault !== "hang") return void answer();
  const giveUp = (): void => {
    clearTimeout(timer);
    settle(true);
  };
  const answerLate = (): void => {
    outgoing.off("close", giveUp);
    answer();
  };
  const timer = fault === "hang" ? undefined : setTimeout(answerLate, Math.min(delayMs ?? 0, LONGEST_TIMER_MS));
  outgoing.on("close", giveUp);
}

/** A server would follow a `Location` or a `Link` past the fake, to the real API. */
export function withLinksTo(ownUrl: string, response: ApiResponse): ApiResponse {
  const { from } = response;
  if (!from) return response;
  const moved = (value: string): string => value.replaceAll(`${from}/`, `${ownUrl}/`);
  const headers = response.headers.map(
    ([name, value]) => [name, /^(?:location|link)$/i.test(name) ? moved(value) : value] as const,
  );
  return { ...response, headers };
}
