import type { RequestListener } from "node:http";
import { addNew } from "../base/collections.ts";
import { Exit, FatalError, unavailable } from "../base/fatal.ts";
import { sortedJson } from "../base/json.ts";
import type { Problem } from "../base/problem.ts";
import { ProblemError } from "../base/problem.ts";
import type { Row } from "../base/row.ts";
import { credentialsInText, isCredentialName } from "../base/secrets/credentials.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import type { Scope } from "../language/template/scope.ts";
import type { ServerSettings } from "../mcp/session.ts";
import type { ApiRequest } from "../steps/checks/api-request.ts";
import { comparableAmong } from "./comparable.ts";
import type { ApiHost, ApiWatcher } from "./fake-api.ts";
import { FakeApi } from "./fake-api.ts";
import type { ApiProxy } from "./proxy.ts";
import type { ApiPlan } from "./routes.ts";
import type { PlayedRondo, RunPosition } from "./traffic.ts";
import { addProblem, Sequences, Traffic, withholdCredentials } from "./traffic.ts";
import { UNREADABLE } from "./wire.ts";

interface ApisSetup {
  readonly plans: ReadonlyMap<string, ApiPlan>;
  readonly scope: Scope;
  readonly start: RunPosition;
  readonly secrets: Secrets;
  readonly watcher?: ApiWatcher;
  /** The hosts that the servers may try to reach, and do without. */
  ignoredHosts(): readonly string[];
}

function isListed(url: URL, hosts: readonly string[]): boolean {
  return hosts.some(
    (host) =>
      host === url.host || host === url.hostname || (host.startsWith("*.") && url.hostname.endsWith(host.slice(1))),
  );
}

/** The APIs of one stack, each on a port of its own. A request belongs to the step that is under way as it comes. */
export class FakeApis {
  /** The different token requests that came while each rondo played, in the form in which they are compared. */
  readonly tokenRequests = new Map<PlayedRondo, Set<string>>();
  readonly #apis = new Map<string, FakeApi>();
  readonly #sequences = new WeakMap<object, Sequences>();
  /** The problems of requests that came while no step was under way. */
  readonly #strays: Problem[] = [];
  #proxy?: ApiProxy;
  /** Innermost last. A server may start during a step. */
  readonly #underWay: Traffic[] = [];
  /** Whether the step under way is a `together`, whose members have no traffic of their own. */
  isShared = false;
  #last: Traffic;

