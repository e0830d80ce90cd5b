import { isList, type Json, type JsonObject, member } from "../base/json.ts";
import { LIMITS } from "../base/limits.ts";
import { grouped } from "../base/words.ts";
import { fault, malformed } from "./failure.ts";
import { LIST_KINDS, LISTS } from "./protocol.ts";
import type { McpResponse, Warn } from "./session.ts";
import type { Connection } from "./transport/connection.ts";

/** Extensions and servers have lists of their own. Any other method may change something, and is never repeated. */
export function isPaged(method: string): boolean {
  return method.endsWith("/list") || method === "resources/directory/read";
}

/** An entry without a name is left out, with a warning. */
function isNamed(entry: Json, { method, key }: { method: string; key: string }, warn: Warn): boolean {
  if (typeof member(entry, key) === "string") return true;
  warn({ message: `an entry of ${method} has no ${key}, and is left out`, facts: [["entry", JSON.stringify(entry)]] });
  return false;
}

/** The last page of a list, with the entries of all its pages. Beyond the protocol's own lists, every array is joined. */
export async function allPages(
  send: (params: JsonObject) => Promise<McpResponse>,
  method: string,
  first: JsonObject,
  { warn, audit }: Connection,
): Promise<McpResponse> {
  const kind = LIST_KINDS.get(method);
  const joined = new Map<string, Json[]>();
  const cursors = new Set<string>();
  let params = first;
  let firstPage: JsonObject | undefined;
  for (let count = 0; count < LIMITS.listPages; count++) {
    const response = await send(params);
    if (response.kind !== "result") return response;
    const { nextCursor: cursor = null, ...page } = response.result;
    if (kind && !isList(page[kind]))
      return malformed(`its answer to ${method} has no list of ${kind}`, response.result);
    if (firstPage) audit.laterPage(method, firstPage, page);
    else firstPage = page;
    for (const [field, list] of Object.entries(page)) {
      if (!isList(list) || (kind && field !== kind)) continue;
      const entries = joined.getOrInsert(field, []);
      for (const entry of list) if (!kind || isNamed(entry, LISTS[kind], warn)) entries.push(entry);
    }
    if (cursor === null)
      return { kind: "result", result: { ...(kind && { [kind]: [] }), ...page, ...Object.fromEntries(joined) } };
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
