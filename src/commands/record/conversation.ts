import { isList, isObject, type Json, type JsonObject, member, objectOrEmpty, sameJson } from "../../base/json.ts";
import { isExtensionName } from "../../mcp/protocol.ts";
import { defaultsOf, sampleOf } from "../../run/step/answers.ts";

/** The actions that a recording can hold. */
type CallKind = "tool" | "resource" | "prompt";

const KINDS: ReadonlyMap<unknown, CallKind> = new Map([
  ["tools/call", "tool"],
  ["resources/read", "resource"],
  ["prompts/get", "prompt"],
]);
const ROOTS = "roots/list";
const VERSION_KEY = "io.modelcontextprotocol/protocolVersion";
const CAPABILITIES_KEY = "io.modelcontextprotocol/clientCapabilities";

/** One call by the host, over however many messages it took. */
export interface RecordedCall {
  readonly kind: CallKind;
  /** The tool's or prompt's name, or the URI. */
  readonly target: string;
  readonly args?: Json;
  /** The host's answers, as a step would write them. */
  readonly answers: JsonObject[];
  /** What the server asked of the host that a rondo cannot give. */
  needs?: string;
  /** The final response. */
  response?: JsonObject;
}

type Continuation = (response: JsonObject) => void;

/** Follows the messages between a host and a server, in either era of the protocol, and pieces the calls together. */
export class Conversation {
  /** In the order of their requests. */
  readonly calls: RecordedCall[] = [];
  protocol: "legacy" | "2026-07-28" = "legacy";
  /** Undefined until the host has listed the tools. */
  listedTools?: Set<Json | undefined>;
  /** The roots that the host gave last. */
  roots?: readonly Json[];
  /** The extensions that the host has declared, by which a server may choose its tools and results. */
  extensions?: JsonObject;

  readonly #ofHost = new Map<string, Continuation>();
  readonly #ofServer = new Map<string, Continuation>();
  readonly #open = new Set<RecordedCall>();
  readonly #tasks = new Map<Json | undefined, RecordedCall>();
  readonly #awaitingInput = new Map<RecordedCall, JsonObject>();
  /** Before 2026-07-28 a server's request does not say which call it belongs to. The first of these to end claims it. */
  #unclaimed: { readonly suspects: readonly RecordedCall[]; readonly claim: (call: RecordedCall) => void }[] = [];

  constructor(private readonly onFinished: () => void) {}

  fromHost(message: JsonObject): void {
    if (message.method === undefined) this.#respond(this.#ofServer, message);
    else if (message.id !== undefined)
      this.#await(this.#ofHost, message, this.#hostRequest(message.method, objectOrEmpty(message.params)));
  }