  constructor(private readonly setup: ApisSetup) {
    const { plans, scope, start, secrets, watcher } = setup;
    this.#last = new Traffic(start);
    const host: ApiHost = {
      secrets,
      watcher,
      traffic: () => ({ traffic: this.current ?? this.#last, isBetweenSteps: !this.current }),
      noteTokenRequest: (request, traffic) => this.#noteTokenRequest(request, traffic),
      fail: (traffic, problem) => this.#fail(traffic, problem),
    };
    for (const [name, plan] of plans) this.#apis.set(name, new FakeApi(name, plan, scope, host));
  }

  get current(): Traffic | undefined {
    return this.#underWay.at(-1);
  }

  /** Set where each row has its own stack. */
  get ownRow(): Row | undefined {
    return this.setup.start.row;
  }

  get ports(): number[] {
    return [...this.#apis.values()].map(({ port }) => port);
  }

  url(name: string): string {
    return (this.#apis.get(name) as FakeApi).url;
  }

  async listen(): Promise<void> {
    for (const api of this.#apis.values()) await api.listen();
  }

  /** Fills the settings in, which may name the workspace, and starts the proxy. */
  async prepare(): Promise<void> {
    const { scope, watcher, ignoredHosts } = this.setup;
    const origins = new Map<string, RequestListener>();
    const reached = new Set<string>();
    for (const api of this.#apis.values()) {
      api.prepare();
      const origin = api.plan.origin?.resolve(scope);
      if (origin === undefined) continue;
      if (origins.has(origin))
        throw new ProblemError({ message: `two APIs have the origin ${origin}`, place: api.plan.place });
      origins.set(origin, (incoming, outgoing) => {
        if (addNew(reached, origin)) watcher?.noteOrigin?.(origin);
        api.receive(incoming, outgoing, origin);
      });
    }
    if (origins.size === 0) return;
    this.#proxy = await (await import("./proxy.ts")).startProxy({
      origins,
      onOtherHost: (url) => {
        const hint = `give it an API with that origin, or list ${url.hostname} under the server's ignore_hosts`;
        if (!isListed(url, ignoredHosts()))
          this.#fail(this.current, {
            message: `the server tried to reach ${url.origin}, which is no API's origin`,
            hint,
          });
      },
      onUnreadable: () => this.#fail(this.current, UNREADABLE),
      onDistrust: (origin) => {
        // A client that has got through before has only lost interest in one connection.
        if (reached.has(origin)) return;
        this.current?.fail({
          message: `the server broke off the TLS handshake with the fake of ${origin}`,
          hint: "its client may not take its authorities from the environment; give it <<apis.NAME.url>> instead",
        });
      },
    });
  }

  /** A server's settings, with the way to the fixed addresses. It inherits only the credentials that are `named`. */
  reaching(settings: ServerSettings, named: ReadonlySet<string>): ServerSettings {
    if (!this.#proxy) return settings;
    const env = { ...settings.env, ...this.#proxy.variablesFor({ ...process.env, ...settings.env }) };
    const isCredential = (name: string): boolean =>
      isCredentialName("withheld", name) || credentialsInText(process.env[name] ?? "").length > 0;
    const withheld = Object.keys(process.env).filter((name) => isCredential(name) && !named.has(name));
    return { ...settings, env, withheld };
  }

  /** The traffic of a step that is about to begin. Steps with the same `owner` go on with each other's sequences. */
  trafficAt(position: RunPosition, owner: object): Traffic {
    return new Traffic(
      position,
      this.#sequences.getOrInsertComputed(owner, () => new Sequences()),
    );
  }

  /** The requests that come during `work` belong to this traffic. */
  async during<T>(traffic: Traffic, work: () => Promise<T>, isShared = false): Promise<T> {
    // Only a step of the rondo is sure to have its problems reported.
    if (traffic.position.step !== "") for (const problem of this.takeStrays()) traffic.fail(problem);
    this.#underWay.push(traffic);
    this.#last = traffic;
    this.isShared ||= isShared;
    try {
      return await work();
    } finally {
      this.#underWay.splice(this.#underWay.lastIndexOf(traffic), 1);
      if (isShared) this.isShared = false;
      traffic.unsent = [...this.#apis.values()].flatMap((api) => api.unsentWrites(traffic));
    }
  }

  /** A request that gets no answer during a start makes it a failed one, and `undo` takes back what did start. */
  async starting<T>(program: string, start: () => Promise<T>, undo?: (started: T) => Promise<unknown>): Promise<T> {
    const traffic = new Traffic({ ...this.setup.start, program });
    const problems = (): Problem[] =>
      traffic.problems.map((problem) => ({ ...problem, message: `during the start, ${problem.message}` }));
    try {
      const started = await this.during(traffic, start).catch((error) => {
        const isFailedStart = error instanceof FatalError && error.exitCode === Exit.unavailable;
        throw isFailedStart && traffic.problems.length > 0 ? unavailable(...problems(), ...error.problems) : error;
      });
      if (traffic.problems.length === 0) return started;
      await undo?.(started);
      throw unavailable(...problems());
    } finally {
      withholdCredentials(traffic.exchanges, this.setup.secrets);
    }
  }

  takeStrays(): Problem[] {
    return this.#strays.splice(0);
  }

  async close(): Promise<void> {
    await this.#proxy?.close();
    for (const api of this.#apis.values()) api.close();
  }

  #noteTokenRequest(request: ApiRequest, { isGenerated, position }: Traffic): void {
    if (isGenerated) return;
    const text = sortedJson(comparableAmong(request, this.setup.plans));
    this.tokenRequests.getOrInsertComputed(position.rondo, () => new Set()).add(text);
  }

  /** No row's known bug speaks for a request that came outside it. */
  #fail(traffic: Traffic | undefined, problem: Problem): void {
    const { step, row } = this.#last.position;
    const last = step ? `the step "${step}"${row ? ` of row ${row.number}` : ""}` : "the start";
    if (traffic && traffic === this.current) traffic.fail(problem);
    else if (this.#last.isGenerated) this.#last.fail(problem);
    else
      addProblem(this.#strays, {
        ...problem,
        message: `${problem.message}, after ${last} had ended`,
        inexcusable: true,
      });
  }
}
