import type { Problem } from "../model/problem.ts";
import { malformed, reasonFor } from "./answer.ts";
import type { Link } from "./link.ts";
import { LIST_KINDS, listAll, toolsIn } from "./pages.ts";
import type { Peer } from "./peer.ts";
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
import { deadlineOf } from "./wire.ts";

/** What a session does in the same way in every era and on every wire. */
export class LiveSession implements Session {
  readonly info: ServerInfo;
  tools: ReadonlyMap<string, Tool> = new Map();
  readonly close: () => Promise<void>;
  readonly #link: Link;
  readonly #peer: Peer;
  readonly #turns: Turns;
  #changesListed = 0;

  constructor(link: Link, peer: Peer, turns: Turns, close: () => Promise<void>) {
    this.info = peer.info;
    this.close = close;
    this.#link = link;
    this.#peer = peer;
    this.#turns = turns;
  }

  get lost(): Problem | undefined {
    return this.#link.lost;
  }

  get toolsChanged(): boolean {
    return this.#link.toolChanges > this.#changesListed;
  }

  async refreshTools(options: RequestOptions): Promise<Problem | undefined> {
    const link = this.#link;
    const changes = link.toolChanges;
    const answer = await listAll(this.#peer, "tools", deadlineOf(options), link.warn);
    if (answer.kind === "result") {
      if (changes >= this.#changesListed) this.tools = toolsIn(answer.result, this.#peer, link.warn);
      this.#changesListed = Math.max(changes, this.#changesListed);
      return undefined;
    }
    // Some servers have tools without declaring them, so all are asked, but only those that declare them must answer.
    const offersNone =
      this.tools.size === 0 &&
      answer.kind === "error" &&
      (answer.code === METHOD_NOT_FOUND || !this.info.capabilities.tools);
    return offersNone ? undefined : reasonFor(answer, "tools/list");
  }

  async request({ method, params }: McpRequest, options: RequestOptions): Promise<Exchange> {
    const list = LIST_KINDS.get(method);
    if (list) {
      const deadline = deadlineOf(options);
      const response = await listAll(this.#peer, list, deadline, this.#link.warn);
      return { response, durationMs: performance.now() - deadline.startedAt, questions: [] };
    }
    const questions = new Questions(options.answers);
    const turn = this.#turns.enter(questions, options.answers !== undefined);
    if (turn) await turn;
    const deadline = deadlineOf(options);
    const tool = method === "tools/call" ? this.tools.get(params.name as string) : undefined;
    let response = await this.#peer.call(method, params, deadline, questions.elicit, tool);
    const durationMs = performance.now() - deadline.startedAt;
    this.#turns.leave(questions);
    if (response.kind === "result") {
      const flaw = flawIn(response.result, method);
      if (flaw !== undefined) response = malformed(flaw, response.result);
    }
    return { response, durationMs, questions: questions.asked };
  }
}
