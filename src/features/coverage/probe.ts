import { type Json, type JsonObject, textOf, typeOf } from "../../base/json.ts";
import { listed } from "../../base/words.ts";
import { SchemaNode } from "../../language/schema/schema-node.ts";
import type { McpResponse, Tool } from "../../mcp/session.ts";
import { callOutputOf } from "../../steps/actions/call-output.ts";
import { tool as toolAction } from "../../steps/actions/tool.ts";
import { whyNoRefusal } from "../../steps/checks/symptom.ts";

/** None of these spells a type's name, so a server that only echoes the value gets no credit. */
const WRONG_VALUES: readonly Json[] = ["wrong", 12345, true, [], {}];

/** A call that a tool must refuse. */
interface Probe {
  readonly args: JsonObject;
  readonly argument: string;
  readonly types: readonly string[];
  /** Such as `dropped path`. */
  readonly change: string;
}

export function takesArguments(tool: Tool): boolean {
  const { fields, required } = SchemaNode.of(tool.inputSchema);
  return fields.length + required.length > 0;
}

/** Spoils a call that passed. Undefined where the schema rules nothing out. */
export function probeOf(tool: Tool, passing: JsonObject): Probe | undefined {
  const root = SchemaNode.of(tool.inputSchema);
  const sent = root.required.filter((name) => Object.hasOwn(passing, name));
  // A server may rightly fill in the default of an argument that it lists as required.
  const required = sent.find((name) => !root.child(name).hasDefault);
  if (required !== undefined) {
    const { [required]: _dropped, ...args } = passing;
    return { args, argument: required, types: root.child(required).types, change: `dropped ${required}` };
  }
  for (const argument of new Set([...sent, ...Object.keys(passing), ...root.fields])) {
    const node = root.child(argument);
    const wrong = WRONG_VALUES.find((value) => !node.allows(typeof value === "number" ? "integer" : typeOf(value)));
    if (wrong === undefined) continue;
    return {
      args: { ...passing, [argument]: wrong },
      argument,
      types: node.types,
      change: `sent ${argument} as ${JSON.stringify(wrong)}`,
    };
  }
  return undefined;
}

function hasWord(text: string, word: string): boolean {
  return new RegExp(String.raw`(?<![\p{L}\p{N}_])${RegExp.escape(word)}(?![\p{L}\p{N}_])`, "iu").test(text);
}

function errorText(response: Exclude<McpResponse, { kind: "fault" }>): string | undefined {
  const joined = (message: string, data: Json | undefined): string =>
    `${message} ${data === undefined ? "" : textOf(data)}`.trim();
  if (response.kind === "error") return joined(response.message, response.data);
  return response.result.isError === true
    ? joined(callOutputOf(toolAction, response, 0).text, response.result.structuredContent)
    : undefined;
}

/** What is wrong with a tool's response to a probe; undefined where it is a clear error. */
export function flawIn(
  response: McpResponse,
  tool: Tool,
  { args, argument, types }: Probe,
  refusals?: readonly number[],
): string | undefined {
  if (response.kind === "fault") return `got no answer: ${response.problem.message}`;
  const symptom = refusals && response.kind === "error" ? whyNoRefusal(response, { args, tool, refusals }) : undefined;
  if (symptom) return symptom.problem.message;
  const text = errorText(response);
  if (text === undefined) return "the call succeeded";
  if (text === "") return "the error has no message";
  // "get-file failed" does not name the argument `file`.
  const beyondName = tool.name !== argument && hasWord(tool.name, argument) ? text.replaceAll(tool.name, "") : text;
  const words = [argument, ...types.filter((type) => type !== "null")];
  return words.some((word) => hasWord(beyondName, word))
    ? undefined
    : `the error does not name ${listed(
        words.map((word) => `"${word}"`),
        "or",
      )}: ${text}`;
}
