import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import type { JsonObject } from "../base/json.ts";
import { mapStrings, textOf } from "../base/json.ts";
import { lazy } from "../base/lazy.ts";
import { formatBytes, LIMITS } from "../base/limits.ts";
import type { Problem } from "../base/problem.ts";
import { formatPlace, lineOf, messageOf, ProblemError } from "../base/problem.ts";
import type { Secrets } from "../base/secrets/secrets.ts";
import type { Scope } from "../language/template/scope.ts";
import type { ApiRequest } from "../steps/checks/api-request.ts";
import {
  IS_ARGUMENT,
  mismatchOf,
  nearestBy,
  patternLine,
  requestLine,
  requestMatches,
  requestPatternOf,
  wantedRequest,
} from "../steps/checks/api-request.ts";
import { isTokenRequest } from "./comparable.ts";
import type { Description, Review } from "./openapi/description.ts";
import type { Recording } from "./recording.ts";
import type { Api, ApiPlan, ApiResponse, Route } from "./routes.ts";
import { resolveRoutes } from "./routes.ts";
import type { ApiExchange, Moment } from "./traffic.ts";
import { NO_ANSWER, type Traffic, withholdCredentials } from "./traffic.ts";
import { noAnswer, readBody, requestOf, respond, UNREADABLE, watchUnreadable, withLinksTo } from "./wire.ts";

/** A request that no route has matched, on its way to the real API. */
export interface PassedRequest extends Moment {
  readonly api: Api;
  readonly request: ApiRequest;
  /** The path with its query, and the body, as they were sent. */
  readonly target: string;
  readonly bytes: Buffer;
  readonly signal: AbortSignal;
}

/** What a run may want of its fake APIs. */
export interface ApiWatcher {
  noteOrigin?(origin: string): void;
  /** Whether an API's description answers what no route or recording does. */
  readonly answersFromDescriptions?: boolean;
  /** Set while recording. It takes the place of an API's recording, and rejects with a ProblemError. */
  pass?(passed: PassedRequest): Promise<ApiResponse>;
}

/** What an API needs of the set that it belongs to. */
export interface ApiHost {
  readonly secrets: Secrets;
  readonly watcher?: ApiWatcher;
  traffic(): Moment;
  noteTokenRequest(request: ApiRequest, traffic: Traffic): void;
  fail(traffic: Traffic | undefined, problem: Problem): void;
}

