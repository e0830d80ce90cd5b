import {
  isObject,
  type Json,
  type JsonObject,
  type JsonPath,
  listOrEmpty,
  member,
  withPlainNumbers,
} from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { listed, withArticle } from "../../base/words.ts";
import { formatPath } from "../../language/query/json-path.ts";
import { LATEST_LEGACY } from "../protocol.ts";
import type { Breach, ServerInfo } from "../session.ts";

/** The part of a Zod issue that is put into words. */
interface Issue {
  readonly code: string;
  readonly path: JsonPath;
  readonly message: string;
  readonly expected?: string;
  readonly values?: readonly Json[];
  /** For a union, the issues of each of its branches. */
  readonly errors?: readonly (readonly Issue[])[];
}

/** Finds an SDK's schema by the name that the protocol gives the type. */
export type SdkSchemas = (
  name: string,
) => { readonly "~standard": { validate(value: unknown): { readonly issues?: readonly Issue[] } } } | undefined;

const SDK_HINT = "the official SDK refuses this, and so will the hosts that use it";
const MOST_ISSUES = 20;

function isWrongType({ code, path }: Issue): boolean {
  return code === "invalid_value" && path.length === 1 && path[0] === "type";
}

/** Of a union's branches, only the one that was meant says anything useful: that of the same `type`, or the nearest. */
function causesOf(issue: Issue): Issue[] {
  if (!issue.errors?.length) return [issue];
  const meant = issue.errors.filter((branch) => !branch.some(isWrongType));
  const types = issue.errors.flatMap((branch) => branch.find(isWrongType)?.values ?? []);
  const causes = meant.toSorted((a, b) => a.length - b.length)[0] ?? [
    { code: "invalid_value", path: ["type"], message: "", values: [...new Set(types)] },
  ];
  return causes.flatMap((cause) => causesOf({ ...cause, path: [...issue.path, ...cause.path] }));
}

export function must(field: string, value: Json | undefined, wanted: string): string {
  return value === undefined ? `${field} is missing` : `${field} must be ${wanted}, not ${quoteValue(value)}`;
}

/** Says what the field must be, in words that do not depend on its value. */
function demandOf({ code, expected, values, message }: Issue): string {
  if (code === "invalid_value" && values) return `must be ${listed(values.map(quoteValue), "or")}`;
  if (code === "invalid_type" && expected) return `must be ${withArticle(expected === "record" ? "object" : expected)}`;
  return `is refused (${message})`;
}

function breachOf(issue: Issue, value: Json, name: string, at: JsonPath): Breach {
  const found = issue.path.map(String).reduce<Json | undefined>(member, value);
  const demand = found === undefined ? "is missing" : demandOf(issue);
  const field = formatPath([...at, ...issue.path]) || "it";
  const rule = found !== undefined && demand.startsWith("must") ? `${demand}, not ${quoteValue(found)}` : demand;
  const anyItem = issue.path.filter((part) => typeof part !== "number").join(".");
  return { kind: `${name} ${anyItem} ${demand}`, rule: `${field} ${rule}`, hint: SDK_HINT };
}

/** Why the SDK's schema of this name rejects the value, which stands at `at` in its message. */
export function schemaBreaches(schemas: SdkSchemas, name: string, value: Json, at: JsonPath = []): Breach[] {
  const schema = schemas(name)?.["~standard"];
  if (!schema?.validate(value).issues) return [];
  // Exact numbers are made plain only after a failure, since that copies the whole value.
  const { issues = [] } = schema.validate(withPlainNumbers(value));
  return issues
    .slice(0, MOST_ISSUES)
    .flatMap(causesOf)
    .map((issue) => breachOf(issue, value, name, at));
}

const MESSAGE_TYPES: ReadonlyMap<unknown, string> = new Map([
  ["elicitation/create", "ElicitRequest"],
  ["sampling/createMessage", "CreateMessageRequest"],
  ["roots/list", "ListRootsRequest"],
  ["notifications/cancelled", "CancelledNotification"],
  ["notifications/message", "LoggingMessageNotification"],
  ["notifications/progress", "ProgressNotification"],
  ["notifications/resources/updated", "ResourceUpdatedNotification"],
  ["notifications/subscriptions/acknowledged", "SubscriptionsAcknowledgedNotification"],
  ["notifications/tasks/status", "TaskStatusNotification"],
]);

