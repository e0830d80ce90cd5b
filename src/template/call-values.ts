import { isList, isObject, type Json, type JsonObject, tryParseJson } from "../model/json.ts";
import type { Problem } from "../model/problem.ts";
import { parseData } from "../query/data.ts";
import { parseHint, whyNotJson } from "../query/text/not-json.ts";

/** What `rule` and `until` see of a call. */
export interface CallValues {
  /** The output as text. Where there is `data`, this is only a view of it. */
  readonly output: string;
  /** The output with its JSON type. Absent for plain text, which has none. */
  readonly data?: Json;
  /** The result's text, and the blocks that it is joined from. */
  readonly text: string;
  readonly blocks: readonly string[];
  readonly response: JsonObject;
  /** The notifications, each as `{method, params}`, are gathered only for a step that reads them. */
  readonly notifications?: readonly JsonObject[];
  /** Set once `parse` or `grab` has chosen the output, after which no other value stands in for it. */
  readonly isChosen?: boolean;
  /** The step's own `timeout`, which also ends an expression about the call. */
  readonly timeoutMs?: number;
}

/** The JSON that a text spells, or else the text. */
export function valueIn(text: string): Json {
  const spelled = parseData(text);
  return spelled === undefined ? text : spelled;
}

export function typedOutput(call: CallValues): Json {
  return call.data === undefined ? valueIn(call.output) : call.data;
}

/** For something that needs data, and has met plain text. */
export function notJsonProblem({ output, text, blocks, isChosen }: CallValues): Problem {
  const parts = output === text ? blocks : undefined;
  return {
    message: `the output is not JSON: ${whyNotJson(output, parts)}`,
    actual: output,
    hint: isChosen ? undefined : parseHint(output, parts),
  };
}

/** An object or a list, also one that a string spells. Anything else but null is text. */
function outputOf(call: CallValues): Json {
  const { data } = call;
  if (data === null) return null;
  const value = isObject(data) || isList(data) ? data : tryParseJson(call.output);
  return isObject(value) || isList(value) ? value : call.output;
}

export const NOTIFICATIONS = "notifications";

/** The names under which an expression sees a call. */
export const CALL_VARIABLES: ReadonlyMap<string, (call: CallValues) => Json> = new Map([
  ["output", outputOf],
  ["value", typedOutput],
  ["text", ({ text }) => text],
  ["response", ({ response }) => response],
  [NOTIFICATIONS, ({ notifications = [] }) => notifications],
]);
