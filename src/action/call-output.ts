import type { CallOutput } from "../check/check.ts";
import type { McpResponse } from "../mcp/session.ts";
import type { CallAction } from "./action.ts";
import { bySize, structuredOutput } from "./content.ts";

/** A response that the server really gave: a result or a JSON-RPC error. */
export type ServerResponse = Exclude<McpResponse, { kind: "fault" }>;

/** Reads a response the way that checks and expressions see it. */
export function callOutputOf(action: CallAction, response: ServerResponse, durationMs: number): CallOutput {
  if (response.kind === "error") {
    const { code, message, data } = response;
    const error = { code, message, ...(data !== undefined && { data }) };
    return { output: message, text: message, response: error, isError: true, code, durationMs };
  }
  const { result } = response;
  const text = action.text(result, bySize);
  const output = structuredOutput(result) ?? text;
  const fallback = text !== output && text !== "" ? text : undefined;
  return { output, fallback, text, response: result, isError: result.isError === true, durationMs };
}
