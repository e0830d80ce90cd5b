import type { Transport as ModernTransport, TransportSendOptions } from "@modelcontextprotocol/client";
import type { Transport as LegacyTransport } from "@modelcontextprotocol/sdk/shared/transport.js";
import type { JSONRPCMessage } from "@modelcontextprotocol/sdk/types.js";
import type { Json, JsonObject } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { type Child, DEFAULT_STOP_TIMEOUT_MS, type StopPolicy } from "../../base/system/process/child.ts";
import { LISTEN } from "../protocol.ts";
import type { ConnectOptions, McpRequest, McpResponse } from "../session.ts";
import { Connection, type RequestId } from "./connection.ts";

const SENT = Promise.resolve();
const CLOSED: Problem = { message: "the session was closed" };
const NOT_A_MESSAGE: Problem = { message: "the server sent something that is not an MCP message" };

/** The notifications that an SDK acts on. The SDK is spared its slow check of the others, which may come by the thousand. */
const FOR_THE_SDK: ReadonlySet<unknown> = new Set([
  "notifications/cancelled",
  "notifications/subscriptions/acknowledged",
  "notifications/tools/list_changed",
]);

/** The reason with which Refrain aborts a request, which tells that from a timeout. */
export const INTERRUPTED = "the client has called the request off";

/** A JSON-RPC request, notification or response, as an SDK hands it over to be sent. */
export interface OutgoingMessage {
  readonly id?: RequestId;
  readonly method?: string;
  readonly params?: JsonObject;
}

export type HttpHeaders = Readonly<Record<string, string>>;

/** The part of a JSON-RPC response beside its id. */
export type ResponseBody =
  | { readonly result: JsonObject }
  | { readonly error: { readonly code: number; readonly message: string; readonly data?: unknown } };

/** What a transport must do differently for each SDK. */
export interface SdkAdapter {
  /** Puts a response in a form that the SDK accepts. The SDK would drop any other, and wait for its timeout. */
  bodyOf(response: McpResponse): ResponseBody;
  /** The HTTP headers that the SDK's era requires of every request. */
  headersFor?(request: OutgoingMessage): HttpHeaders;
  /** The fields to replace in a request on its way out, where the SDK has no option for them. */
  amend?(request: OutgoingMessage): OutgoingMessage;
}

/** The protocol forbids `notifications/cancelled` for `initialize`, and for a task, which ends by `tasks/cancel`. */
function mayBeCancelled({ method, params }: McpRequest): boolean {
  return method !== "initialize" && method !== "tasks/result" && params.task === undefined;
}

/**
 * The `Transport` of both SDKs, with a subclass for each way to reach a server. The SDKs' own transports round large
 * numbers, turn crashes and broken messages into timeouts, and leave a server's child processes running.
 */
export abstract class ServerTransport implements LegacyTransport, ModernTransport {
  onmessage?: (message: JSONRPCMessage) => void;
  onerror?: (error: Error) => void;
  onclose?: () => void;
  /** Whether each request has an HTTP response of its own. Protocol 2026-07-28 cancels a request by closing that. */
  readonly hasPerRequestStream: boolean = false;
  readonly connection: Connection;
  /** Set by a client before it connects its SDK. */
  adapter?: SdkAdapter;
  readonly #stopping: StopPolicy;
  #child?: Child;
  #started?: Promise<void>;

  /** `noise` is the warning for text from the server that is not a message. */
  constructor(options: ConnectOptions, noise: Problem = NOT_A_MESSAGE) {
    this.#stopping = options.stopping ?? { timeoutMs: DEFAULT_STOP_TIMEOUT_MS };
    this.connection = new Connection(options, noise, {
      onResponse: (id, response) => this.#deliverResponse(id, this.adapter?.bodyOf(response)),
      onServerMessage: (message) => {
        if (message.id !== undefined || FOR_THE_SDK.has(message.method)) this.onmessage?.(message as JSONRPCMessage);
      },
      hasStreams: () => this.hasPerRequestStream,
      stderr: () => this.#child?.log.text,
    });
  }

  /** The server's process, where we started it. */
  get child(): Child | undefined {
    return this.#child;
  }

  /** Resolves once messages can be sent, and else rejects with a FatalError. Only the first call does any work. */
  start(): Promise<void> {
    this.#started ??= this.open();
    return this.#started;
  }

