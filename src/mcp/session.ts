import type { Notify } from "../model/event.ts";
import type { Json, JsonObject } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import type { AuthSettings, TlsSettings } from "./credentials.ts";

export const METHOD_NOT_FOUND = -32601;

export const PROTOCOLS = ["auto", "legacy", "2026-07-28"] as const;
export type Protocol = (typeof PROTOCOLS)[number];

/** A server, with every template filled. It has a command, a URL or both. */
export interface ServerSettings {
  readonly command?: string;
  readonly args: readonly string[];
  /** On top of Refrain's own environment. */
  readonly env: Readonly<Record<string, string>>;
  readonly cwd?: string;
  readonly url?: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly auth?: AuthSettings;
  readonly tls?: TlsSettings;
  /** Matters only with a URL. */
  readonly transport: "http" | "sse";
  readonly protocol: Protocol;
}

export interface ConnectOptions {
  /** For the start, and for each list. */
  readonly timeoutMs: number;
  /** Whether to tell the server that it may ask for input. */
  readonly elicitation: boolean;
  /** Gives up a start or a list. */
  readonly signal?: AbortSignal;
  readonly notify: Notify;
  /** Sees every JSON-RPC message, as text. */
  readonly trace?: (direction: "sent" | "received", message: string) => void;
}

export interface Tool {
  readonly name: string;
  readonly readOnly: boolean;
  readonly inputSchema?: Json;
  readonly outputSchema?: Json;
  /** As the server sent it. */
  readonly definition: JsonObject;
}

export interface McpRequest {
  readonly method: string;
  readonly params: JsonObject;
}

/** Gives our answer to a server's request for input, from the schema of the form that it asks to have filled. */
export type AnswerQuestion = (form: Json | undefined) => JsonObject;

export interface RequestOptions {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  /** One for each of the server's questions, in order. A request with answers has the session to itself. */
  readonly answers?: readonly AnswerQuestion[];
}

export type McpResponse =
  /** The whole result, of the right shape for its request. It may say `isError`. */
  | { readonly kind: "result"; readonly result: JsonObject }
  /** A JSON-RPC error that the server itself sent. */
  | { readonly kind: "error"; readonly code: number; readonly message: string; readonly data?: Json }
  /** No proper response: a timeout, a crash, a broken message or a cancelled request. */
  | { readonly kind: "fault"; readonly problem: Problem };

/** How one request went. */
export interface Exchange {
  readonly response: McpResponse;
  /** From sending to the response, without any wait for the session. */
  readonly durationMs: number;
  /** The messages of the requests for input that came meanwhile, whether or not an answer was left for them. */
  readonly questions: readonly string[];
}

export interface ServerInfo {
  readonly era: Exclude<Protocol, "auto">;
  readonly protocolVersion: string;
  readonly name?: string;
  readonly version?: string;
  readonly instructions?: string;
  readonly capabilities: JsonObject;
}

/** A live server. SDK types and errors stop here, and nothing above knows which SDK ran. */
export interface Session {
  readonly info: ServerInfo;
  /** Why it can serve no more calls: its process ended, its session expired or it is out of reach. */
  readonly lost: Problem | undefined;
  /** Every page of its tools, as last listed; empty where it offers none. */
  readonly tools: ReadonlyMap<string, Tool>;
  /** Whether the server has said that its tools changed since they were last listed. */
  readonly toolsChanged: boolean;
  /** Lists the tools again. Resolves to the problem if that fails. */
  refreshTools(options: RequestOptions): Promise<Problem | undefined>;
  /** Sends the request once. The pages of a list come back as one result. Never rejects. */
  request(request: McpRequest, options: RequestOptions): Promise<Exchange>;
  /** Ends the session, and every process that was started for it. Never rejects. */
  close(): Promise<void>;
}
