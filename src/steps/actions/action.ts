import type { WarnOnce } from "../../base/event.ts";
import type { Json, JsonObject } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import type { Scope } from "../../language/template/scope.ts";
import type { Fields, Reader, ValuesOf } from "../../language/yaml/readers.ts";
import type { McpRequest, ServerSettings, Tool } from "../../mcp/session.ts";
import type { CallOutput, LocalDetails } from "../checks/call-output.ts";
import type { Check } from "../checks/check.ts";
import type { DescribeBinary } from "./content.ts";

interface ActionBase<V, O extends Fields> {
  /** Reads what stands behind the action's own key. */
  readonly value: Reader<V>;
  /** The other keys of a step that belong to this action. Actions that share a key must share its reader. */
  readonly options?: O;
  /** The modifiers that actions of its kind usually take, but that would have no effect on it. */
  readonly without?: readonly string[];
  /** Options of which a step may have only one. */
  readonly excludes?: readonly string[];
  /** What may stand under its `expect`, if not all the usual checks. */
  readonly checks?: Readonly<Record<string, Check>>;
  /** The keys that it sets, in order, each with the piece of its value that the key comes from. */
  captures?(value: V): Iterable<readonly [key: string, source: unknown]>;
  /** Whether it is a check by itself. */
  readonly isCheck?: boolean;
  /** Follows the key in the name of a step that has none. A value that is a template is the name by itself. */
  label?(value: V): string;
}

export interface RequestContext {
  readonly scope: Scope;
  /** Whether the row asks for an error, and so may break the schema on purpose. */
  readonly expectsError: boolean;
  /** Whether it asks for an HTTP error. A server may hide from its list what the caller cannot use. */
  readonly expectsHttpError?: boolean;
  /** The server's tools. Absent in a preview that starts no server. */
  readonly tools?: ReadonlyMap<string, Tool>;
  readonly safe?: boolean;
  readonly warn?: WarnOnce;
  /** Learns the credentials that a step writes out. */
  readonly secrets?: Secrets;
}

export interface ActionRequest extends McpRequest {
  /** What reports say was called. */
  readonly target: string;
  /** What reports show as sent, if not `params` as JSON. It is asked for only by a failure or a dry run. */
  sent?(): string | undefined;
  /** Why it should not be sent. A row that expects an error sends it all the same. */
  readonly objections?: readonly Problem[];
  /** The listed tool that it calls. */
  readonly tool?: Tool;
}

/** An action that sends one request to a server. Retries, `grab`, checks and snapshots come with it. */
export interface CallAction<V = unknown, O extends Fields = Fields> extends ActionBase<V, O> {
  readonly kind: "call";
  /** Fills the templates for one row. Throws a ProblemError where that fails. */
  request(value: V, options: ValuesOf<O>, context: RequestContext): ActionRequest;
  /** The text of a result, or of each of its blocks. */
  text(result: JsonObject, describe: DescribeBinary): string | readonly string[];
  /** Whether the text is the output also where the result has `structuredContent`. */
  readonly keepsWhole?: boolean;
  /** What a snapshot keeps of a result, if its text would hold more, such as fields that only one era has. */
  stablePart?(result: JsonObject): JsonObject;
}

/** The rondo's servers, for an action that deals with them from outside. */
export interface LocalServers {
  settings(): readonly ServerSettings[];
  /** Those that `<<port>>` has chosen. */
  ports(): readonly number[];
  /** Starts the step's server afresh. With a `code`, it has exited instead. */
  restart(timeoutMs: number): Promise<{ readonly stderr: string; readonly code?: number }>;
}

interface LocalContext {
  readonly signal?: AbortSignal;
  readonly timeoutMs: number;
  readonly servers: LocalServers;
  /** Set for the step that stands for a `together`. */
  readonly playMembers?: () => Promise<unknown>;
  capture(key: string, text: string, data?: Json): void;
}

export interface LocalOutput extends Partial<Pick<CallOutput, "response" | "stderr">>, LocalDetails {
  readonly text: string;
  readonly code?: number;
}

/** A local action's output, if it has one, or the fault that kept it from giving any. */
export type LocalResult =
  | LocalOutput
  | { readonly fault: Problem }
  // biome-ignore lint/suspicious/noConfusingVoidType: An action without an output returns nothing.
  | void;

/** A local action with one row's values filled in. */
export interface LocalTask {
  /** What a dry run says that it would do. */
  readonly description: string;
  /** What a failure shows as sent. */
  readonly sent?: string;
  /** Throws a ProblemError to fail the step. */
  perform(context: LocalContext): LocalResult | Promise<LocalResult>;
}

/** An action that sends no MCP request. */
interface LocalAction<V = unknown, O extends Fields = Fields> extends ActionBase<V, O> {
  readonly kind: "local";
  /** With an output come checks, captures, retries and snapshots. */
  readonly hasOutput?: boolean;
  /** It starts the step's own server itself, or needs all of them running. */
  readonly servers?: "own" | "all";
  /** Fills the templates for one row. Throws a ProblemError where that fails. */
  resolve(value: V, options: ValuesOf<O>, context: RequestContext): LocalTask;
}

export type Action = CallAction | LocalAction;

export function hasOutput(action: Action): boolean {
  return action.kind === "call" || action.hasOutput === true;
}

export function callAction<V, O extends Fields>(action: Omit<CallAction<V, O>, "kind">): CallAction<V, O> {
  return { kind: "call", ...action };
}

export function localAction<V, O extends Fields>(action: Omit<LocalAction<V, O>, "kind">): LocalAction<V, O> {
  return { kind: "local", ...action };
}
