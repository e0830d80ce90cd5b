import type { Notify } from "../base/event.ts";
import type { Json, JsonObject } from "../base/json.ts";
import type { Problem } from "../base/problem.ts";
import type { StopPolicy } from "../base/system/process/child.ts";
import type { CopyLog } from "../base/system/process/log.ts";
import type { AuthSettings, TlsSettings } from "./credentials.ts";
import type { HttpError } from "./http-error.ts";
import type { LogLevel, MODERN, Protocol } from "./protocol.ts";

export const METHOD_NOT_FOUND = -32601;
export const INVALID_PARAMS = -32602;
export const INTERNAL_ERROR = -32603;

export type Root = { readonly uri: string; readonly name?: string };

/** A server, with every template filled. It has a command, a URL or both. */
export interface ServerSettings {
  readonly command?: string;
  readonly args: readonly string[];
  /** On top of Refrain's own environment. */
  readonly env: Readonly<Record<string, string>>;
  /** The variables that it does not inherit. */
  readonly withheld?: readonly string[];
  readonly cwd?: string;
  readonly url?: string;
  readonly headers: Readonly<Record<string, string>>;
  readonly auth?: AuthSettings;
  readonly tls?: TlsSettings;
  /** Matters only with a URL. */
  readonly transport: "http" | "sse";
  readonly protocol: Protocol;
  /** Without roots, their capability is not declared. */
  readonly roots?: readonly Root[];
  readonly logLevel?: LogLevel;
  /** The settings of each extension to declare, by its name. */
  readonly extensions?: JsonObject;
  readonly stopTimeoutMs?: number;
}

/** What a rondo's steps need of a session. Nothing else is declared to the server, or asked of it. */
export interface ClientUses {
  readonly elicitation?: boolean;
  readonly sampling?: boolean;
  readonly notifications?: boolean;
}

export interface ConnectOptions {
  /** For the start, and for each list. */
  readonly timeoutMs: number;
  readonly uses?: ClientUses;
  /** If the list of tools gets an HTTP error, the session starts with none. */
  readonly mayLackTools?: boolean;
  /** For a server that we start. */
  readonly stopping?: StopPolicy;
  /** Gets all the stderr of a server that we start. */
  readonly copyLog?: CopyLog;
  readonly onStderr?: (text: string) => void;
  /** Gives up a start or a list. */
  readonly signal?: AbortSignal;
  readonly notify: Notify;
  /** The kinds of warning that have been given. Sessions that share it give each kind once between them. */
  readonly warned?: Set<string>;
  /** Takes the warnings about the server's conduct, in place of `notify`. */
  readonly onBreach?: (problem: Problem, kind: string) => void;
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
  /** Subscribes to this URI, in the way of the session's era. */
  readonly subscribesTo?: string;
}

/** The tool, prompt or resource that a request is about. */
export function subjectOf({ params }: McpRequest): string | undefined {
  const subject = params.name ?? params.uri;
  return typeof subject === "string" ? subject : undefined;
}

export function requestName(request: McpRequest): string {
  const subject = subjectOf(request);
  return subject === undefined ? request.method : `${request.method} ${subject}`;
}

/** A server's request for the user's input, or for a model's. */
export interface Question {
  readonly kind: "elicitation" | "sampling";
  readonly message: string;
  /** The schema of the form that it asks to have filled. */
  readonly form?: Json;
}

export interface Answer {
  readonly kind: Question["kind"];
  resultFor(question: Question): JsonObject;
}

/** Whether all the notifications that a step waits for have come. The question is asked from the response on. */
export type HasAllNotifications = (
  notifications: readonly JsonObject[],
  response: Exclude<McpResponse, { kind: "fault" }>,
) => boolean;

export interface RequestOptions {
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
  /** One for each of the server's questions, in order. A request with answers has the session to itself. */
  readonly answers?: readonly Answer[];
  /** Asks for progress, and gathers notifications until this holds. Such a request has the session to itself too. */
  readonly hasAllNotifications?: HasAllNotifications;
  /** Has the exchange tell how the result breaks the protocol, which is otherwise only a warning later on. */
  readonly wantsBreaches?: boolean;
  /** A fault may be passed over. So where the server was gone before this request, its loss stays unreported. */
  readonly mayIgnoreFault?: boolean;
  /** Cancels the request after this long, and then asks whether the server still answers. */
  readonly cancelAfterMs?: number;
  /** Stands for the row that asks. Without one, a subscription is for all rows and lasts as long as the session. */
  readonly subscriber?: object;
}

