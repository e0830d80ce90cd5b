import type { FakeApis } from "../../apis/fake-apis.ts";
import { Exit, FatalError, unavailable } from "../../base/fatal.ts";
import { lazy } from "../../base/lazy.ts";
import type { Problem } from "../../base/problem.ts";
import type { Row } from "../../base/row.ts";
import { freePort } from "../../base/system/port.ts";
import type { Scope } from "../../language/template/scope.ts";
import { filledWords } from "../../language/template/value.ts";
import type { ServerSettings } from "../../mcp/session.ts";
import { builtinsOf, type LiveBuiltins, variableIn } from "../../rondo/builtins.ts";
import { fillServer } from "../../rondo/fill-server.ts";
import type { ServerPlan } from "../../rondo/plan.ts";
import { type Rondo, scopeOf } from "../../rondo/rondo.ts";
import type { StackContext } from "../context.ts";
import { StackLogs } from "./programs.ts";
import type { Starting } from "./server.ts";
import { onlyForItsRows, Server } from "./server.ts";
import { Service } from "./service.ts";
import { Workspace } from "./workspace.ts";

interface StackOptions {
  /** The row whose values fill the workspace, and the settings of services and servers. */
  readonly row?: Row;
  /** Lends its workspace, its services, and the servers that use no row values. */
  readonly shared?: Stack;
}

/** A workspace, and the services and servers that run in it. It plays no step, so it may outlive its rondo. */
export class Stack implements LiveBuiltins {
  readonly logs: StackLogs;
  readonly #row?: Row;
  readonly #shared?: Stack;
  readonly #services = new Map<string, Service>();
  readonly #servers = new Map<string, Server>();
  #workspace?: Workspace;
  /** Set once it has started, where the rondo has any. Such a stack is never shared. */
  apis?: FakeApis;
  #startMs = 0;
  #hasStarted = false;

  constructor(
    private readonly rondo: Rondo,
    private readonly context: StackContext,
    { row, shared }: StackOptions = {},
  ) {
    this.#row = row;
    this.#shared = shared;
    this.logs = new StackLogs(shared?.logs);
    for (const [name, plan] of shared ? [] : rondo.plan.services)
      this.#services.set(name, new Service(name, plan, context, this.logs));
    for (const [name, plan] of rondo.servers)
      if (!shared || rondo.usage.serversUsingRows.has(name)) this.#servers.set(name, this.#newServer(name, plan));
  }

  /** Whether it is fit to be used by another rondo. */
  get isSound(): boolean {
    return this.#hasStarted && this.#servers.values().every((server) => !server.isLost && !server.neverRan);
  }

  /** The time that it took to start all that it owns. */
  get startMs(): number {
    return this.#servers.values().reduce((sum, server) => sum + server.startMs, this.#startMs);
  }

