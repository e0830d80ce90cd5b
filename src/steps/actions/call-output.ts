import { type JsonObject, member, sortedJson, tryParseJson } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import type { HttpError } from "../../mcp/http-error.ts";
import type { McpResponse } from "../../mcp/session.ts";
import type { CallOutput } from "../checks/call-output.ts";
import type { CallAction } from "./action.ts";
import { bySize, type DescribeBinary, structuredOutput } from "./content.ts";

/** A response that the server really gave: a result, a JSON-RPC error, or an HTTP error where one is expected. */
export type ServerResponse =
  Exclude<McpResponse, { kind: "fault" }> | { readonly kind: "httpError"; readonly httpError: HttpError };

function httpErrorOutput(httpError: HttpError, durationMs: number): CallOutput {
  const { status, headers, body } = httpError;
  const code = member(member(tryParseJson(body), "error"), "code");
  return {
    output: body,
    text: body,
    blocks: [body],
    response: { status, headers, body },
    isError: true,
    code: typeof code === "number" ? code : undefined,
    httpError,
    durationMs,
  };
}

function blocksOf(action: CallAction, result: JsonObject, describe: DescribeBinary): readonly string[] {
  const text = action.text(result, describe);
  return typeof text === "string" ? [text] : text;
}

/** Reads a response the way that checks and expressions see it. */
export function callOutputOf(
  action: CallAction,
  response: ServerResponse,
  durationMs: number,
  describe = bySize,
): CallOutput {
  if (response.kind === "httpError") return httpErrorOutput(response.httpError, durationMs);
  if (response.kind === "error") {
    const { code, message, data } = response;
    const error = { code, message, ...(data !== undefined && { data }) };
    return { output: message, text: message, blocks: [message], response: error, isError: true, code, durationMs };
  }
  const { result } = response;
  const blocks = blocksOf(action, result, describe);
  const text = blocks.length === 1 ? (blocks[0] as string) : blocks.join("\n");
  const structured = !action.keepsWhole && structuredOutput(result);
  const isError = result.isError === true;
  if (!structured) return { output: text, text, blocks, response: result, isError, durationMs };
  // Most checks read only the data, and the text of a large value costs more than they do.
  const output = lazy(() => sortedJson(structured.value));
  return {
    get output(): string {
      return output();
    },
    get fallback(): string | undefined {
      return text !== "" && text !== output() ? text : undefined;
    },
    data: structured.isTyped ? structured.value : undefined,
    text,
    blocks,
    response: result,
    isError,
    durationMs,
  };
}
