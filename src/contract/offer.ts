import { METHOD_NOT_FOUND, type RequestOptions, type ServerInfo, type Session, type Tool } from "../mcp/session.ts";
import { unavailable } from "../model/fatal.ts";
import { type Json, listOrEmpty } from "../model/json.ts";

const LISTS = {
  resources: { method: "resources/list", capability: "resources" },
  resourceTemplates: { method: "resources/templates/list", capability: "resources" },
  prompts: { method: "prompts/list", capability: "prompts" },
} as const;

type ListName = keyof typeof LISTS;

/** All that a server says it has. */
export interface Offer {
  readonly info: ServerInfo;
  readonly tools: readonly Tool[];
  readonly lists: Readonly<Record<ListName, readonly Json[]>>;
}

async function listOf(session: Session, name: ListName, options: RequestOptions): Promise<readonly Json[]> {
  const { method, capability } = LISTS[name];
  if (!session.info.capabilities[capability]) return [];
  const { response } = await session.request({ method, params: {} }, options);
  if (response.kind === "result") return listOrEmpty(response.result[name]);
  if (response.kind === "error" && response.code === METHOD_NOT_FOUND) return [];
  const problem = response.kind === "fault" ? response.problem : response;
  throw unavailable({ ...problem, message: `cannot list the ${name}: ${problem.message}` });
}

export async function offerOf(session: Session, options: RequestOptions): Promise<Offer> {
  const lists = {
    resources: await listOf(session, "resources", options),
    resourceTemplates: await listOf(session, "resourceTemplates", options),
    prompts: await listOf(session, "prompts", options),
  };
  return { info: session.info, tools: [...session.tools.values()], lists };
}
