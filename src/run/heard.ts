import type { ErrorState } from "../check/errors.ts";
import type { McpResponse } from "../mcp/session.ts";
import { listOrEmpty, member } from "../model/json.ts";
import { resultText, structuredOutput } from "../model/output.ts";
import type { CallValues } from "../template/formula.ts";
import type { Outgoing } from "./request.ts";

/** An answer, read the way that checks and expressions see it. */
export type Heard = CallValues & ErrorState;

export function hear(kind: Outgoing["kind"], answer: Exclude<McpResponse, { kind: "fault" }>): Heard {
  if (answer.kind === "error") {
    const { code, message, data } = answer;
    return {
      output: message,
      text: message,
      isError: true,
      code,
      response: { code, message, ...(data !== undefined && { data }) },
    };
  }
  const { result } = answer;
  if (kind === "list_resources") {
    const uris = JSON.stringify(listOrEmpty(result.resources).map((resource) => member(resource, "uri")));
    return { output: uris, text: uris, isError: false, response: result };
  }
  const text = resultText(kind, result);
  return { output: structuredOutput(result) ?? text, text, isError: result.isError === true, response: result };
}
