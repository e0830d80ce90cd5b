import { entriesOf, type OfferedList } from "../mcp/offered.ts";
import type { RequestOptions, ServerInfo, Session, Tool } from "../mcp/session.ts";
import type { Json } from "../model/json.ts";

/** All that a server says it has. */
export interface Offer {
  readonly info: ServerInfo;
  readonly tools: readonly Tool[];
  readonly lists: Readonly<Record<OfferedList, readonly Json[]>>;
}

export async function offerOf(session: Session, options: RequestOptions): Promise<Offer> {
  const listOf = async (list: OfferedList): Promise<Json[]> => [...(await entriesOf(session, list, options)).values()];
  const lists = {
    resources: await listOf("resources"),
    resourceTemplates: await listOf("resourceTemplates"),
    prompts: await listOf("prompts"),
  };
  return { info: session.info, tools: [...session.tools.values()], lists };
}
