import type { ServerSettings } from "../../mcp/session.ts";
import { lazy } from "../../model/lazy.ts";
import { isFailure, type StepResult } from "../../model/result.ts";
import type { Row } from "../../model/row.ts";
import { builtinsOf } from "../../rondo/builtins.ts";
import { defaultsOf } from "../../rondo/modifiers.ts";
import type { ServerPlan, Step } from "../../rondo/plan.ts";
import { type Rondo, scopeOf } from "../../rondo/prepare.ts";
import { settingLabel } from "../../rondo/rows.ts";
import { fillServer } from "../../rondo/servers.ts";
import { freePort } from "../../system/port.ts";
import { Keys } from "../../template/keys.ts";
import type { Builtins, Scope } from "../../template/scope.ts";
import { Workspace } from "../../workspace/workspace.ts";
import type { ObservedEnvironment, PlayContext } from "../services.ts";
import type { StepContext } from "../step/context.ts";
import { playSteps } from "../step/play-steps.ts";
import { RowSessions, type SessionSource } from "../step/row-sessions.ts";
import { beforeStepsOf, failedBefore, playableAfterSteps, startStep } from "./hooks.ts";
import { FailedStart, onlyForItsRows, Server } from "./server.ts";

export interface EnvironmentOptions {
  /** The row whose values fill the servers' settings and the workspace. */
  readonly row?: Row;
  readonly setting?: string;
  /** Lends its workspace, and the servers that use no row values. */
  readonly shared?: Environment;
}

/** A workspace and the servers that run in it, with `before` and `after` played around the rows that share them. */
export class Environment implements ObservedEnvironment {
  readonly setting: string;
  readonly #row?: Row;
  readonly #shared?: Environment;
  readonly #servers = new Map<string, Server>();
  readonly #ownServers: Server[] = [];
  readonly #builtins: Builtins;
  /** Holds what `before` captured. Rows look through to it, and so see the captures of a restart too. */
  readonly #hookScope: Scope;
  #ownWorkspace?: Workspace;
  #state: "new" | "seeded" | "open" = "new";
  #opened?: Promise<void>;

