import type { ConnectOptions, McpResponse, Session } from "../mcp/session.ts";
import type { Notify, RunEvent } from "../model/event.ts";
import type { FatalError } from "../model/fatal.ts";
import type { JsonObject } from "../model/json.ts";
import type { StepResult } from "../model/result.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Verdict } from "../model/verdict.ts";
import type { Rondo } from "../rondo/prepare.ts";
import type { Baselines } from "../snapshot/baselines.ts";
import type { Inputs } from "../system/inputs.ts";

/** What every command has. The engine never prints: all that it has to say goes through here. */
export interface Surroundings {
  readonly secrets: Secrets;
  /** Aborted, with a FatalError as its reason, when the run has to end early. */
  readonly signal: AbortSignal;
  readonly notify: Notify;
  readonly inputs: Inputs;
}

/** A command that has cases, a verdict and reports. */
export interface Run extends Surroundings {
  readonly verdict: Verdict;
  /** A case is counted toward the verdict. `end` is not the engine's to send. */
  emit(event: Exclude<RunEvent, { type: "end" }>): void;
  /** Resolves once the reports' readers have caught up. */
  backlog(): Promise<unknown> | undefined;
  abort(stop: FatalError): void;
}

/** What a call shows about its tool. */
export interface ToolCall {
  readonly server: string;
  readonly tool: string;
  readonly args: JsonObject;
  /** By itself: an ignored or rescued failure has not passed. */
  readonly passed: boolean;
  readonly succeeded: boolean;
  /** Its content, or its error's message or code, was checked. */
  readonly checked: boolean;
}

export interface PlayedStep extends StepResult {
  /** Absent where no call was made. */
  readonly outcome?: McpResponse["kind"];
  readonly toolCall?: ToolCall;
}

/** Gives the session of one of a rondo's servers, starting it if need be. */
export type Reach = (server: string) => Session | Promise<Session>;

/** The servers that some rows share. */
export interface Observed {
  readonly rondo: Rondo;
  /** Tells apart the settings that rows give to the servers. */
  readonly setting: string;
  readonly reach: Reach;
  hasStarted(server: string): boolean;
}

export interface Observer {
  played(stage: Observed, steps: readonly PlayedStep[]): void;
  /** The last chance to call these servers: `after` comes next, and then they are stopped. */
  closing(stage: Observed): Promise<void>;
}

export interface Runtime {
  readonly run: Surroundings;
  readonly timeoutMs: number;
  readonly safe: boolean;
  readonly keepWorkspace: boolean;
  readonly trace?: ConnectOptions["trace"];
  readonly baselines?: Baselines;
  readonly observer?: Observer;
}