  fromServer(message: JsonObject): void {
    const { method } = message;
    if (method === undefined) this.#respond(this.#ofHost, message);
    if (method === ROOTS) this.#await(this.#ofServer, message, ({ result }) => this.#noteRoots(result));
    if (method !== "elicitation/create" && method !== "sampling/createMessage") return;
    const suspects = [...this.#open];
    this.#await(this.#ofServer, message, ({ result }) => {
      this.#unclaimed.push({ suspects, claim: (call) => this.#noteInput(call, message, result) });
    });
  }

  #await(waiting: Map<string, Continuation>, request: JsonObject, continuation: Continuation | undefined): void {
    if (continuation) waiting.set(JSON.stringify(request.id), continuation);
  }

  #respond(waiting: Map<string, Continuation>, response: JsonObject): void {
    const id = JSON.stringify(response.id);
    const continuation = waiting.get(id);
    waiting.delete(id);
    continuation?.(response);
  }

  #hostRequest(method: Json, params: JsonObject): Continuation | undefined {
    this.#noteExtensions(method === "initialize" ? params.capabilities : member(params._meta, CAPABILITIES_KEY));
    const kind = KINDS.get(method);
    if (kind) return this.#called(kind, params);
    if (method === "tools/list") {
      return ({ result }) => {
        const tools = member(result, "tools");
        if (isList(tools))
          this.listedTools = new Set([...(this.listedTools ?? []), ...tools.map((tool) => member(tool, "name"))]);
      };
    }
    const task = this.#tasks.get(params.taskId);
    if (task && method === "tasks/result") return (response) => this.#finish(task, response);
    if (task && method === "tasks/update") this.#noteInputs(task, params.inputResponses);
    if (!task || method !== "tasks/get") return undefined;
    return ({ result }) => {
      if (isObject(result) && isObject(result.inputRequests)) this.#awaitingInput.set(task, result.inputRequests);
      if (isObject(result) && (isObject(result.result) || isObject(result.error))) this.#finish(task, result);
    };
  }

  #called(kind: CallKind, params: JsonObject): Continuation | undefined {
    const target = kind === "resource" ? params.uri : params.name;
    if (typeof target !== "string") return undefined;
    const fresh: RecordedCall = { kind, target, args: params.arguments, answers: [] };
    const call = this.#resumed(fresh, params) ?? fresh;
    if (call === fresh) this.calls.push(call);
    this.#open.add(call);
    const protocol = member(params._meta, VERSION_KEY) === undefined ? "legacy" : "2026-07-28";
    return (response) => {
      const result = objectOrEmpty(response.result);
      const taskId = result.resultType === "task" ? result.taskId : params.task && member(result.task, "taskId");
      this.protocol = protocol;
      if (result.resultType === "input_required") this.#awaitingInput.set(call, objectOrEmpty(result.inputRequests));
      else if (taskId) this.#tasks.set(taskId, call);
      else this.#finish(call, response);
    };
  }

  /** From 2026-07-28 on, a host answers a server by repeating its call. */
  #resumed(
    { kind, target, args = {} }: RecordedCall,
    { inputResponses, requestState }: JsonObject,
  ): RecordedCall | undefined {
    if (inputResponses === undefined && requestState === undefined) return undefined;
    const same = (call: RecordedCall): boolean =>
      call.kind === kind && call.target === target && sameJson(call.args ?? {}, args);
    const call = [...this.#awaitingInput.keys()].find(same);
    if (!call) return undefined;
    for (const [key, request] of Object.entries(this.#awaitingInput.get(call) ?? {}))
      this.#noteInput(call, request, member(inputResponses, key));
    this.#awaitingInput.delete(call);
    return call;
  }

  /** A task may get its answers a few at a time. */
  #noteInputs(task: RecordedCall, responses: Json | undefined): void {
    for (const [key, request] of Object.entries(this.#awaitingInput.get(task) ?? {})) {
      const reply = member(responses, key);
      if (reply !== undefined) this.#noteInput(task, request, reply);
    }
  }

  #noteExtensions(capabilities: Json | undefined): void {
    for (const [name, settings] of Object.entries(objectOrEmpty(member(capabilities, "extensions"))))
      if (isExtensionName(name) && isObject(settings)) this.extensions = { ...this.extensions, [name]: settings };
  }

  /** Returns whether the reply held roots. */
  #noteRoots(reply: Json | undefined): boolean {
    const roots = member(reply, "roots");
    if (isList(roots)) this.roots = recordedRoots(roots);
    return isList(roots);
  }

  #noteInput(call: RecordedCall, request: Json, reply: Json | undefined): void {
    const method = member(request, "method");
    if (method === ROOTS && this.#noteRoots(reply)) return;
    const answer = recordedAnswer(request, reply);
    if (answer) call.answers.push(answer);
    else call.needs = String(method);
  }

  #finish(call: RecordedCall, response: JsonObject): void {
    if (!this.#open.delete(call)) return;
    call.response = response;
    this.#awaitingInput.delete(call);
    for (const { suspects, claim } of this.#unclaimed) if (suspects.includes(call)) claim(call);
    this.#unclaimed = this.#unclaimed.filter(({ suspects }) => !suspects.includes(call));
    this.onFinished();
  }
}

/** A replay would add the defaults of the fields that the host left out, unless told not to. */
function formAnswer(form: Json | undefined, { action = "cancel", content }: JsonObject): JsonObject {
  if (action !== "accept") return { action };
  const given = objectOrEmpty(content);
  const leavesDefaults = Object.keys(defaultsOf(form)).some((field) => !Object.hasOwn(given, field));
  return { action, content: given, ...(leavesDefaults && { defaults: false }) };
}

/** The whole result is kept, since a tool's output may name the model. */
function sampleAnswer({ _meta, ...result }: JsonObject): JsonObject {
  const text = member(result.content, "text");
  return { sample: typeof text === "string" && sameJson(result, sampleOf(text)) ? text : result };
}

/** The host's reply to a server's request, as an item of `answers`. Undefined where a rondo cannot give it. */
function recordedAnswer(request: Json, reply: Json | undefined): JsonObject | undefined {
  const params = objectOrEmpty(member(request, "params"));
  if (!isObject(reply)) return undefined;
  if (member(request, "method") === "elicitation/create")
    return params.mode === "url" ? undefined : formAnswer(params.requestedSchema, reply);
  const isPlainSampling = member(request, "method") === "sampling/createMessage" && !params.tools && !params.toolChoice;
  return isPlainSampling && reply.content !== undefined ? sampleAnswer(reply) : undefined;
}

/** The roots in the host's reply to `roots/list`, as a server's `roots`. */
function recordedRoots(roots: readonly Json[]): Json[] {
  return roots.flatMap((root): Json[] => {
    const { uri, name } = objectOrEmpty(root);
    if (typeof uri !== "string") return [];
    return [typeof name === "string" ? { uri, name } : uri];
  });
}
