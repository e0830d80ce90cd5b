import { isList, type Json, type JsonObject, listOrEmpty, member } from "../base/json.ts";
import { LATEST_LEGACY, type LogLevel } from "./protocol.ts";
import {
  type Answer,
  type ClientUses,
  INVALID_PARAMS,
  METHOD_NOT_FOUND,
  type Question,
  type Root,
  type ServerSettings,
  type Warn,
} from "./session.ts";

/** Gives a step's answer to a question. Undefined where it has none left, or its next is of the other kind. */
export type Ask = (question: Question) => JsonObject | undefined;

/** The questions of one call, and the answers that it has for them. */
export class Questions {
  readonly asked: Question[] = [];
  readonly #answers: readonly Answer[] | undefined;

  constructor(answers?: readonly Answer[]) {
    this.#answers = answers;
  }

  readonly ask: Ask = (question) => {
    const count = this.asked.push(question);
    const answer = this.#answers?.[count - 1];
    return answer?.kind === question.kind ? answer.resultFor(question) : undefined;
  };
}

/**
 * Admits calls to a session in the order in which they came. A log or a legacy server's question does not name its
 * call, so a call that has answers or gathers notifications must be the only one under way.
 */
export class Turns {
  /** The calls under way. */
  readonly #active = new Set<Questions>();
  readonly #queue: { call: Questions; alone: boolean; begin: () => void }[] = [];
  #taken = false;

  /** Resolves when the call may begin. Undefined where it may begin at once, which saves an `await`. */
  enter(call: Questions, alone: boolean): Promise<void> | undefined {
    if (this.#queue.length === 0 && this.#admit(call, alone)) return undefined;
    return new Promise((begin) => this.#queue.push({ call, alone, begin }));
  }

  leave(call: Questions): void {
    this.#active.delete(call);
    this.#taken = false;
    for (let next = this.#queue[0]; next && this.#admit(next.call, next.alone); next = this.#queue[0]) {
      this.#queue.shift();
      next.begin();
    }
  }

  /** Puts a question to every call under way, since any of them may have caused it. */
  readonly ask: Ask = (question) => [...this.#active].map((call) => call.ask(question))[0];

  #admit(call: Questions, alone: boolean): boolean {
    if (this.#taken || (alone && this.#active.size > 0)) return false;
    this.#taken = alone;
    this.#active.add(call);
    return true;
  }
}

/** The code that the protocol gives a user's rejection of a request to sample. */
const REJECTED = -1;
const FIRST_WITH_ELICITATION = "2025-06-18";

export const SERVER_REQUESTS: readonly string[] = ["elicitation/create", "sampling/createMessage", "roots/list"];

type Reply =
  /** `isUnanswered` marks the cancellation of a question for which the step had no answer. */
  | { readonly result: JsonObject; readonly isUnanswered?: boolean }
  | { readonly code: number; readonly message: string };

function textIn(value: Json | undefined): string {
  return typeof value === "string" ? value : "";
}

function lastMessageOf({ messages }: JsonObject): string {
  const content = member(listOrEmpty(messages).at(-1), "content");
  return textIn(member(isList(content) ? content[0] : content, "text"));
}

/** Refrain as a server sees it, in either era: what it declares, and how it replies to the server's requests. */
export class Host {
  readonly logLevel: LogLevel | undefined;
  readonly #roots: readonly Root[] | undefined;
  readonly #extensions: JsonObject;
  #declared: JsonObject = {};

  constructor(
    { roots, logLevel, extensions = {} }: ServerSettings,
    readonly uses: ClientUses,
    private readonly warn: Warn,
  ) {
    this.#roots = roots;
    this.#extensions = extensions;
    this.logLevel = logLevel;
  }

  /** The capabilities to declare in this revision. The server is held to them from now on. */
  declare(revision: string): JsonObject {
    const { elicitation, sampling } = this.uses;
    const forms: JsonObject = revision >= LATEST_LEGACY ? { form: {} } : {};
    this.#declared = {
      ...(elicitation && revision >= FIRST_WITH_ELICITATION && { elicitation: forms }),
      ...(sampling && { sampling: {} }),
      ...(this.#roots && { roots: {} }),
      ...(Object.keys(this.#extensions).length > 0 && { extensions: this.#extensions }),
    };
    return this.#declared;
  }

  reply(method: string, params: JsonObject, ask: Ask): Reply {
    if (method === "elicitation/create") return this.#elicit(method, params, ask);
    if (method === "sampling/createMessage") return this.#sample(method, params, ask);
    if (method !== "roots/list") return { code: METHOD_NOT_FOUND, message: `${method} was not offered` };
    if (this.#roots) return { result: { roots: this.#roots } };
    return this.#undeclared(method, "roots", METHOD_NOT_FOUND, "to offer some, give the server roots");
  }

  /** A form that was not invited is still put to the step, which then fails and quotes it. */
  #elicit(method: string, params: JsonObject, ask: Ask): Reply {
    if (params.mode === "url") return this.#undeclared(method, "elicitation.url", INVALID_PARAMS);
    if (!this.#declared.elicitation) this.#undeclared(method, "elicitation", METHOD_NOT_FOUND);
    const result = ask({ kind: "elicitation", message: textIn(params.message), form: params.requestedSchema });
    return result ? { result } : { result: { action: "cancel" }, isUnanswered: true };
  }

  #sample(method: string, params: JsonObject, ask: Ask): Reply {
    if (!this.#declared.sampling)
      return this.#undeclared(method, "sampling", METHOD_NOT_FOUND, "to offer it, add answers: [{ sample: TEXT }]");
    if (params.tools || params.toolChoice) return this.#undeclared(method, "sampling.tools", INVALID_PARAMS);
    const message = lastMessageOf(params);
    const result = ask({ kind: "sampling", message });
    return result ? { result } : { code: REJECTED, message: `no sample was left for: ${message}` };
  }

  #undeclared(method: string, capability: string, code: number, hint?: string): Reply {
    const message = `the server asked for ${method}, but the client capability ${capability} was not declared`;
    this.warn({ message, hint });
    return { code, message: `${capability} was not offered` };
  }
}
