import { isObject, type Json, type JsonObject, member, objectOrEmpty, sameJson } from "../model/json.ts";
import { defaultsOf, sampleOf } from "../run/step/answers.ts";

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
export function recordedAnswer(request: Json, reply: Json | undefined): JsonObject | undefined {
  const params = objectOrEmpty(member(request, "params"));
  if (!isObject(reply)) return undefined;
  if (member(request, "method") === "elicitation/create")
    return params.mode === "url" ? undefined : formAnswer(params.requestedSchema, reply);
  const isPlainSampling = member(request, "method") === "sampling/createMessage" && !params.tools && !params.toolChoice;
  return isPlainSampling && reply.content !== undefined ? sampleAnswer(reply) : undefined;
}

/** The roots in the host's reply to `roots/list`, as a server's `roots`. */
export function recordedRoots(roots: readonly Json[]): Json[] {
  return roots.flatMap((root): Json[] => {
    const { uri, name } = objectOrEmpty(root);
    if (typeof uri !== "string") return [];
    return [typeof name === "string" ? { uri, name } : uri];
  });
}
