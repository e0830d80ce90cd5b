import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { addNew } from "../base/collections.ts";
import { Exit, FatalError, unavailable } from "../base/fatal.ts";
import type { JsonObject } from "../base/json.ts";
import { lazy } from "../base/lazy.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { Problem } from "../base/problem.ts";
import { formatPlace, lineOf, messageOf, ProblemError } from "../base/problem.ts";
import type { Row } from "../base/row.ts";
import { isCredentialName } from "../base/secrets/credentials.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import type { Scope } from "../language/template/scope.ts";
import type { ServerSettings } from "../mcp/session.ts";
import type { ApiRequest } from "../steps/checks/api-request.ts";
import { mismatchOf, nearestBy, patternLine, requestLine, requestMatches } from "../steps/checks/api-request.ts";
import type { ApiProxy } from "./proxy.ts";
import type { Recording } from "./recording.ts";
import type { Api, ApiPlan, ApiResponse, Route } from "./routes.ts";
import { resolveRoutes } from "./routes.ts";
import type { ApiExchange, RunPosition } from "./traffic.ts";
import { addProblem, Sequences, Traffic, withholdCredentials } from "./traffic.ts";
import { noAnswer, readBody, requestOf, respond, withLinksTo } from "./wire.ts";

/** A request that no route has matched, on its way to the real API. */
export interface PassedRequest {
  readonly api: Api;
  readonly request: ApiRequest;
  /** The path with its query, and the body, as they were sent. */
  readonly target: string;
  readonly bytes: Buffer;
  readonly traffic: Traffic;
  readonly signal: AbortSignal;
}

/** What a run may want of its fake APIs. */
export interface ApiWatcher {
  noteOrigin(origin: string): void;
  /** Set while recording. It takes the place of an API's recording, and rejects with a ProblemError. */
  pass?(passed: PassedRequest): Promise<ApiResponse>;
}

interface ApisSetup {
  readonly plans: ReadonlyMap<string, ApiPlan>;
  readonly scope: Scope;
  readonly start: RunPosition;
  readonly secrets: Secrets;
  readonly watcher?: ApiWatcher;
  /** The hosts that the servers may try to reach, and do without. */
  ignoredHosts(): readonly string[];
}

interface LiveApi extends Api {
  readonly routes: () => readonly Route[];
  readonly server: Server;
  recording?: Recording;
}

function isListed(url: URL, hosts: readonly string[]): boolean {
  return hosts.some(
    (host) =>
      host === url.host || host === url.hostname || (host.startsWith("*.") && url.hostname.endsWith(host.slice(1))),
  );
}

/** The APIs of one stack, each on a port of its own. A request belongs to the step that is under way as it comes. */
export class FakeApis {
  readonly #apis = new Map<string, LiveApi>();
  readonly #sequences = new WeakMap<object, Sequences>();
  /** The problems of requests that came while no step was under way. */
  readonly #strays: Problem[] = [];
  #proxy?: ApiProxy;
  #current?: Traffic;
  #last: Traffic;

