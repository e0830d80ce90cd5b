import { isList, isObject, type Json, type JsonObject, listOrEmpty, member, objectOrEmpty } from "../../base/json.ts";
import { listed } from "../../base/words.ts";
import { QueryError } from "../../language/query/error.ts";
import { compileSchema, compileWithFormats } from "../../language/schema/compile.ts";
import { SchemaDocument } from "../../language/schema/document.ts";
import { subschemasOf } from "../../language/schema/keywords.ts";
import { prepare, UnsupportedSchemaError } from "../../language/schema/prepare.ts";
import { flawIn, isExtensionName, LIST_KINDS, LISTS, type ListKind, MODERN } from "../protocol.ts";
import type { Breach, McpRequest, ServerInfo, Tool } from "../session.ts";
import { plain } from "../transport/incoming.ts";
import {
  capabilityBreaches,
  messageBreaches,
  must,
  type SdkSchemas,
  schemaBreaches,
  taskBreaches,
} from "./messages.ts";
import { taskResultBreaches } from "./tasks.ts";

const RESULT_TYPES: ReadonlyMap<string, string> = new Map([
  ["initialize", "InitializeResult"],
  ["server/discover", "DiscoverResult"],
  ["tools/call", "CallToolResult"],
  ["prompts/get", "GetPromptResult"],
  ["resources/read", "ReadResourceResult"],
  ["completion/complete", "CompleteResult"],
]);

const LIST_TYPES: Readonly<Record<ListKind, { page: string; entry: string }>> = {
  tools: { page: "ListToolsResult", entry: "Tool" },
  prompts: { page: "ListPromptsResult", entry: "Prompt" },
  resources: { page: "ListResourcesResult", entry: "Resource" },
  resourceTemplates: { page: "ListResourceTemplatesResult", entry: "ResourceTemplate" },
  tasks: { page: "ListTasksResult", entry: "Task" },
};

/** The revision in which each later kind of content came. The SDKs have one schema for all revisions. */
const BLOCKS_SINCE: ReadonlyMap<unknown, string> = new Map([
  ["audio", "2025-03-26"],
  ["resource_link", "2025-06-18"],
]);

function isPlainText(block: Json): boolean {
  for (const key in block as JsonObject) if (key !== "type" && key !== "text") return false;
  return (block as JsonObject | null)?.type === "text";
}

/** Tells, at next to no cost, the results that nearly all calls have and that no rule can object to. */
export function isPlainToolResult(result: JsonObject, { era }: ServerInfo): boolean {
  // The client of 2026-07-28 has put the result through the SDK's schema already.
  if (era === MODERN) return result.resultType === "complete" && (result._meta === undefined || isObject(result._meta));
  for (const key in result) {
    const isPlain =
      key === "content" ||
      (key === "isError" && typeof result.isError === "boolean") ||
      (key === "structuredContent" && isObject(result.structuredContent));
    if (!isPlain) return false;
  }
  return isList(result.content) && result.content.every(isPlainText);
}

function laterBlocks(revision: string, { content, messages }: JsonObject): Breach[] {
  const blocks = [
    ...listOrEmpty(content).map((block, index) => [`content[${index}]`, block] as const),
    ...listOrEmpty(messages).map((each, index) => [`messages[${index}].content`, member(each, "content")] as const),
  ];
  return blocks.flatMap(([field, block]) => {
    const type = member(block, "type");
    const since = BLOCKS_SINCE.get(type);
    if (since === undefined || since <= revision) return [];
    return { kind: `${type} in ${revision}`, rule: `${field}.type is "${type}", which exists only from ${since} on` };
  });
}

/** The requests that a server may answer by asking for input. */
const MAY_ASK: readonly string[] = ["tools/call", "prompts/get", "resources/read"];

function modernBreaches(method: string, { resultType, ttlMs, cacheScope, capabilities }: JsonObject): Breach[] {
  const isCacheable = method === "server/discover" || method === "resources/read" || LIST_KINDS.has(method);
  const ttl = plain(ttlMs);
  const flaws = [
    !(Number.isInteger(ttl) && Number(ttl) >= 0) && must("ttlMs", ttlMs, "a whole number from 0 up"),
    cacheScope !== "public" && cacheScope !== "private" && must("cacheScope", cacheScope, '"public" or "private"'),
  ].filter(Boolean);
  const breaches: Breach[] = [];
  const rule = must("resultType", resultType, '"complete"');
  if (resultType === "input_required") {
    const hint = `only ${listed(MAY_ASK)} may ask for input`;
    if (!MAY_ASK.includes(method)) breaches.push({ kind: "input_required", rule, hint });
  } else if (resultType === undefined || (LIST_KINDS.has(method) && resultType !== "complete"))
    breaches.push({ kind: "resultType", rule, hint: "every result of this revision must have one" });
  const extensions = method === "server/discover" ? objectOrEmpty(member(capabilities, "extensions")) : {};
  const misnamed = Object.keys(extensions).find((name) => !isExtensionName(name));
  if (misnamed !== undefined)
    breaches.push({ kind: "extension", rule: must("an extension's name", misnamed, "of the form com.example/name") });
  if (isCacheable && resultType !== "input_required" && flaws.length > 0)
    breaches.push({ kind: "caching hints", rule: flaws.join(" and "), hint: "this result must carry caching hints" });
  return breaches;
}

