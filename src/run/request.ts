import type { McpRequest, Tool } from "../mcp/session.ts";
import { type JsonObject, textOf } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import { listed, suggest } from "../model/words.ts";
import type { Action, CallStep } from "../rondo/plan.ts";
import { SchemaNode } from "../schema/schema-node.ts";
import { fillArguments } from "../template/arguments.ts";
import type { Scope } from "../template/scope.ts";

export type Outgoing =
  | { readonly kind: "tool" | "prompt"; readonly name: string; readonly args: JsonObject }
  | { readonly kind: "resource"; readonly uri: string }
  | { readonly kind: "list_resources" };

export function mcpRequestOf(request: Outgoing): McpRequest {
  if (request.kind === "list_resources") return { method: "resources/list", params: {} };
  if (request.kind === "resource") return { method: "resources/read", params: { uri: request.uri } };
  const method = request.kind === "tool" ? "tools/call" : "prompts/get";
  return { method, params: { name: request.name, arguments: request.args } };
}

export interface Built {
  readonly request: Outgoing;
  /** Values that do not fit the tool's schema. A step that expects an error sends them all the same. */
  readonly objections: readonly Problem[];
}

export function missingArguments(tool: Tool, args: JsonObject): Problem[] {
  const missing = SchemaNode.of(tool.inputSchema).required.filter((name) => !Object.hasOwn(args, name));
  if (missing.length === 0) return [];
  const names = listed(missing.map((name) => `"${name}"`));
  return [
    {
      message: `${tool.name} requires the argument${missing.length > 1 ? "s" : ""} ${names}`,
      hint: "to leave it out on purpose, expect an error with is_error",
    },
  ];
}

/** Fills an action's templates. Without `tool`, nothing is known of the arguments' types. */
export function buildRequest(action: Action, scope: Scope, tool?: Tool): Built {
  if (action.kind === "list_resources") return { request: action, objections: [] };
  if (action.kind === "resource")
    return { request: { kind: "resource", uri: action.uri.render(scope) }, objections: [] };
  const name = tool?.name ?? action.name.render(scope);
  const { args, misfits } = fillArguments(action.args, scope, SchemaNode.of(tool?.inputSchema));
  if (action.kind === "tool") {
    return {
      request: { kind: "tool", name, args },
      objections: tool ? misfits.concat(missingArguments(tool, args)) : misfits,
    };
  }
  // The protocol has only text for a prompt's arguments.
  const texts = Object.fromEntries(Object.entries(args).map(([key, value]) => [key, textOf(value)]));
  return { request: { kind: "prompt", name, args: texts }, objections: [] };
}

export function targetOf(request: Outgoing): string {
  if (request.kind === "tool") return request.name;
  return request.kind === "prompt" ? `prompt ${request.name}` : request.kind;
}

export function sentOf(request: Outgoing): string | undefined {
  if (request.kind === "list_resources") return undefined;
  return request.kind === "resource" ? request.uri : JSON.stringify(request.args);
}

export function unlistedTool(name: string, tools: ReadonlyMap<string, unknown>): Problem {
  return { message: `the server lists no tool named "${name}"`, hint: suggest(name, [...tools.keys()], "tools") };
}

/** Why a tool must not be called at all. */
export function refusal(
  step: CallStep,
  name: string,
  tools: ReadonlyMap<string, Tool>,
  safe: boolean,
): Problem | undefined {
  const tool = tools.get(name);
  if (!tool && !step.allowUnlisted) return unlistedTool(name, tools);
  if (!safe || tool?.readOnly || step.allowDestructive) return undefined;
  return {
    message: `--safe refuses ${name}, which is not marked read-only`,
    hint: "to call it anyway, give the step allow_destructive: true",
  };
}