export type McpResponse =
  /** The whole result, of the right shape for its request. It may say `isError`. */
  | { readonly kind: "result"; readonly result: JsonObject }
  /** A JSON-RPC error that the server itself sent, perhaps as the body of an HTTP error. */
  | {
      readonly kind: "error";
      readonly code: number;
      readonly message: string;
      readonly data?: Json;
      readonly httpError?: HttpError;
    }
  /** No proper response: a timeout, a crash, a broken message or a cancelled request. */
  | { readonly kind: "fault"; readonly problem: Problem };

/** One way in which a message breaks the protocol. */
export interface Breach extends Pick<Problem, "hint" | "facts"> {
  /** Breaches of one kind share a warning, which tells of the first. */
  readonly kind: string;
  /** Names the field, and what is wrong with it. */
  readonly rule: string;
}

/** How one request went. */
export interface Exchange {
  readonly response: McpResponse;
  /** From sending to the response, without any wait for the session. */
  readonly durationMs: number;
  /** The questions that came meanwhile, whether or not an answer was left for them. */
  readonly questions: readonly Question[];
  /** Each notification as `{method, params}`. Absent unless the request gathered them. */
  readonly notifications?: readonly JsonObject[];
  /** When the request was sent, by `performance.now`. */
  readonly startedAt: number;
  /** The JSON-RPC id of the first request that it took. Absent where it sent none. */
  readonly requestId?: number | string;
  /** How many of the session's requests had ended by then. Absent where the request was never sent. */
  readonly endedBefore?: number;
  /** It was cancelled as asked. Unless that left the server silent, the response is an empty result. */
  readonly isCancelled?: boolean;
  /** The ways in which the result breaks the protocol, if the request wanted them. */
  readonly breaches?: readonly Breach[];
}

export interface ServerInfo {
  readonly era: "legacy" | typeof MODERN;
  readonly protocolVersion: string;
  readonly name?: string;
  readonly version?: string;
  readonly instructions?: string;
  readonly capabilities: JsonObject;
}

/** A live server. SDK types and errors stop here, and nothing above knows which SDK ran. */
export interface Session {
  readonly info: ServerInfo;
  /** Why the session can serve no more calls: its process ended, its session expired or it is out of reach. */
  readonly lost: Problem | undefined;
  /**
   * Gives `lost`, once, where no request has failed on it: the server went away between calls. A server that
   * `isToStop` first gets a moment after its last answer, since a crash then would pass for the exit that we ask for.
   */
  takeUnreportedLoss(isToStop: boolean): Promise<Problem | undefined>;
  /** Whether a call has run out of time or been cancelled, so that the server may still be at work on it. */
  readonly mayBeAtWork: boolean;
  /** Every page of the server's tools, as last listed; empty where it offers none. */
  readonly tools: ReadonlyMap<string, Tool>;
  /** Whether the server has said that its tools changed since they were last listed. */
  readonly toolsChanged: boolean;
  /** Lists the tools again. Resolves to the problem if that fails. */
  refreshTools(options: RequestOptions): Promise<Problem | undefined>;
  /** Sends the request once. The pages of a list come back as one result. Never rejects. */
  request(request: McpRequest, options: RequestOptions): Promise<Exchange>;
  /**
   * What the server wrote to stderr during a request that failed, under a line that says where it may be another's.
   * Ask as soon as the request ends. Unless told not to, it `waits` a moment for lines that follow the response.
   */
  stderrOf(exchange: Exchange, options?: { readonly waits: boolean }): Promise<string | undefined>;
  /** Ends the subscriptions that only this subscriber holds. Never rejects. */
  unsubscribe(subscriber: object | undefined, options: RequestOptions): Promise<void>;
  /** Ends the session, and every process that was started for it. Never rejects. */
  close(): Promise<void>;
}

const MOST_KINDS = 100;

/** `kind` is needed where the message names an example, such as the first request that showed the flaw. */
export type Warn = (problem: Problem, kind?: string) => void;

/** Passes on only the first warning of each kind, since a server may earn it on every row. */
export function oncePerKind({ notify, onBreach, warned = new Set() }: ConnectOptions): Warn {
  return (problem, kind = problem.message) => {
    if (warned.size >= MOST_KINDS || warned.has(kind)) return;
    warned.add(kind);
    if (onBreach) onBreach(problem, kind);
    else notify("warning", problem);
  };
}
