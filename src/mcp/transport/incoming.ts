import {
  isExactNumber,
  isList,
  isObject,
  type Json,
  type JsonObject,
  objectOrEmpty,
  parseJson,
  tryParseJson,
} from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { grouped } from "../../base/words.ts";
import { malformed } from "../failure.ts";
import type { HttpError } from "../http-error.ts";
import type { McpResponse } from "../session.ts";

/** What a server's line, body or event turned out to be. */
type Incoming =
  /** `noise` is other output that came first, with no line break after it. */
  | { readonly kind: "message"; readonly message: JsonObject; readonly noise?: string }
  | { readonly kind: "batch"; readonly messages: readonly JsonObject[] }
  /** Meant as a response, but it cannot be read. */
  | { readonly kind: "garbled"; readonly why: string; readonly id?: number }
  | { readonly kind: "noise" };

const MESSAGE_START = /\{\s*"(?:jsonrpc|result|error|id|method)"\s*:/;
const RESPONSE_START = /^\s*\{\s*["']?(?:jsonrpc|result|id)\b/;

/** A JSON log line may have an `id` or a `method` too, so it takes more to count as a message. */
function isMessage(value: Json | undefined): value is JsonObject {
  return isObject(value) && ("jsonrpc" in value || ("id" in value && ("result" in value || "error" in value)));
}

function deeperThan(levels: number, value: Json): boolean {
  if (typeof value !== "object" || value === null) return false;
  if (levels === 0) return true;
  if (isList(value)) return value.some((item) => deeperThan(levels - 1, item));
  // `Object.values` would leave a list behind for each object of a large reply.
  for (const key in value) if (deeperThan(levels - 1, (value as JsonObject)[key] as Json)) return true;
  return false;
}

function whyUnusable(message: JsonObject, text: string): string | undefined {
  if (text.length >= 2 * LIMITS.jsonDepth && deeperThan(LIMITS.jsonDepth, message))
    return `is nested deeper than the limit of ${grouped(LIMITS.jsonDepth)} levels`;
  // Read leniently, all its bad bytes would be one character, and two different results would compare as equal.
  if (message.method === undefined && !text.isWellFormed())
    return "is not UTF-8, as MCP requires; it may be in Latin-1 or Windows-1252";
  return undefined;
}

function accept(message: JsonObject, text: string, noise?: string): Incoming {
  const why = whyUnusable(message, noise === undefined ? text : text.slice(noise.length));
  if (why === undefined) return { kind: "message", message, noise };
  return { kind: "garbled", why, id: typeof message.id === "number" ? message.id : undefined };
}

function batchOf(messages: readonly JsonObject[], text: string): Incoming {
  const why = whyUnusable({ messages }, text);
  return why === undefined ? { kind: "batch", messages } : { kind: "garbled", why };
}

/** Looks for a message, or the id of a broken one, in text that is not valid JSON. */
function salvage(text: string): Incoming {
  const start = text.search(MESSAGE_START);
  const message = start > 0 ? tryParseJson(text.slice(start)) : undefined;
  if (isObject(message) && "jsonrpc" in message) return accept(message, text, text.slice(0, start));
  if (!RESPONSE_START.test(text) || /^[^[]{0,40}"method"/.test(text)) return { kind: "noise" };
  const id = /^[^[]{0,40}?["']id["']\s*:\s*(\d+)/.exec(text) ?? /["']id["']\s*:\s*(\d+)\s*\}\s*$/.exec(text.slice(-40));
  return { kind: "garbled", why: "is not valid JSON", id: id ? Number(id[1]) : undefined };
}

export function readIncoming(text: string): Incoming {
  try {
    const message = parseJson(text);
    if (isMessage(message)) return accept(message, text);
    return isList(message) && message.length > 0 && message.every(isMessage)
      ? batchOf(message, text)
      : { kind: "noise" };
  } catch {
    return salvage(text);
  }
}

/** The value as an ordinary number where it is one, so that 1.0 is 1. */
export function plain(value: Json | undefined): Json | undefined {
  return isExactNumber(value) ? Number(value.rawJSON) : value;
}

/** The result or error in a JSON-RPC response, or a fault if it has neither in a valid form. */
export function responseIn(response: JsonObject, httpError?: HttpError): McpResponse {
  const { jsonrpc, result, error } = response;
  if (jsonrpc !== "2.0") return malformed('it lacks "jsonrpc": "2.0"', response);
  if (error === undefined || error === null) {
    if (isObject(result)) return { kind: "result", result };
    return malformed(result === undefined ? "it has no result and no error" : "its result is not an object", response);
  }
  if (result !== undefined && result !== null) return malformed("it has both a result and an error", response);
  const { code: written, message, data } = objectOrEmpty(error);
  const code = plain(written);
  if (typeof code === "number" && Number.isSafeInteger(code) && typeof message === "string") {
    return { kind: "error", code, message, data, httpError };
  }
  return malformed("its error lacks an integer code or a message", response);
}