  /** Never rejects. What goes wrong with a request comes back to `onmessage`, as a fault. */
  send(sdkMessage: object, options?: TransportSendOptions): Promise<void> {
    const message = sdkMessage as OutgoingMessage;
    const { id, method } = message;
    if (method === "notifications/cancelled") return this.#cancel(message);
    if (id === undefined || method === undefined) return this.#transmit(message);
    const { adapter } = this;
    const request = adapter?.amend ? { ...message, ...adapter.amend(message) } : message;
    this.connection.expect(id, request.method as string, request.params);
    if (!this.hasPerRequestStream) return this.#transmit(request);
    options?.requestSignal?.addEventListener("abort", () => this.#stopWaiting(id, false));
    return this.#transmit(request, { ...adapter?.headersFor?.(request), ...options?.headers });
  }

  /** Sends any text as a message that wants no response. Never rejects. */
  sendText(text: string): Promise<void> {
    this.connection.trace?.("sent", text);
    return this.write(text, {}) ?? SENT;
  }

  /** A promise while a token is being renewed, which is no part of the next call's time. It never rejects. */
  prepare(_signal: AbortSignal | undefined): Promise<unknown> | undefined {
    return undefined;
  }

  setProtocolVersion(version: string): void {
    this.connection.revision = version;
  }

  /**
   * Lets go of the SDK, but leaves the server running until `shutDown`. An SDK closes its transport when its handshake
   * fails, and the other era's SDK must then reach the same process.
   */
  async close(): Promise<void> {
    const { onclose } = this;
    this.onmessage = this.onerror = this.onclose = this.adapter = undefined;
    onclose?.();
  }

  /** Fails the requests in flight, disconnects, and ends the server's processes if we started it. Never rejects. */
  async shutDown({ neverRan = false } = {}): Promise<void> {
    this.connection.audit.end();
    this.connection.breakOff(CLOSED);
    await this.disconnect();
    // A server that failed to start is most likely stuck, and has nothing to clean up.
    await this.#child?.stop(neverRan ? undefined : this.#stopping);
  }

  /** What has arrived of a message that is not yet whole. Asked when a request is given up, or the server ends. */
  takeUnfinished(): string | undefined {
    return undefined;
  }

  protected async open(): Promise<void> {}

  /** A promise, where one is returned, resolves when the server has taken the message. It never rejects. */
  protected abstract write(text: string, message: OutgoingMessage, headers?: HttpHeaders): Promise<void> | undefined;

  /** Frees whatever is held open for a request whose response is no longer wanted. */
  protected release(_id: RequestId): void {}

  protected async disconnect(): Promise<void> {}

  /** Ties the connection to the server's process, so that its exit fails the requests in flight at once. */
  protected supervise(child: Child): void {
    this.#child = child;
    void child.ended.then(({ how }) => {
      const unfinished = this.takeUnfinished();
      const facts = unfinished ? ([["last output", unfinished]] as const) : undefined;
      this.connection.breakOff({ message: `the server ${how}`, facts });
    });
  }

  #deliverResponse(id: RequestId, body: ResponseBody | undefined): void {
    if (!body) return;
    this.onmessage?.(
      "result" in body ? { jsonrpc: "2.0", id, result: body.result } : { jsonrpc: "2.0", id, error: body.error },
    );
  }

  #transmit(message: OutgoingMessage, headers?: HttpHeaders): Promise<void> {
    const { connection } = this;
    if (connection.lost) {
      if (message.id !== undefined && message.method !== undefined) connection.fail(connection.lost, message.id);
      return SENT;
    }
    const text = JSON.stringify(message);
    connection.trace?.("sent", text);
    return this.write(text, message, headers) ?? SENT;
  }

  /** The SDK sends `notifications/cancelled` when a request times out or is aborted. */
  #cancel(notification: OutgoingMessage): Promise<void> {
    const { requestId, reason } = notification.params as { requestId: RequestId; reason?: Json };
    const request = this.connection.requestOf(requestId);
    const isCancellable = request !== undefined && mayBeCancelled(request);
    const sent = isCancellable ? this.#transmit(notification) : SENT;
    // A server may well respond to a task that has been cancelled, or as it ends a stream.
    this.#stopWaiting(requestId, isCancellable && request.method !== LISTEN && reason !== INTERRUPTED);
    return sent;
  }

  #stopWaiting(id: RequestId, warnIfLate: boolean): void {
    this.connection.abandon(id, warnIfLate);
    this.release(id);
  }
}