  constructor(
    readonly rondo: Rondo,
    private readonly context: PlayContext,
    { row, setting = "", shared }: EnvironmentOptions = {},
  ) {
    this.setting = setting;
    this.#row = row;
    this.#shared = shared;
    const [withPort] = rondo.usage.serversUsingPort;
    this.#builtins = this.#builtinsWith(() =>
      withPort === undefined ? undefined : this.#server(withPort).setup.port(),
    );
    this.#hookScope = scopeOf(rondo, undefined, this.#builtins);
    for (const [name, plan] of rondo.servers) {
      const isBorrowed = shared && !rondo.usage.serversUsingRows.has(name);
      this.#servers.set(name, isBorrowed ? shared.#server(name) : this.#newServer(name, plan));
    }
  }

  get workspace(): Workspace | undefined {
    return this.#shared ? this.#shared.workspace : this.#ownWorkspace;
  }

  /** A server that has crashed is started again, and its part of `before` is played on it. */
  readonly session: SessionSource = (name, refusals) => this.#server(name).working(this.#prepareAgain, refusals);

  hasStarted(name: string): boolean {
    return this.#server(name).hasStarted;
  }

  settingsOf(name: string): ServerSettings {
    return this.#server(name).setup.settings();
  }

  /** Seeds the workspace and plays `before`, once. Undefined where a row may start at once. */
  open(): Promise<unknown> | undefined {
    if (this.#state !== "open") {
      this.#opened ??= this.#open();
      return this.#opened;
    }
    if (this.rondo.plan.before.length === 0) return undefined;
    // A row may read what `before` captured ahead of its first call, so a restart cannot wait until then.
    const lost = [...this.#servers].filter(([, server]) => server.isLost);
    return lost.length > 0 ? Promise.all(lost.map(([name]) => this.session(name))) : undefined;
  }

  /** Where a row's steps start from. The environment must be open. */
  contextFor(row: Row | undefined): StepContext {
    const scope = this.#hookScope.handedTo(new Keys(this.rondo.layers, this.#builtins, row));
    return this.#stepContext(scope, this.session, row);
  }

  /** Tells the run's observer of steps that were played on these servers. */
  notePlayed(results: readonly StepResult[]): void {
    this.context.observer?.played(this, results);
  }

  /** Plays `after`, even behind a `before` that failed half way, and stops what it owns. Gives the steps of `after`. */
  async close(): Promise<readonly StepResult[]> {
    const { signal, observer } = this.context;
    const allRan = ![...this.#servers.values()].some((server) => server.neverRan);
    const observing = this.#state === "open" && allRan && !signal.aborted ? observer?.closing(this) : undefined;
    try {
      await Promise.allSettled([observing]);
      const after = this.#state === "new" ? [] : await this.#playAfter();
      await observing;
      return after;
    } finally {
      await Promise.all(this.#ownServers.map((server) => server.close()));
      this.#ownWorkspace?.remove();
    }
  }

  #server(name: string): Server {
    return this.#servers.get(name) as Server;
  }

  readonly #ports = (): number[] =>
    [...this.rondo.usage.serversUsingPort].map((name) => this.#server(name).setup.port());

  #builtinsWith(port: () => number | undefined): Builtins {
    return builtinsOf(this.rondo.plan, { workspace: () => this.workspace?.path, port });
  }

  #newServer(name: string, plan: ServerPlan): Server {
    const { usage } = this.rondo;
    const port = lazy(freePort);
    const settings = (): ServerSettings => {
      const scope = scopeOf(this.rondo, this.#row, this.#builtinsWith(port));
      return fillServer(plan, { scope, secrets: this.context.secrets });
    };
    const usesRows = usage.serversUsingRows.has(name) || usage.workspaceUsesRows;
    const server = new Server({ name, port, settings, usesRows, rondo: this.rondo }, this.context);
    this.#ownServers.push(server);
    return server;
  }

  #stepContext(scope: Scope, source: SessionSource, row?: Row): StepContext {
    const { timeoutMs, safe, secrets, baselines, signal } = this.context;
    const { rondo } = this;
    const sessions = new RowSessions(source);
    const workspace = this.workspace?.path;
    return {
      rondo,
      row,
      sessions,
      defaults: defaultsOf(rondo.plan.defaults, scope, rondo.table !== undefined && !row),
      workspace,
      ports: this.#ports,
      timeoutMs,
      safe,
      secrets,
      baselines,
      scope,
      path: [],
      stopsAtFailure: false,
      signal,
    };
  }

  async #open(): Promise<void> {
    const { serversUsingRows, workspaceUsesRows } = this.rondo.usage;
    await (this.#shared ? this.#shared.#seed() : this.#seed());
    this.#state = "seeded";
    await this.#playBefore(this.rondo.plan.before).catch((error) => {
      throw serversUsingRows.size > 0 || workspaceUsesRows ? onlyForItsRows(error) : error;
    });
    this.#state = "open";
  }

  readonly #seed = lazy(async (): Promise<void> => {
    const { plan, isolated } = this.rondo;
    const { timeoutMs, keepWorkspace, signal, notify } = this.context;
    if (!plan.workspace) return;
    const workspace = new Workspace();
    this.#ownWorkspace = workspace;
    if (keepWorkspace) {
      workspace.keep();
      const whose = this.#row && isolated ? `of row ${this.#row.number} ` : "";
      notify("note", { message: `the workspace ${whose}is kept at ${workspace.path}` });
    }
    const scope = scopeOf(this.rondo, this.#row, this.#builtins);
    await workspace.seed(plan.workspace, { scope, timeoutMs, signal });
  });

  readonly #prepareAgain = (restarted: string): Promise<void> => this.#playBefore(beforeStepsOf(restarted, this.rondo));

  async #playBefore(steps: readonly Step[]): Promise<void> {
    const context = this.#stepContext(this.#hookScope, (name, refusals) => this.#server(name).current(refusals));
    const results = await this.#playHook("before", steps, { ...context, stopsAtFailure: true });
    if (results.some(isFailure)) throw failedBefore(results);
  }

  async #playAfter(): Promise<readonly StepResult[]> {
    const steps = playableAfterSteps(this.rondo, (name) => this.#server(name).neverRan);
    const context = this.#stepContext(this.#hookScope, this.session);
    return this.#playHook("after", steps, { ...context, signal: undefined }).catch((error) => {
      if (error instanceof FailedStart) return [startStep(error)];
      throw error;
    });
  }

  async #playHook(
    hook: "before" | "after",
    steps: readonly Step[],
    context: StepContext,
  ): Promise<readonly StepResult[]> {
    const path = [hook, ...settingLabel(this.rondo, this.#row)];
    const { results, interruptedBy } = await playSteps(steps, { ...context, path });
    if (interruptedBy) throw interruptedBy;
    this.notePlayed(results);
    return results;
  }
}
