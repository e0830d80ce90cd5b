import { isList, type Json, type JsonObject, listOrEmpty, member } from "../model/json.ts";
import type { Ask } from "./questions.ts";
import { LATEST_LEGACY, type LogLevel } from "./revisions.ts";
import { type ClientUses, INVALID_PARAMS, METHOD_NOT_FOUND, type Root, type ServerSettings } from "./session.ts";
import type { Warn } from "./warnings.ts";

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
  #declared: JsonObject = {};

  constructor(
    { roots, logLevel }: ServerSettings,
    readonly uses: ClientUses,
    private readonly warn: Warn,
  ) {
    this.#roots = roots;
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
