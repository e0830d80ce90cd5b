import { type Json, type JsonObject, listOrEmpty, member } from "../../model/json.ts";
import { LATEST_LEGACY } from "../revisions.ts";
import type { Breach, ServerInfo } from "../session.ts";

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