  server(name: string): Server {
    return (this.#servers.get(name) ?? this.#shared?.server(name)) as Server;
  }

  get ownWorkspace(): Workspace | undefined {
    return this.#workspace;
  }

  workspace(): string | undefined {
    return this.#shared ? this.#shared.workspace() : this.#workspace?.path;
  }

  port(): number | undefined {
    const [first] = this.rondo.usage.serversUsingPort;
    return first === undefined ? undefined : this.server(first).setup.port();
  }

  servicePort(name: string): number {
    return this.#shared ? this.#shared.servicePort(name) : (this.#services.get(name) as Service).port();
  }

  apiUrl(name: string): string {
    return (this.apis as FakeApis).url(name);
  }

  serverPorts(): number[] {
    return [...this.rondo.usage.serversUsingPort].map((name) => this.server(name).setup.port());
  }

  /** All that were chosen for this run, and so must not show in a snapshot. */
  readonly ports = (): number[] => [
    ...this.serverPorts(),
    ...[...this.rondo.plan.services.keys()].map((name) => this.servicePort(name)),
    ...(this.apis?.ports ?? []),
  ];

  /** The keys that fill its settings. */
  scope(port: () => number | undefined = () => this.port()): Scope {
    const live = {
      workspace: () => this.workspace(),
      servicePort: (name: string) => this.servicePort(name),
      apiUrl: (name: string) => this.apiUrl(name),
      port,
    };
    return scopeOf(this.rondo, this.#row, builtinsOf(this.rondo.plan, live));
  }

  /** Opens the fake APIs, seeds the workspace and starts the services, once. A server starts when it is first called. */
  readonly start = lazy(async (): Promise<void> => {
    const startedAt = performance.now();
    await (this.#shared ? this.#shared.start() : this.seed());
    await this.apis?.prepare();
    const { servicesUseRows, workspaceUsesRows } = this.rondo.usage;
    for (const [name, service] of this.#services) {
      await this.#starting(`service ${name}`, () => service.start(this.scope())).catch((error) => {
        throw (servicesUseRows || workspaceUsesRows) && !this.context.signal.aborted ? onlyForItsRows(error) : error;
      });
    }
    this.#hasStarted = true;
    if (!this.#shared) this.#startMs = performance.now() - startedAt;
  });

  async seed(): Promise<Workspace | undefined> {
    const { plan, isolated, usage } = this.rondo;
    const { timeoutMs, keepWorkspace, signal, notify } = this.context;
    if (plan.apis.size > 0) await this.#openApis();
    if (!plan.workspace) return undefined;
    const workspace = new Workspace();
    this.#workspace = workspace;
    if (keepWorkspace) {
      workspace.keep();
      const whose = this.#row && isolated ? `of row ${this.#row.number} ` : "";
      notify("note", { message: `the workspace ${whose}is kept at ${workspace.path}` });
    }
    const seed = { ...plan.workspace, files: plan.workspace.files.filter((file) => !usage.rowFiles.includes(file)) };
    await this.#starting("workspace", () => workspace.seed(seed, { scope: this.scope(), timeoutMs, signal }));
    return workspace;
  }

  /** The deaths of its servers, also of those that it shares, and their unanswered requests, of which no step has told. */
  async takeDeaths(isToStop: boolean): Promise<Problem[]> {
    const deaths = await Promise.all(this.rondo.servers.keys().map((name) => this.server(name).takeDeaths(isToStop)));
    return [...deaths.flat(), ...(this.apis?.takeStrays() ?? [])];
  }

  /** Hands its servers to another rondo, which hears of their warnings from now on. */
  async passTo(context: StackContext): Promise<void> {
    await Promise.all(this.#servers.values().map((server) => server.passTo(context)));
  }

  /** Stops what it owns, in the reverse order of the start. A teardown that fails ends the run. */
  async close(): Promise<void> {
    const services = [...this.#services.values()].reverse();
    for (const service of services) await service.release();
    await Promise.all(this.#servers.values().map((server) => server.close()));
    for (const service of services) await service.stop();
    this.logs.close();
    const problems = (await this.#workspace?.close(this.context.timeoutMs)) ?? [];
    await this.apis?.close();
    if (problems.length > 0) this.context.abort(unavailable(...problems));
    // A server may send its last requests as it stops, when no case is left to fail.
    const strays = this.apis?.takeStrays() ?? [];
    if (strays.length > 0) this.context.abort(new FatalError(Exit.failed, strays));
  }

  /** They listen before anything else starts, since even the workspace's files may name them. */
  async #openApis(): Promise<void> {
    const { rondo, context } = this;
    const scope = this.scope();
    const hosts = [...rondo.servers.values()].flatMap(({ ignore_hosts = [] }) => ignore_hosts);
    this.apis = new (await import("../../apis/fake-apis.ts")).FakeApis({
      plans: rondo.plan.apis,
      scope,
      start: { rondo, phase: "start", row: rondo.isolated ? this.#row : undefined, step: "" },
      secrets: context.secrets,
      watcher: rondo.copy ? undefined : context.apiWatcher,
      ignoredHosts: () =>
        filledWords(hosts, scope).map((host) =>
          host
            .trim()
            .toLowerCase()
            .replace(/^https?:\/\/|\/$/g, ""),
        ),
    });
    await this.apis.listen();
  }

  readonly #starting: Starting = (program, start, undo) =>
    this.apis ? this.apis.starting(program, start, undo) : start();

  #newServer(name: string, plan: ServerPlan): Server {
    const { rondo, context } = this;
    const port = lazy(freePort);
    const settings = (): ServerSettings => {
      const own = fillServer(plan, { scope: this.scope(port), secrets: context.secrets });
      const listed = rondo.plan.secrets.flatMap(({ name }) => variableIn(name) ?? []);
      return this.apis?.reaching(own, new Set([...rondo.usage.variables, ...listed])) ?? own;
    };
    const usesRows = rondo.usage.serversUsingRows.has(name) || rondo.usage.workspaceUsesRows;
    return new Server({ name, port, settings, usesRows, rondo, logs: this.logs, starting: this.#starting }, context);
  }
}
