// What a server lists besides its tools.
import { UriTemplate } from "@modelcontextprotocol/sdk/shared/uriTemplate.js";
import { unavailable } from "../base/fatal.ts";
import type { JsonObject } from "../base/json.ts";
import { lazy } from "../base/lazy.ts";
import { LISTS } from "./protocol.ts";
import { METHOD_NOT_FOUND, type RequestOptions, type Session } from "./session.ts";

/** What one entry of each list is called. */
export const ENTRY_WORDS = {
  prompts: "prompt",
  resources: "resource",
  resourceTemplates: "resource template",
} as const;

export type OfferedList = keyof typeof ENTRY_WORDS;

/** By name, URI or URI template. */
export type Entries = ReadonlyMap<string, JsonObject>;

const QUERY_VARIABLES = /\{[?&][^}]*\}/g;

/** Empty where the server does not offer the list. Throws a FatalError where it does, but cannot give it. */
export async function entriesOf(session: Session, list: OfferedList, options: RequestOptions): Promise<Entries> {
  const { method, key } = LISTS[list];
  if (!session.info.capabilities[list === "prompts" ? "prompts" : "resources"]) return new Map();
  const { response } = await session.request({ method, params: {} }, options);
  options.signal?.throwIfAborted();
  if (response.kind === "result")
    return new Map((response.result[list] as JsonObject[]).map((entry) => [entry[key] as string, entry]));
  if (response.kind === "error" && response.code === METHOD_NOT_FOUND) return new Map();
  const problem = response.kind === "fault" ? response.problem : response;
  throw unavailable({ ...problem, message: `cannot list the ${ENTRY_WORDS[list]}s: ${problem.message}` });
}

/** A URI may leave out a template's query variables, which the SDK would require. A broken template fits nothing. */
export function fitsTemplate(template: string): (uri: string) => boolean {
  const withoutQuery = template.replace(QUERY_VARIABLES, "");
  const whole = lazy(() => new UriTemplate(template));
  const bare = lazy(() => new UriTemplate(withoutQuery));
  return (uri) => {
    try {
      if (whole().match(uri) !== null) return true;
      return withoutQuery !== template && bare().match(uri.replace(/\?.*/s, "")) !== null;
    } catch {
      return false;
    }
  };
}
