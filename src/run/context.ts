import type { ApiWatcher } from "../apis/fake-api.ts";
import type { Notify, RawEvent } from "../base/event.ts";
import type { LogCopy } from "../base/evidence.ts";
import type { FatalError } from "../base/fatal.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import type { Inputs } from "../base/system/files/inputs.ts";
import type { ConnectOptions, ServerInfo, ServerSettings, Session } from "../mcp/session.ts";
import type { StopPolicies } from "./environment/programs.ts";

/** What every command is given. Nothing below the command line prints: all that it has to say goes through here. */
export interface CommandContext {
  readonly secrets: Secrets;
  readonly inputs: Inputs;
  /** Aborted, with a FatalError as its reason, when the run has to end early. */
  readonly signal: AbortSignal;
  /** Ends the run early. */
  readonly abort: (reason: FatalError) => void;
  readonly notify: Notify;
  /** Tells the reports, if there are any, of a server that is in use. */
  readonly onServer?: (info: ServerInfo, isReference?: boolean) => void;
  /** Set where somebody wants to see every JSON-RPC message. */
  readonly trace?: ConnectOptions["trace"];
}

/** The context of a command that has cases, and so a verdict. */
export interface Run extends CommandContext {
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

/** All that it takes to start and stop a rondo's servers and services. */
export interface StackContext extends CommandContext {
  /** For a call, a server's start or a setup command. */
  readonly timeoutMs: number;
  readonly safe: boolean;
  readonly keepWorkspace: boolean;
  /** Crashes are looked for, so a restart needs no note. */
  readonly expectsRestarts?: boolean;
  connect(settings: ServerSettings, options: ConnectOptions): Promise<Session>;
  readonly stops: StopPolicies;
  readonly apiWatcher?: ApiWatcher;
  /** Set where whole logs are kept. `name` is that of the server or service in the rondo. */
  readonly openLog?: (kind: "server" | "service", name: string) => LogCopy;
}
