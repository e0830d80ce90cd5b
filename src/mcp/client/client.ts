import { version } from "../../../package.json";
import { type Json, type JsonObject, member, objectOrEmpty } from "../../base/json.ts";
import type { Deadline } from "../../base/system/wait.ts";
import type { Ask, Host } from "../host.ts";
import { MODERN } from "../protocol.ts";
import type { McpResponse, ServerInfo, Tool } from "../session.ts";
import type { ServerTransport } from "../transport/transport.ts";

export const CLIENT_INFO: { name: string; version: string } = { name: "refrain", version };

/** Sends exactly one JSON-RPC request. */
export type Send = (method: string, params: JsonObject, deadline: Deadline) => Promise<McpResponse>;

/** One era's SDK, connected to a server. No method rejects. */
export interface McpClient {
  readonly info: ServerInfo;
  /** How often the server has said that its tools changed. */
  readonly toolChanges: number;
  readonly request: Send;
  /** Sends a request, and any that must follow it: for the result of a task, or with answers to questions. */
  call(method: string, params: JsonObject, deadline: Deadline, ask: Ask, tool?: Tool): Promise<McpResponse>;
  /** `params` are those of `resources/subscribe`. */
  subscribe(uri: string, params: JsonObject, deadline: Deadline): Promise<McpResponse>;
  unsubscribe(uri: string, params: JsonObject, deadline: Deadline): Promise<unknown>;
  /** Why the era's rules forbid calling this tool, if they do. */
  objection?(definition: JsonObject): string | undefined;
}

/** What a client needs in order to connect. */
export interface Handshake {
  readonly transport: ServerTransport;
  readonly deadline: Deadline;
  readonly host: Host;
  /** Answers a legacy server's questions, which arrive as requests of their own and do not name their call. */
  readonly ask: Ask;
}

/** Gives a call's follow-up requests its `_meta`, which may name a tenant or the like. Progress is the call's alone. */
export function withMetaOf({ _meta }: JsonObject, send: Send): Send {
  const { progressToken: _token, ...meta } = objectOrEmpty(_meta);
  if (Object.keys(meta).length === 0) return send;
  return (method, params, deadline) => send(method, { ...params, _meta: meta }, deadline);
}

/** Reads the result of `initialize` or `server/discover`. */
export function serverInfoOf(
  protocolVersion: string,
  { serverInfo, capabilities, instructions }: JsonObject,
): ServerInfo {
  return {
    era: protocolVersion === MODERN ? MODERN : "legacy",
    protocolVersion,
    capabilities: objectOrEmpty(capabilities),
    name: textOrNothing(member(serverInfo, "name")),
    version: textOrNothing(member(serverInfo, "version")),
    instructions: textOrNothing(instructions),
  };
}

function textOrNothing(value: Json | undefined): string | undefined {
  return typeof value === "string" ? value : undefined;
}
