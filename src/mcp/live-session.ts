import { isObject, type Json, type JsonObject, listOrEmpty, member } from "../base/json.ts";
import type { Problem } from "../base/problem.ts";
import { cutShort, type Deadline, deadlineOf, within } from "../base/system/wait.ts";
import { counted } from "../base/words.ts";
import type { McpClient } from "./client/client.ts";
import { CANCELLED, fault, isTimeout, malformed, reasonFor } from "./failure.ts";
import { Questions, type Turns } from "./host.ts";
import { LateStderr } from "./late-stderr.ts";
import { NotificationLog, Subscriptions } from "./notifications.ts";
import { allPages, isPaged } from "./pages.ts";
import { flawIn, MODERN } from "./protocol.ts";
import {
  type Exchange,
  type McpRequest,
  type McpResponse,
  METHOD_NOT_FOUND,
  type RequestOptions,
  type ServerInfo,
  type Session,
  type Tool,
  type Warn,
} from "./session.ts";
import type { ServerTransport } from "./transport/transport.ts";

/** How long a process that crashes as it answers takes to end. Node.js needs 3 ms on an idle machine. */
const CRASH_MS = 5;

export const LISTED_TWICE = "the server lists a tool twice; the first counts";

/** What a session does in the same way in every era and over every transport. */
export class LiveSession implements Session {
  readonly info: ServerInfo;
  tools: ReadonlyMap<string, Tool> = new Map();
  mayBeAtWork = false;
  readonly #transport: ServerTransport;
  readonly #client: McpClient;
  readonly #turns: Turns;
  readonly #subscriptions: Subscriptions;
  readonly #late?: LateStderr;
  readonly #requests = { begun: 0, ended: 0 };
  #progressTokens = 0;
  #isLossReported = false;
  #lastEndedAt = 0;
  #listed: Json | undefined;
  /** The value of `toolChanges` when the newest list that we have was asked for. */
  #changesListed = 0;

  constructor(transport: ServerTransport, client: McpClient, turns: Turns) {
    this.info = client.info;
    this.#transport = transport;
    this.#client = client;
    this.#turns = turns;
    this.#late = transport.child && new LateStderr(transport.child);
    this.#subscriptions = new Subscriptions(transport.connection.warn);
    transport.connection.onSubscriptionEnd = (uri) => this.#subscriptions.noteEnd(uri);
  }

  /** For the probes, which send what no client would. */
  get transport(): ServerTransport {
    return this.#transport;
  }

