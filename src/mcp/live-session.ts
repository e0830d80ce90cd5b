import type { Problem } from "../model/problem.ts";
import type { McpClient } from "./client/client.ts";
import { deadlineOf } from "./deadline.ts";
import { malformed, reasonFor } from "./failure.ts";
import { LIST_KINDS, listAll, toolsIn } from "./pages.ts";
import { Questions, type Turns } from "./questions.ts";
import {
  type Exchange,
  type McpRequest,
  METHOD_NOT_FOUND,
  type RequestOptions,
  type ServerInfo,
  type Session,
  type Tool,
} from "./session.ts";
import { flawIn } from "./shape.ts";
import type { ServerTransport } from "./transport/transport.ts";

/** What a session does in the same way in every era and over every transport. */
export class LiveSession implements Session {
  readonly info: ServerInfo;
  tools: ReadonlyMap<string, Tool> = new Map();
  readonly #transport: ServerTransport;
  readonly #client: McpClient;
  readonly #turns: Turns;
  /** The value of `toolChanges` when the newest list that we have was asked for. */
  #changesListed = 0;

  constructor(transport: ServerTransport, client: McpClient, turns: Turns) {
    this.info = client.info;
    this.#transport = transport;
    this.#client = client;
    this.#turns = turns;
  }

  get lost(): Problem | undefined {
    return this.#transport.connection.lost;
  }

  get toolsChanged(): boolean {
    return this.#client.toolChanges > this.#changesListed;
  }

  async refreshTools(options: RequestOptions): Promise<Problem | undefined> {
    const { warn } = this.#transport.connection;
    const changes = this.#client.toolChanges;
    const response = await listAll(this.#client, "tools", deadlineOf(options), warn);
    if (response.kind === "result") {
      if (changes >= this.#changesListed) this.tools = toolsIn(response.result, this.#client, warn);
      this.#changesListed = Math.max(changes, this.#changesListed);
      return undefined;
    }
    // Some servers have tools without declaring them, so all are asked, but only those that declare them must list them.
    const offersNone =
      this.tools.size === 0 &&
      response.kind === "error" &&
      (response.code === METHOD_NOT_FOUND || !this.info.capabilities.tools);
    return offersNone ? undefined : reasonFor(response, "tools/list");
  }

  async request({ method, params }: McpRequest, options: RequestOptions): Promise<Exchange> {
    const preparing = this.#transport.prepare(options.signal);
    if (preparing) await preparing;
    const list = LIST_KINDS.get(method);
    if (list) {
      const deadline = deadlineOf(options);
      const response = await listAll(this.#client, list, deadline, this.#transport.connection.warn);
      return { response, durationMs: performance.now() - deadline.startedAt, questions: [] };
    }
    const questions = new Questions(options.answers);
    const turn = this.#turns.enter(questions, options.answers !== undefined);
    if (turn) await turn;
    const deadline = deadlineOf(options);
    const tool = method === "tools/call" ? this.tools.get(params.name as string) : undefined;
    let response = await this.#client.call(method, params, deadline, questions.elicit, tool);
    const durationMs = performance.now() - deadline.startedAt;
    this.#turns.leave(questions);
    if (response.kind === "result") {
      const flaw = flawIn(response.result, method);
      if (flaw !== undefined) response = malformed(flaw, response.result);
    }
    return { response, durationMs, questions: questions.asked };
  }

  close(): Promise<void> {
    return this.#transport.shutDown();
  }
}
