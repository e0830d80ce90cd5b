import type { ConnectOptions, ServerSettings, Session } from "../mcp/session.ts";
import type { Notify, RawEvent } from "../model/event.ts";
import type { LogCopy } from "../model/evidence.ts";
import type { FatalError } from "../model/fatal.ts";
import type { StepResult } from "../model/result.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Rondo } from "../rondo/prepare.ts";
import type { Baselines } from "../snapshot/baselines.ts";
import type { Inputs } from "../system/files/inputs.ts";
import type { Scope } from "../template/scope.ts";
import type { StopPolicies } from "./stop-policies.ts";

/** What every command is given. Nothing below the command line prints: all that it has to say goes through here. */
export interface RunServices {
  readonly secrets: Secrets;
  readonly inputs: Inputs;
  /** Aborted, with a FatalError as its reason, when the run has to end early. */
  readonly signal: AbortSignal;
  /** Ends the run early. */
  readonly abort: (reason: FatalError) => void;
  readonly notify: Notify;
  /** Set where somebody wants to see every JSON-RPC message. */
  readonly trace?: ConnectOptions["trace"];
}

/** The services of a command that has cases, and so a verdict. */
export interface Run extends RunServices {
  emit(event: RawEvent): void;
  /** Resolves once the reports' readers have caught up. Undefined while they keep up. */
  backlog(): Promise<unknown> | undefined;
  hasFailed(): boolean;
  /** Whether something was checked, and nothing has failed so far. */
  isPassing(): boolean;
  /** For a suite that plays ahead of its turn in the reports. */
  lane(): Lane;
}

/** A run whose events count toward the verdict at once, but reach the reports only from `release` on. */
export interface Lane extends Run {
  release(): Promise<void>;
}

/** An environment's servers, as those who follow a run see them. */
export interface ObservedEnvironment {
  readonly rondo: Rondo;
  /** Tells apart the settings that rows give to the servers. */
  readonly setting: string;
  session(server: string): Session | Promise<Session>;
  hasStarted(server: string): boolean;
}

export interface EnvironmentObserver {
  played(environment: ObservedEnvironment, steps: readonly StepResult[]): void;
  /** The last chance to call these servers: `after` comes next, and then they are stopped. */
  closing(environment: ObservedEnvironment): Promise<void>;
}

/** What a run keeps of its calls, besides their verdicts. */
export interface EvidenceOptions {
  /** Whether rows play at the same time. */
  readonly hasJobs: boolean;
  /** Whether every step keeps what it sent and its output. */
  readonly verbose: boolean;
  /** Set where whole calls and logs are kept. `name` is that of the server or service in the rondo. */
  readonly artifacts?: { openLog(kind: "server" | "service", name: string): LogCopy };
}

/** All that it takes to start a rondo's servers and to play steps on them. */
export interface PlayContext extends RunServices {
  /** For a call, a server's start or a setup command. */
  readonly timeoutMs: number;
  readonly safe: boolean;
  readonly keepWorkspace: boolean;
  /** Crashes are looked for, so a restart needs no note. */
  readonly expectsRestarts?: boolean;
  connect(settings: ServerSettings, options: ConnectOptions): Promise<Session>;
  readonly stops: StopPolicies;
  readonly baselines?: Baselines;
  readonly observer?: EnvironmentObserver;
  /** Set where the rondo's calls carry `traceparent`. */
  readonly traceId?: string;
  readonly onRowEnd?: (keys: Scope) => void;
  /** Absent where no report shows a failed call, as in a load test. */
  readonly evidence?: EvidenceOptions;
}