  /** As the server gave them, with those that `tools` leaves out. */
  get listedTools(): readonly Json[] {
    return listOrEmpty(this.#listed);
  }

  get lost(): Problem | undefined {
    return this.#transport.connection.lost;
  }

  async takeUnreportedLoss(isToStop: boolean): Promise<Problem | undefined> {
    const { child } = this.#transport;
    const leftMs = this.#lastEndedAt + CRASH_MS - performance.now();
    if (child && isToStop && leftMs > 0) await within(Math.ceil(leftMs), child.ended);
    if (child?.hasExited) await child.ended;
    if (this.#isLossReported) return undefined;
    this.#noteFault();
    return this.lost;
  }

  get toolsChanged(): boolean {
    return this.#client.toolChanges > this.#changesListed;
  }

  async refreshTools(options: RequestOptions): Promise<Problem | undefined> {
    const { connection } = this.#transport;
    const changes = this.#client.toolChanges;
    const deadline = deadlineOf(options);
    const send = (page: JsonObject): Promise<McpResponse> => this.#client.request("tools/list", page, deadline);
    const response = await allPages(send, "tools/list", {}, connection);
    if (response.kind === "result") {
      // While the list is the same, so is the map, and what others have worked out from it stays in use.
      if (changes >= this.#changesListed && !Bun.deepEquals(response.result.tools, this.#listed, true)) {
        this.#listed = response.result.tools;
        this.tools = toolsIn(response.result, this.#client, connection.warn);
      }
      this.#changesListed = Math.max(changes, this.#changesListed);
      return undefined;
    }
    if (response.kind === "fault") this.#noteFault();
    // Some servers have tools without declaring them, so all are asked, but only those that declare them must list them.
    const offersNone =
      this.tools.size === 0 &&
      response.kind === "error" &&
      (response.code === METHOD_NOT_FOUND || !this.info.capabilities.tools);
    return offersNone ? undefined : reasonFor(response, "tools/list");
  }

  async request(request: McpRequest, options: RequestOptions): Promise<Exchange> {
    const preparing = this.#transport.prepare(options.signal);
    if (preparing) await preparing;
    const { method, params, subscribesTo } = request;
    const { answers, hasAllNotifications, cancelAfterMs } = options;
    const { connection } = this.#transport;
    const questions = new Questions(answers);
    // A subscription is made alone too, so that it cannot cross another row's end of the same one.
    const turn = this.#turns.enter(questions, (answers ?? hasAllNotifications ?? subscribesTo) !== undefined);
    if (turn) await turn;
    const log = hasAllNotifications && this.#watch(params, options);
    connection.audit.catchUp();
    const deadline = deadlineOf(options);
    const { startedAt } = deadline;
    const endedBefore = this.#requests.ended;
    this.#requests.begun++;
    const hidesLoss = options.mayIgnoreFault && connection.lost !== undefined;
    const tool = method === "tools/call" ? this.tools.get(params.name as string) : undefined;
    try {
      const sent = log ? { ...request, params: log.params } : request;
      const limit = cancelAfterMs === undefined ? deadline : cutShort(deadline, cancelAfterMs);
      // The SDKs do not tell a request's id, but they send it before anything else can run.
      const { latestId } = connection;
      const sending = this.#send(sent, options, limit, questions, tool);
      const requestId = connection.latestId === latestId ? undefined : connection.latestId;
      let response = await sending;
      this.#lastEndedAt = performance.now();
      const durationMs = this.#lastEndedAt - startedAt;
      const isCancelled =
        limit !== deadline && response.kind === "fault" && response.problem.message === CANCELLED.message;
      if (response.kind === "fault") this.mayBeAtWork ||= isCancelled || isTimeout(response.problem);
      if (isCancelled) response = await this.#afterCancelling(options);
      else if (response.kind === "result") {
        const { result } = response;
        const flaw = flawIn(result, method);
        const failure = flaw === undefined ? connection.audit.faultFor(method, result) : malformed(flaw, result);
        if (failure) response = failure;
        else if (tool?.outputSchema !== undefined) connection.audit.structuredOutput(tool, result);
      }
      if (log) response = await log.complete(response, hasAllNotifications, deadline);
      if (response.kind === "fault" && !hidesLoss) this.#noteFault();
      if (response.kind !== "fault" && log)
        response = this.#subscriptions.faultFor(options.subscriber, log.notifications) ?? response;
      return {
        response,
        durationMs,
        questions: questions.asked,
        notifications: log?.notifications,
        startedAt,
        requestId,
        endedBefore,
        isCancelled,
        breaches:
          options.wantsBreaches && response.kind === "result"
            ? connection.audit.breachesIn(request, response.result, tool)
            : undefined,
      };
    } finally {
      if (log) connection.watcher = undefined;
      this.#requests.ended++;
      this.#turns.leave(questions);
    }
  }

  async stderrOf(
    { response, startedAt, endedBefore = 0 }: Exchange,
    { waits } = { waits: true },
  ): Promise<string | undefined> {
    const mayBeEarlier = this.#late?.mayReachInto(startedAt);
    const kind = response.kind === "result" && !response.result.isError ? "result" : "error";
    const isCutShort = waits && (await this.#late?.wait(kind)) === false;
    const text = this.#transport.child?.log.since(startedAt);
    if (text === undefined)
      return isCutShort ? "(none yet: this server logs late, and too many calls failed to wait for each)\n" : undefined;
    const others = this.#requests.begun - endedBefore - 1;
    if (others > 0)
      return `(shared with ${counted(others, "other call")} under way; play the row alone to see its own)\n${text}`;
    return mayBeEarlier ? `(some of this may be the late output of an earlier failure)\n${text}` : text;
  }

  async unsubscribe(subscriber: object | undefined, options: RequestOptions): Promise<void> {
    const questions = new Questions();
    await this.#turns.enter(questions, true);
    for (const [uri, params] of this.#subscriptions.remove(subscriber))
      await this.#client.unsubscribe(uri, params, deadlineOf(options));
    this.#turns.leave(questions);
  }

  close(): Promise<void> {
    this.#isLossReported = true;
    return this.#transport.shutDown();
  }

  /** Whoever gets a fault from a session that is lost has heard of the loss. */
  #noteFault(): void {
    this.#isLossReported ||= this.lost !== undefined;
  }

  /** Any answer to a harmless request will do, an error too. */
  async #afterCancelling(options: RequestOptions): Promise<McpResponse> {
    const method = this.info.era === MODERN ? "server/discover" : "ping";
    const later = await this.#client.request(method, {}, deadlineOf(options));
    if (later.kind !== "fault") return { kind: "result", result: {} };
    return fault({ ...later.problem, message: `after the cancellation, ${later.problem.message}` });
  }

  #watch(params: JsonObject, { subscriber }: RequestOptions): NotificationLog {
    const isForOthers = (uri: string): boolean => this.#subscriptions.isForOthers(uri, subscriber);
    const log = new NotificationLog(params, `refrain-${++this.#progressTokens}`, isForOthers);
    this.#transport.connection.watcher = log;
    return log;
  }

  #send(
    { method, params, subscribesTo }: McpRequest,
    { subscriber }: RequestOptions,
    deadline: Deadline,
    { ask }: Questions,
    tool: Tool | undefined,
  ): Promise<McpResponse> {
    if (subscribesTo !== undefined) return this.#subscribe(subscribesTo, params, deadline, subscriber);
    if (tool || !isPaged(method)) return this.#client.call(method, params, deadline, ask, tool);
    return allPages(
      (page) => this.#client.call(method, page, deadline, ask),
      method,
      params,
      this.#transport.connection,
    );
  }

  async #subscribe(uri: string, params: JsonObject, deadline: Deadline, subscriber?: object): Promise<McpResponse> {
    this.#subscriptions.renew(uri);
    const response = await this.#client.subscribe(uri, params, deadline);
    if (response.kind === "result") this.#subscriptions.add(uri, params, subscriber);
    return response;
  }
}

function toolFrom(definition: JsonObject): Tool {
  const { name, annotations, inputSchema, outputSchema } = definition;
  return {
    name: name as string,
    readOnly: member(annotations, "readOnlyHint") === true,
    inputSchema: isObject(inputSchema) ? inputSchema : undefined,
    outputSchema: outputSchema ?? undefined,
    definition,
  };
}

/** The tools of a whole list, by name. */
function toolsIn(list: JsonObject, client: McpClient, warn: Warn): Map<string, Tool> {
  const tools = new Map<string, Tool>();
  for (const definition of list.tools as JsonObject[]) {
    const tool = toolFrom(definition);
    const facts = [["tool", tool.name]] as const;
    const objection = client.objection?.(definition);
    if (objection !== undefined) {
      warn({ message: "a tool breaks the protocol's rules, and is left out", facts: [...facts, ["why", objection]] });
    } else if (tools.has(tool.name)) {
      warn({ message: LISTED_TWICE, facts });
    } else {
      if (!tool.inputSchema) warn({ message: "a tool has no inputSchema, so its arguments cannot be typed", facts });
      tools.set(tool.name, tool);
    }
  }
  return tools;
}