/** An entry without a name, or a tool without an `inputSchema`, gets its warning as the list is put together. */
function listBreaches(info: ServerInfo, schemas: SdkSchemas, kind: ListKind, page: JsonObject): Breach[] {
  const entries = listOrEmpty(page[kind]);
  const ofEntries = entries.flatMap((entry, index) => {
    const name = member(entry, LISTS[kind].key);
    if (typeof name !== "string" || (kind === "tools" && !isObject(member(entry, "inputSchema")))) return [];
    const breaches = schemaBreaches(schemas, LIST_TYPES[kind].entry, entry, [kind, index]);
    return breaches.map((breach) => ({ ...breach, rule: `in ${name}, ${breach.rule}` }));
  });
  return [
    ...schemaBreaches(schemas, LIST_TYPES[kind].page, { ...page, [kind]: [] }),
    ...ofEntries,
    ...(kind === "tools" ? [...invalidSchemaBreaches(page), ...taskBreaches(info, page)] : []),
    // An empty list claims nothing.
    ...(entries.length > 0 ? capabilityBreaches(info, LISTS[kind].method) : []),
  ];
}

/** Why the SDK's schemas reject this result of the method. */
export function resultSchemaBreaches(schemas: SdkSchemas, method: string, result: JsonObject): Breach[] {
  return schemaBreaches(schemas, RESULT_TYPES.get(method) ?? "Result", result);
}

function bodyBreaches(info: ServerInfo, schemas: SdkSchemas, request: McpRequest, result: JsonObject): Breach[] {
  const { method, params } = request;
  const list = LIST_KINDS.get(method);
  if (list) return listBreaches(info, schemas, list, result);
  if (info.era === MODERN && (result.inputRequests || (result.resultType ?? "complete") !== "complete")) {
    const asked = Object.values(objectOrEmpty(result.inputRequests));
    return asked.flatMap((each) => messageBreaches(schemas, objectOrEmpty(each)));
  }
  if (params.task && result.task) return schemaBreaches(schemas, "CreateTaskResult", result);
  // A result of the wrong shape fails its step, which says all there is to say.
  if (flawIn(result, method) !== undefined) return [];
  return [
    // A result that the SDK rejects fails its step too, but a handshake has no step to fail.
    ...(method === "initialize" || method === "server/discover" ? resultSchemaBreaches(schemas, method, result) : []),
    ...laterBlocks(info.protocolVersion, result),
    ...capabilityBreaches(info, method),
  ];
}

export function resultBreaches(
  info: ServerInfo,
  schemas: SdkSchemas,
  request: McpRequest,
  result: JsonObject,
): Breach[] {
  const ofEra = info.era === MODERN ? modernBreaches(request.method, result) : [];
  return [
    ...ofEra,
    ...taskResultBreaches(info, schemas, request, result),
    ...bodyBreaches(info, schemas, request, result),
  ];
}

function deadReference(schema: Json, document: SchemaDocument): string | undefined {
  if (!isObject(schema)) return undefined;
  const { $ref } = schema;
  if (typeof $ref === "string" && $ref.startsWith("#") && document.targetOf(schema) === undefined) return $ref;
  return subschemasOf(schema)
    .map(([, inner]) => deadReference(inner, document))
    .find(Boolean);
}

/** Why a schema is invalid. Ajv is not asked, since it would take a third as long to load as a short run takes in all. */
function whyInvalid(schema: Json | undefined): string | undefined {
  if (!isObject(schema)) return undefined;
  try {
    prepare(schema);
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    return error instanceof UnsupportedSchemaError ? undefined : error.message.replace(/^invalid schema: /, "");
  }
  const dead = deadReference(schema, new SchemaDocument(schema));
  return dead && `$ref ${dead} points at nothing`;
}

/** The listed tools whose schemas are not valid JSON Schema. */
function invalidSchemaBreaches({ tools }: JsonObject): Breach[] {
  return ["inputSchema", "outputSchema"].flatMap((key) => {
    const [first, ...others] = listOrEmpty(tools).flatMap((tool) => {
      const why = whyInvalid(member(tool, key));
      return why === undefined ? [] : [{ name: String(member(tool, "name")), why }];
    });
    if (!first) return [];
    return {
      kind: `invalid ${key}`,
      rule: `the ${key} of ${first.name} is not valid JSON Schema: ${first.why}`,
      facts: others.length > 0 ? [["also", others.map(({ name, why }) => `${name}: ${why}`).join("\n")]] : undefined,
      hint: "a host may refuse the tool, or the whole list",
    };
  });
}

const withFormats = new WeakMap<Tool, boolean>();

/** Whether the result has structured content, and the tool's `outputSchema` a `format` that it could break. */
export function mayBreakFormats(tool: Tool, { structuredContent, isError }: JsonObject): boolean {
  if (tool.outputSchema === undefined || structuredContent === undefined || isError === true) return false;
  return withFormats.getOrInsertComputed(tool, () => JSON.stringify(tool.outputSchema).includes('"format"'));
}

/** A step fails where a result breaks the rest of its `outputSchema`, so this tells only of what `format` adds. */
export function formatBreaches(
  { outputSchema = true }: Tool,
  { structuredContent: structured = null }: JsonObject,
): Breach[] {
  try {
    const [first] = compileWithFormats(outputSchema).violations(structured);
    if (!first || compileSchema(outputSchema).violations(structured).length > 0) return [];
    const rule = `structuredContent breaks a format in the tool's outputSchema: ${first.message}`;
    return [{ kind: "format", rule, hint: "the official SDK checks formats, and fails such a call" }];
  } catch (error) {
    if (error instanceof QueryError) return [];
    throw error;
  }
}
