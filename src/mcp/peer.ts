import { version } from "../../package.json";
import type { Json, JsonObject } from "../model/json.ts";
import type { Link } from "./link.ts";
import type { McpResponse, ServerInfo, Tool } from "./session.ts";
import type { Deadline } from "./wire.ts";

export const CLIENT_INFO: { name: string; version: string } = { name: "refrain", version };

/** Gives the reply to a server's request for input. */
export type Elicit = (params: JsonObject) => JsonObject;

/** A server as one SDK speaks to it. No method rejects. */
export interface Peer {
  readonly info: ServerInfo;
  request(method: string, params: JsonObject, deadline: Deadline): Promise<McpResponse>;
  /** A request that the era may stretch over several: a task, or rounds of questions. */
  call(method: string, params: JsonObject, deadline: Deadline, elicit: Elicit, tool?: Tool): Promise<McpResponse>;
  /** Why the era's rules forbid calling this tool, if they do. */
  objection?(definition: JsonObject): string | undefined;
}

export interface Handshake {
  readonly link: Link;
  readonly deadline: Deadline;
  /** Whether to declare that the server may ask for input. */
  readonly elicitation: boolean;
  /** For questions that arrive as requests of their own, which do not say to which call they belong. */
  readonly elicit: Elicit;
}

export function capabilitiesFor(elicitation: boolean): { elicitation?: { form: Record<string, never> } } {
  return elicitation ? { elicitation: { form: {} } } : {};
}

export function textOrNothing(value: Json | undefined): string | undefined {
  return typeof value === "string" ? value : undefined;
}