/** One API on a port of its own. It answers from the step's routes, its own, its recording and perhaps its description. */
export class FakeApi implements Api {
  readonly #server = createServer({ requestTimeout: 0, keepAliveTimeout: 0 }, (incoming, outgoing) =>
    this.receive(incoming, outgoing, this.url),
  );
  readonly #routes = lazy(() => resolveRoutes(this.plan.routes, this.scope));
  readonly #undescribed = lazy(() =>
    (this.plan.undescribed ?? []).map((each) => requestPatternOf(wantedRequest(each, this.scope), this.scope)),
  );
  #recording?: Recording;
  #description?: Description;
  /** The keys of the recorded writes that have come, from any row. */
  readonly #written = new Set<string>();
  port = 0;

  constructor(
    readonly name: string,
    readonly plan: ApiPlan,
    readonly scope: Scope,
    private readonly host: ApiHost,
  ) {}

  get url(): string {
    return `http://127.0.0.1:${this.port}`;
  }

  /** Throws for a recording or a description that cannot be read. */
  async listen(): Promise<void> {
    const { secrets, watcher } = this.host;
    if (this.plan.recording && !watcher?.pass)
      this.#recording = await (await import("./recording.ts")).recordingOf(this, secrets);
    if (this.plan.openapi) {
      const { descriptionOf } = await import("./openapi/read.ts");
      this.#description = await descriptionOf(this.plan.openapi, this.scope, secrets).description;
    }
    watchUnreadable(this.#server, () => {
      const { traffic, isBetweenSteps } = this.host.traffic();
      this.host.fail(isBetweenSteps ? undefined : traffic, UNREADABLE);
    });
    await once(this.#server.listen(0, "127.0.0.1").unref(), "listening");
    this.port = (this.#server.address() as AddressInfo).port;
  }

  /** Throws for a route that could never work. */
  prepare(): void {
    this.#routes();
    this.#undescribed();
  }

  /** The writes that were recorded for this step, and that the server has never sent. */
  unsentWrites(traffic: Traffic): Problem[] {
    return this.#recording?.unsentWrites(traffic, this.#written) ?? [];
  }

  close(): void {
    this.#server.closeAllConnections();
    this.#server.close();
  }

  /** `ownUrl` is the address at which the server looks for it. */
  receive(incoming: IncomingMessage, outgoing: ServerResponse, ownUrl: string): void {
    const { host, name } = this;
    const moment = host.traffic();
    const step = moment.isBetweenSteps ? undefined : moment.traffic;
    const { method = "", url: target = "" } = incoming;
    readBody(incoming, async (bytes) => {
      const reading = requestOf(name, method, target, { ...incoming.headers } as JsonObject, bytes ?? Buffer.alloc(0));
      const request = {
        ...(reading instanceof Promise ? await reading : reading),
        [IS_ARGUMENT]: moment.traffic.isArgument,
      };
      const exchange: ApiExchange = { request, isOpen: true };
      const settle = (isAborted: boolean): void => {
        [exchange.isOpen, request.aborted] = [false, isAborted];
        step?.onSettled?.();
      };
      step?.add(exchange);
      if (isTokenRequest(request)) host.noteTokenRequest(request, moment.traffic);
      const portable = this.plan.recording ? this.#portable(request) : request;
      this.#recording?.noteWrite(portable, this.#written);
      const fail = (problem: Problem): void => {
        if (!moment.traffic.isGenerated) withholdCredentials([exchange], host.secrets);
        host.fail(step, problem);
      };
      let response: ApiResponse | undefined;
      try {
        if (!bytes) throw tooLarge(request);
        const passed = { api: this, request: portable, target, bytes, ...moment };
        const review = this.#reviewed(request, ownUrl);
        const { isGenerated } = moment.traffic;
        Object.assign(exchange, { breach: review.breach, multiSegmentValues: review.multiSegmentValues });
        if (review.breach && !isGenerated) fail(review.breach.problem);
        const canned = this.#routed(request, moment);
        response = canned ?? this.#recording?.answer(portable, moment.traffic, moment.isBetweenSteps);
        response ??= await this.#passedOn(passed, outgoing, settle);
        // A breach says more than that no route matches.
        if (!response && (review.breach || host.watcher?.answersFromDescriptions)) response = review.answer?.();
        if (!response) throw this.#unmatched(portable, step);
        // What answers a generated call may be written out as a route, and so is marked where a route would fail.
        const lie = (canned || isGenerated) && claimsSuccess(response) && review.problemWith?.(response);
        if (lie && isGenerated) response = { ...response, isMalformed: true };
        else if (lie) fail(lie);
        exchange.answer = response.fault ?? String(response.status);
      } catch (error) {
        if (request.aborted) return;
        fail(error instanceof ProblemError ? error.problem : { message: messageOf(error) });
        exchange.answer = NO_ANSWER;
        response = noAnswer(bytes ? 404 : 413);
      }
      exchange.response = withLinksTo(ownUrl, response);
      respond(outgoing, exchange.response, settle);
    });
  }

  /** For a recording: with names in place of what Refrain makes differ from run to run. */
  #portable({ headers, ...request }: ApiRequest): ApiRequest {
    const workspace = this.scope.source.builtins("workspace")?.value;
    const named = (text: string): string =>
      (workspace ? text.replaceAll(textOf(workspace), "<<workspace>>") : text).replaceAll(this.url, "<<url>>");
    return { ...request, ...mapStrings(request, named), headers };
  }

  #reviewed(request: ApiRequest, ownUrl: string): Review {
    if (!this.#description || this.#undescribed().some((pattern) => requestMatches(pattern, request))) return {};
    return this.#description.review(request, this, ownUrl);
  }

  #routed(request: ApiRequest, { traffic, isBetweenSteps }: Moment): ApiResponse | undefined {
    const fits = ({ pattern }: Route): boolean => requestMatches(pattern, request);
    const ofStep = isBetweenSteps ? undefined : traffic.routes.find(fits);
    if (ofStep) return traffic.own.next(ofStep.responses);
    const own = this.#routes().find(fits);
    return own && traffic.sequences.next(own.responses);
  }

  /** The real API's answer. Undefined unless a recording is being made. */
  async #passedOn(
    passed: Omit<PassedRequest, "signal">,
    outgoing: ServerResponse,
    settle: (isAborted: boolean) => void,
  ): Promise<ApiResponse | undefined> {
    const pass = this.plan.recording && this.host.watcher?.pass;
    if (!pass) return undefined;
    const controller = new AbortController();
    const giveUp = (): void => {
      settle(true);
      controller.abort();
    };
    outgoing.on("close", giveUp);
    return pass({ ...passed, signal: controller.signal }).finally(() => outgoing.off("close", giveUp));
  }

  #unmatched(request: ApiRequest, step: Traffic | undefined): ProblemError {
    const facts: [string, string][] = [["request", requestLine(request)]];
    const nearest = nearestBy([...(step?.routes ?? []), ...this.#routes()], ({ pattern }) =>
      mismatchOf(pattern, request),
    );
    if (nearest) {
      const [{ pattern, place }, { clauses }] = nearest;
      facts.push(["nearest", [`${patternLine(pattern)}  ${formatPlace(lineOf(place))}`, ...clauses].join("\n")]);
    }
    const recorded = this.#recording?.nearest(request);
    if (recorded) facts.push(["recorded", recorded]);
    const what = this.#recording ? "route or recorded entry" : "route";
    return new ProblemError({
      message: `no ${what} of ${this.name} matches ${request.method} ${request.path}`,
      facts,
      hint: this.#recording && "record it with --record-apis, or list what changes on every call under ignore",
    });
  }
}

function claimsSuccess({ status, fault, isMalformed }: ApiResponse): boolean {
  return status < 300 && !fault && !isMalformed;
}

function tooLarge({ method, path }: ApiRequest): ProblemError {
  return new ProblemError({
    message: `${method} ${path} has a body past the limit of ${formatBytes(LIMITS.apiBodyBytes)}`,
  });
}
