import { isList, isObject, type Json, type JsonObject, member } from "../base/json.ts";

/** The revision that has no handshake and no session. */
export const MODERN = "2026-07-28";
export const LATEST_LEGACY = "2025-11-25";
/** The only revision that allows JSON-RPC batches. */
export const WITH_BATCHES = "2025-03-26";

/** The error with which 2026-07-28 refuses another revision. */
export const UNSUPPORTED_VERSION = -32022;

/** Every published revision of the protocol. They are dates, so they compare as text. */
const REVISIONS = ["2024-11-05", WITH_BATCHES, "2025-06-18", LATEST_LEGACY, MODERN] as const;

export const PROTOCOLS = ["auto", "legacy", ...REVISIONS] as const;
export type Protocol = (typeof PROTOCOLS)[number];

export const LOG_LEVELS = ["debug", "info", "notice", "warning", "error", "critical", "alert", "emergency"] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** The request that stays in flight for as long as its stream of notifications is open. */
export const LISTEN = "subscriptions/listen";

const LABEL = "[a-z](?:[a-z\\d-]*[a-z\\d])?";
const EXTENSION_NAME = new RegExp(`^${LABEL}(?:\\.${LABEL})*/(?:[a-z\\d](?:[\\w.-]*[a-z\\d])?)?$`, "i");

/** An extension is named like a key of `_meta`, and must have the prefix. */
export function isExtensionName(name: string): boolean {
  return EXTENSION_NAME.test(name);
}

/** Each list's method, and the field that names an entry. */
export const LISTS = {
  tools: { method: "tools/list", key: "name" },
  prompts: { method: "prompts/list", key: "name" },
  resources: { method: "resources/list", key: "uri" },
  resourceTemplates: { method: "resources/templates/list", key: "uriTemplate" },
  tasks: { method: "tasks/list", key: "taskId" },
} as const;

export type ListKind = keyof typeof LISTS;

export const LIST_KINDS: ReadonlyMap<string, ListKind> = new Map(
  Object.entries(LISTS).map(([kind, { method }]) => [method, kind as ListKind]),
);

/** The fields that each kind of content block must have as text. Other kinds pass, since the protocol grows. */
const BLOCK_FIELDS: ReadonlyMap<Json, readonly string[]> = new Map([
  ["text", ["text"]],
  ["image", ["data", "mimeType"]],
  ["audio", ["data", "mimeType"]],
  ["resource_link", ["uri"]],
]);

/** Says what is wrong with a value, as text to append to its path: ".text is missing". */
type FindFlaw = (value: Json | undefined) => string | undefined;

function lacks(value: Json | undefined, fields: readonly string[]): string | undefined {
  if (!isObject(value)) return " is not an object";
  for (const field of fields) {
    if (typeof value[field] !== "string")
      return `.${field} is ${value[field] === undefined ? "missing" : "not a string"}`;
  }
  return undefined;
}

function at(name: string, flaw: string | undefined): string | undefined {
  return flaw && name + flaw;
}

const checkContents: FindFlaw = (value) => lacks(value, ["uri", member(value, "blob") === undefined ? "text" : "blob"]);

const checkBlock: FindFlaw = (value) => {
  if (!isObject(value) || typeof value.type !== "string") return lacks(value, ["type"]);
  if (value.type === "resource") return at(".resource", checkContents(value.resource));
  return lacks(value, BLOCK_FIELDS.get(value.type) ?? []);
};

const checkMessage: FindFlaw = (value) =>
  lacks(value, ["role"]) ?? at(".content", checkBlock(member(value, "content")));

function checkList(result: JsonObject, field: string, check: FindFlaw): string | undefined {
  const list = result[field];
  if (!isList(list)) return `${field} is ${list === undefined ? "missing" : "not a list"}`;
  const index = list.findIndex(check);
  return index < 0 ? undefined : `${field}[${index}]${check(list[index])}`;
}

/** What is wrong with the shape of a call's result, if anything. */
export function flawIn(result: JsonObject, method: string): string | undefined {
  if (method === "resources/read") return checkList(result, "contents", checkContents);
  if (method === "prompts/get") return checkList(result, "messages", checkMessage);
  if (method !== "tools/call") return undefined;
  if (typeof (result.isError ?? false) !== "boolean") return "isError is neither true nor false";
  if (result.content === undefined && result.structuredContent !== undefined) return undefined;
  return checkList(result, "content", checkBlock);
}