const DROPPED = "the official SDK drops such a message";

/** For a server's request or notification. */
export function messageBreaches(schemas: SdkSchemas, { method = "", params }: JsonObject): Breach[] {
  const name = MESSAGE_TYPES.get(method);
  // A request for a URL is rejected, with a warning of its own.
  if (name === undefined || (isObject(params) && params.mode === "url")) return [];
  return schemaBreaches(schemas, name, isObject(params) ? { method, params } : { method });
}

/** Whether a response has more than its three fields. This runs for every response, so it makes no array. */
export function hasExtraField(response: JsonObject): boolean {
  let count = 0;
  for (const _key in response) count++;
  return count > 3;
}

/** What JSON-RPC requires of any message. */
export function envelopeBreaches(message: JsonObject): Breach[] {
  const { jsonrpc, method, params, error } = message;
  const own = method !== undefined ? ["method", "params"] : [error ? "error" : "result"];
  const extra = Object.keys(message).find((key) => !["jsonrpc", "id", ...own].includes(key));
  const rules = [
    jsonrpc !== "2.0" && 'jsonrpc must be "2.0"',
    method !== undefined && params !== undefined && !isObject(params) && "params must be an object",
    extra !== undefined && `the JSON-RPC message must not have the field ${JSON.stringify(extra)}`,
  ];
  return rules.filter((rule) => rule !== false).map((rule) => ({ kind: rule, rule, hint: DROPPED }));
}

/** The capability that a server must declare in order to serve each request, or to send each notification. */
const NEEDED: ReadonlyMap<string, string> = new Map([
  ["tools/list", "tools"],
  ["prompts/list", "prompts"],
  ["prompts/get", "prompts"],
  ["resources/list", "resources"],
  ["resources/templates/list", "resources"],
  ["resources/read", "resources"],
  ["resources/subscribe", "resources.subscribe"],
  ["completion/complete", "completions"],
  ["notifications/message", "logging"],
  ["notifications/resources/updated", "resources.subscribe"],
  ["notifications/resources/list_changed", "resources.listChanged"],
  ["notifications/prompts/list_changed", "prompts.listChanged"],
  ["notifications/tools/list_changed", "tools.listChanged"],
]);

const HINT = "declare it, since a host uses only what is declared";
/** FastMCP has no setting for it, so its users could not guess. */
const LOGGING_HINT = "declare it; Python's FastMCP does so once it has a handler for logging/setLevel";

const FIRST_WITH_COMPLETIONS = "2025-03-26";

/** `capability` is a path, such as `resources.subscribe`. */
export function declares({ capabilities }: ServerInfo, capability: string): boolean {
  return Boolean(capability.split(".").reduce<Json | undefined>(member, capabilities));
}

function undeclared(info: ServerInfo, capability: string, use: string): Breach[] {
  if (declares(info, capability)) return [];
  const rule = `${use} needs capabilities.${capability}, which the server does not declare`;
  return [{ kind: `undeclared ${capability}`, rule, hint: capability === "logging" ? LOGGING_HINT : HINT }];
}

/** For a request that the server has served, or a notification that it has sent. */
export function capabilityBreaches(info: ServerInfo, method: string): Breach[] {
  const capability = NEEDED.get(method);
  if (!capability || (capability === "completions" && info.protocolVersion < FIRST_WITH_COMPLETIONS)) return [];
  return undeclared(info, capability, "it");
}

export function taskBreaches(info: ServerInfo, { tools }: JsonObject): Breach[] {
  if (info.protocolVersion !== LATEST_LEGACY) return [];
  const tool = listOrEmpty(tools).find((each) => member(member(each, "execution"), "taskSupport") === "required");
  const use = `the execution.taskSupport of ${member(tool, "name")}`;
  return tool ? undeclared(info, "tasks.requests.tools.call", use) : [];
}
