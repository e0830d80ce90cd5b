import { version } from "../../../package.json";
import type { Json, JsonObject } from "../../model/json.ts";
import type { Deadline } from "../deadline.ts";
import type { McpResponse, ServerInfo, Tool } from "../session.ts";
import type { ServerTransport } from "../transport/transport.ts";

export const CLIENT_INFO: { name: string; version: string } = { name: "refrain", version };

/** Gives our answer to a server's request for input. */
export type Elicit = (params: JsonObject) => JsonObject;

/** One era's SDK, connected to a server. No method rejects. */
export interface McpClient {
  readonly info: ServerInfo;
  /** How often the server has said that its tools changed. */
  readonly toolChanges: number;
  /** Sends exactly one JSON-RPC request. */
  request(method: string, params: JsonObject, deadline: Deadline): Promise<McpResponse>;
  /** Sends a request, and any that must follow it: for the result of a task, or with answers to questions. */
  call(method: string, params: JsonObject, deadline: Deadline, elicit: Elicit, tool?: Tool): Promise<McpResponse>;
  /** Why the era's rules forbid calling this tool, if they do. */
  objection?(definition: JsonObject): string | undefined;
}

/** What a client needs in order to connect. */
export interface Handshake {
  readonly transport: ServerTransport;
  readonly deadline: Deadline;
  /** Whether to declare that the server may ask for input. */
  readonly elicitation: boolean;
  /** Answers a legacy server's questions, which arrive as requests of their own and do not name their call. */
  readonly elicit: Elicit;
}

export function capabilitiesFor(elicitation: boolean): { elicitation?: { form: Record<string, never> } } {
  return elicitation ? { elicitation: { form: {} } } : {};
}

export function textOrNothing(value: Json | undefined): string | undefined {
  return typeof value === "string" ? value : undefined;
}
