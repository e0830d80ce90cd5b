import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import { parseData } from "../../language/query/data.ts";
import { parseHint, withStringsDecoded } from "../../language/query/json-in-text.ts";
import { formatPath } from "../../language/query/json-path.ts";
import { type CallValues, valueIn } from "../../language/template/formula.ts";
import type { HttpError } from "../../mcp/http-error.ts";
import type { Tool } from "../../mcp/session.ts";
import type { Leniency } from "./json-match.ts";

/** What only the output of a local action has. */
export interface LocalDetails {
  /** Why it is an error. */
  readonly error?: Problem;
  /** Of a plain HTTP request. */
  readonly status?: number;
  /** What a baseline holds in place of the text. */
  readonly stored?: string;
  /** Searches the bytes that the text only stands for. */
  readonly hasInBytes?: (text: string) => boolean;
  /** It counts as a server's answer. */
  readonly isFromServer?: boolean;
}

export interface AnsweredRequest<Request> {
  readonly request: Request;
  readonly response?: { readonly status: number; readonly fault?: string };
  /** These two come from the API's description. */
  readonly breach?: { readonly part: string; readonly problem: Problem };
  readonly multiSegmentValues?: readonly string[];
}

/** What a `Watch` has seen of one call. */
export interface Conduct<Request = JsonObject> {
  readonly tool?: Tool;
  readonly args: JsonObject;
  /** Absent without a fake API. */
  readonly exchanges?: readonly AnsweredRequest<Request>[];
  /** Absent without a workspace, and beside services. */
  readonly changes?: readonly string[];
}

/** A response as checks see it. For structured data, `output` and `fallback` are spelled only when first read. */
export interface CallOutput extends CallValues, LocalDetails {
  /** The result's text, where that is a second place to look: it differs from the output and is not empty. */
  readonly fallback?: string;
  /** The whole value that `grab` took the output from. */
  readonly grabbedFrom?: Json;
  readonly leniency?: Leniency;
  readonly isError: boolean;
  /** Of a JSON-RPC error, or of an exit. */
  readonly code?: number;
  /** Set where the step expects an HTTP error, and one came. */
  readonly httpError?: HttpError;
  /** Set for a step that `watchesConduct`. */
  readonly conduct?: Conduct;
  readonly durationMs: number;
}

/** Where to look for what the output lacks: in what FastMCP wraps as `{"result": …}`, and then in the text. */
export function* otherValuesOf({ data, fallback, isChosen, response }: CallOutput): Generator<Json> {
  if (isChosen) return;
  const { structuredContent: structured } = response;
  if (isObject(structured) && Object.keys(structured).join() === "result")
    yield data === undefined ? structured : (structured.result as Json);
  if (fallback !== undefined) yield valueIn(fallback);
}

/** Whether the test holds for the output or the text, as written or with the escapes in its JSON undone. */
export function holdsForAnyText({ output, fallback }: CallOutput, holds: (text: string) => boolean): boolean {
  const holdsDecoded = (text: string): boolean => {
    const decoded = withStringsDecoded(text);
    return decoded !== text && holds(decoded);
  };
  if (fallback === undefined) return holds(output) || holdsDecoded(output);
  return holds(output) || holds(fallback) || holdsDecoded(output) || holdsDecoded(fallback);
}

/** The output for a failure, and beside it the text where that was looked at too. */
export function actualOf({ output, fallback }: CallOutput): Pick<Problem, "actual" | "facts"> {
  return { actual: output, facts: fallback === undefined ? undefined : [["text", fallback]] };
}

/** For something that is missing from a structured output, while the text beside it has JSON that `parse` could reach. */
export function wrappedTextHint({ fallback, blocks, isChosen }: CallOutput): string | undefined {
  const hint = fallback !== undefined && !isChosen && parseData(fallback) === undefined && parseHint(fallback, blocks);
  return hint ? `the text is not JSON; ${hint}` : undefined;
}

/** For a value that only wraps a text with JSON in it, as `{"content": "{…}"}` does. */
export function innerJsonHint(value: Json | undefined): string | undefined {
  const holdsJson = (field: Json): boolean => typeof field === "string" && parseData(field) !== undefined;
  const [name] = Object.entries(isObject(value) ? value : {}).find(([, field]) => holdsJson(field)) ?? [];
  if (name === undefined) return undefined;
  return `${formatPath([name])} is a string with JSON in it; a rule can look inside with json(${formatPath(["output", name])})`;
}