  constructor(private readonly setup: ApisSetup) {
    const { plans, scope, start } = setup;
    this.#last = new Traffic(start);
    for (const [name, plan] of plans) {
      const server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (incoming, outgoing) =>
        this.#receive(api, incoming, outgoing, this.url(name)),
      );
      const api: LiveApi = { name, plan, scope, server, routes: lazy(() => resolveRoutes(plan.routes, scope)) };
      this.#apis.set(name, api);
    }
  }

  /** Set where each row has its own stack. */
  get ownRow(): Row | undefined {
    return this.setup.start.row;
  }

  get ports(): number[] {
    return [...this.#apis.values()].map(({ server }) => (server.address() as AddressInfo).port);
  }

  url(name: string): string {
    return `http://127.0.0.1:${(this.#apis.get(name)?.server.address() as AddressInfo).port}`;
  }

  async listen(): Promise<void> {
    for (const { server } of this.#apis.values()) await once(server.listen(0, "127.0.0.1").unref(), "listening");
  }

  /** Fills the settings in, which may name the workspace, reads the recordings and starts the proxy. */
  async prepare(): Promise<void> {
    const { scope, secrets, watcher, ignoredHosts } = this.setup;
    const origins = new Map<string, (incoming: IncomingMessage, outgoing: ServerResponse) => void>();
    const reached = new Set<string>();
    for (const api of this.#apis.values()) {
      api.routes();
      if (api.plan.recording && !watcher?.pass)
        api.recording = await (await import("./recording.ts")).recordingOf(api, secrets);
      const origin = api.plan.origin?.resolve(scope);
      if (origin === undefined) continue;
      if (origins.has(origin))
        throw new ProblemError({ message: `two APIs have the origin ${origin}`, place: api.plan.place });
      origins.set(origin, (incoming, outgoing) => {
        if (addNew(reached, origin)) watcher?.noteOrigin(origin);
        this.#receive(api, incoming, outgoing);
      });
    }
    if (origins.size === 0) return;
    this.#proxy = await (await import("./proxy.ts")).startProxy({
      origins,
      onOtherHost: (url) => {
        const hint = `give it an API with that origin, or list ${url.hostname} under the server's ignore_hosts`;
        if (!isListed(url, ignoredHosts()))
          this.#fail(this.#current, {
            message: `the server tried to reach ${url.origin}, which is no API's origin`,
            hint,
          });
      },
      onDistrust: (origin) => {
        // A client that has got through before has only lost interest in one connection.
        if (reached.has(origin)) return;
        this.#current?.fail({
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
    const withheld = Object.keys(process.env).filter((name) => isCredentialName("withheld", name) && !named.has(name));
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
  async during<T>(traffic: Traffic, work: () => Promise<T>): Promise<T> {
    // Only a step of the rondo is sure to have its problems reported.
    if (traffic.position.step !== "") for (const problem of this.takeStrays()) traffic.fail(problem);
    [this.#current, this.#last] = [traffic, traffic];
    try {
      return await work();
    } finally {
      if (this.#current === traffic) this.#current = undefined;
    }
  }

  /** A request that gets no answer during a start makes it a failed one, and `undo` takes back what did start. */
  async starting<T>(start: () => Promise<T>, undo?: (started: T) => Promise<unknown>): Promise<T> {
    const traffic = new Traffic(this.setup.start);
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
    for (const { server } of this.#apis.values()) {
      server.closeAllConnections();
      server.close();
    }
  }

  #fail(traffic: Traffic | undefined, problem: Problem): void {
    if (traffic && traffic === this.#current) return traffic.fail(problem);
    const { step, row } = this.#last.position;
    const last = step ? `the step "${step}"${row ? ` of row ${row.number}` : ""}` : "the start";
    addProblem(this.#strays, { ...problem, message: `${problem.message}, after ${last} had ended` });
  }

  /** `ownUrl` is given for a request that came to the API's own port, and not through the proxy. */
  #receive(api: LiveApi, incoming: IncomingMessage, outgoing: ServerResponse, ownUrl?: string): void {
    const traffic = this.#current;
    const { method = "", url: target = "" } = incoming;
    readBody(incoming, async (bytes) => {
      const headers = { ...incoming.headers } as JsonObject;
      const reading = requestOf(api.name, method, target, headers, bytes ?? Buffer.alloc(0));
      const request = reading instanceof Promise ? await reading : reading;
      const exchange: ApiExchange = { request, isOpen: true };
      const settle = (isAborted: boolean): void => {
        [exchange.isOpen, request.aborted] = [false, isAborted];
        traffic?.onSettled?.();
      };
      traffic?.add(exchange);
      let response: ApiResponse;
      try {
        if (!bytes)
          throw new ProblemError({
            message: `${method} ${request.path} has a body past the limit of ${formatBytes(LIMITS.apiBodyBytes)}`,
          });
        const found = this.#routed(api, request, traffic);
        const unrouted = { api, request, target, bytes, traffic: traffic ?? this.#last };
        response = found ?? (await this.#recorded(api, unrouted, outgoing, settle, traffic === undefined, ownUrl));
        exchange.answer = response.fault ?? String(response.status);
      } catch (error) {
        if (request.aborted) return;
        const problem = error instanceof ProblemError ? error.problem : { message: messageOf(error) };
        withholdCredentials([exchange], this.setup.secrets);
        this.#fail(traffic, problem);
        exchange.answer = "no answer";
        response = noAnswer(bytes ? 404 : 413);
      }
      respond(outgoing, response, settle);
    });
  }

  #routed(api: LiveApi, request: ApiRequest, traffic: Traffic | undefined): ApiResponse | undefined {
    const fits = ({ pattern }: Route): boolean => requestMatches(pattern, request);
    const own = traffic?.routes.find(fits);
    if (own) return traffic?.own.next(own.responses);
    const shared = api.routes().find(fits);
    return shared && (traffic ?? this.#last).sequences.next(shared.responses);
  }

  /** The answer from the recording or, while that is made, from the real API. Throws a ProblemError where there is none. */
  async #recorded(
    api: LiveApi,
    unrouted: Omit<PassedRequest, "signal">,
    outgoing: ServerResponse,
    settle: (isAborted: boolean) => void,
    isBetweenSteps: boolean,
    ownUrl: string | undefined,
  ): Promise<ApiResponse> {
    const { request, traffic } = unrouted;
    const { watcher } = this.setup;
    let response = api.recording?.answer(request, traffic, isBetweenSteps);
    if (api.plan.recording && watcher?.pass) {
      const controller = new AbortController();
      const giveUp = (): void => {
        settle(true);
        controller.abort();
      };
      outgoing.on("close", giveUp);
      response = await watcher
        .pass({ ...unrouted, signal: controller.signal })
        .finally(() => outgoing.off("close", giveUp));
    }
    if (response) return ownUrl === undefined ? response : withLinksTo(ownUrl, response);

    const routes = [...(isBetweenSteps ? [] : traffic.routes), ...api.routes()];
    const [route, mismatch] = nearestBy(routes, ({ pattern }) => mismatchOf(pattern, request)) ?? [];
    const facts: [string, string][] = [["request", requestLine(request)]];
    if (route && mismatch)
      facts.push([
        "nearest",
        [`${patternLine(route.pattern)}  ${formatPlace(lineOf(route.place))}`, ...mismatch.clauses].join("\n"),
      ]);
    const recorded = api.recording?.nearest(request);
    if (recorded) facts.push(["recorded", recorded]);
    throw new ProblemError({
      message: `no route ${api.recording ? "or recorded entry " : ""}of ${api.name} matches ${request.method} ${request.path}`,
      facts,
      hint: api.recording && "record it with --record-apis, or list what changes on every call under ignore",
    });
  }
}
