import { isList, isObject, type Json, type JsonObject, member } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import { grouped } from "../model/words.ts";
import type { McpClient } from "./client/client.ts";
import type { Deadline } from "./deadline.ts";
import { fault, malformed } from "./failure.ts";
import { LISTS, type ListKind } from "./lists.ts";
import type { McpResponse, Tool } from "./session.ts";
import type { Warn } from "./warnings.ts";

/** The last page of a list, with the entries of all its pages. An entry without a name is left out, with a warning. */
export async function listAll(
  client: McpClient,
  kind: ListKind,
  first: JsonObject,
  deadline: Deadline,
  warn: Warn,
): Promise<McpResponse> {
  const { method, key } = LISTS[kind];
  const entries: Json[] = [];
  const cursors = new Set<string>();
  let params = first;
  for (let page = 0; page < LIMITS.listPages; page++) {
    const response = await client.request(method, params, deadline);
    if (response.kind !== "result") return response;
    const { [kind]: list, nextCursor: cursor = null, ...others } = response.result;
    if (!isList(list)) return malformed(`its answer to ${method} has no list of ${kind}`, response.result);
    for (const entry of list) {
      if (typeof member(entry, key) === "string") entries.push(entry);
      else
        warn({
          message: `an entry of ${method} has no ${key}, and is left out`,
          facts: [["entry", JSON.stringify(entry)]],
        });
    }
    if (cursor === null) return { kind: "result", result: { [kind]: entries, ...others } };
    if (typeof cursor !== "string") return malformed("nextCursor is not a string", cursor);
    if (cursors.has(cursor)) {
      const facts = [["cursor", JSON.stringify(cursor)]] as const;
      const hint = "the last page must leave nextCursor out";
      return fault({ message: `the server repeated a cursor in ${method}, so the list would never end`, facts, hint });
    }
    cursors.add(cursor);
    params = { ...first, cursor };
  }
  return fault({ message: `the server's ${method} goes on past the limit of ${grouped(LIMITS.listPages)} pages` });
}

function toolFrom(definition: JsonObject): Tool {
  const { name, annotations, inputSchema, outputSchema } = definition;
  return {
    name: name as string,
    readOnly: member(annotations, "readOnlyHint") === true,
    inputSchema: isObject(inputSchema) ? inputSchema : undefined,
    outputSchema: outputSchema ?? undefined,
    definition,
  };
}

/** The tools of a whole list, by name. */
export function toolsIn(list: JsonObject, client: McpClient, warn: Warn): Map<string, Tool> {
  const tools = new Map<string, Tool>();
  for (const definition of list.tools as JsonObject[]) {
    const tool = toolFrom(definition);
    const facts = [["tool", tool.name]] as const;
    const objection = client.objection?.(definition);
    if (objection !== undefined) {
      warn({ message: "a tool breaks the protocol's rules, and is left out", facts: [...facts, ["why", objection]] });
    } else if (tools.has(tool.name)) {
      warn({ message: "the server lists a tool twice; the first counts", facts });
    } else {
      if (!tool.inputSchema) warn({ message: "a tool has no inputSchema, so its arguments cannot be typed", facts });
      tools.set(tool.name, tool);
    }
  }
  return tools;
}
