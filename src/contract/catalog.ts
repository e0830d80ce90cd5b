import { type Entries, entriesOf, type OfferedList } from "../mcp/offered.ts";
import type { Session, Tool } from "../mcp/session.ts";
import { asFatal } from "../model/fatal.ts";
import type { Row } from "../model/row.ts";
import { refusingServers } from "../rondo/analysis/http-refusals.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { settingOf, withEnvironment } from "../run/environment/environment-pool.ts";
import { withoutHooks } from "../run/environment/hooks.ts";
import type { PlayContext } from "../run/services.ts";

export type Tools = ReadonlyMap<string, Tool>;

/** What one server has. A list is absent where it is not known. */
export type Listing = { readonly tools: Tools } & Partial<Record<OfferedList, Entries>>;

/** By the server's name. */
export type Catalog = ReadonlyMap<string, Listing>;

export interface Asked {
  /** All of the rondo's, unless given. */
  readonly servers?: ReadonlySet<string>;
  /** What to list besides the tools. */
  readonly lists?: readonly OfferedList[];
}

export type CatalogOf = (row: Row | undefined) => Catalog | undefined | Promise<Catalog>;

/** Stands for a server that the row expects to refuse it. */
export const UNASKED: Listing = { tools: new Map() };

const MOST_REMEMBERED = 64;

/** A list that fails is only unknown, and does not keep the tools from being checked. */
async function entriesIfListed(
  session: Session,
  list: OfferedList,
  context: PlayContext,
): Promise<Entries | undefined> {
  try {
    return await entriesOf(session, list, context);
  } catch (error) {
    context.signal.throwIfAborted();
    for (const problem of asFatal(error).problems) context.notify("warning", problem);
    return undefined;
  }
}

/** Seeds the workspace, starts the servers, reads their lists and stops them. No hook is played and no tool called. */
export function askServers(
  rondo: Rondo,
  context: PlayContext,
  row: Row | undefined,
  { servers, lists = [] }: Asked = {},
): Promise<Catalog> {
  return withEnvironment(withoutHooks(rondo), context, row, async (environment) => {
    const sessions = new Map<string, Session>();
    for (const name of rondo.servers.keys())
      if (!servers || servers.has(name)) sessions.set(name, await environment.session(name));
    const catalog = new Map<string, Listing>();
    for (const [name, session] of sessions) {
      const listing: Listing = { tools: session.tools };
      for (const list of lists) listing[list] = await entriesIfListed(session, list, context);
      catalog.set(name, listing);
    }
    return catalog;
  });
}

/** Asks once for each setting that the rows give to the servers. */
export function liveCatalogs(rondo: Rondo, context: PlayContext, what?: Asked): CatalogOf {
  const setting = settingOf(rondo);
  const refusingIn = refusingServers(rondo);
  const asked = new Map<string, Promise<Catalog>>();
  const ask = async (row: Row | undefined, refusing: ReadonlySet<string>): Promise<Catalog> => {
    const servers = (what?.servers ?? new Set(rondo.servers.keys())).difference(refusing);
    const catalog = await askServers(rondo, context, row, { ...what, servers });
    return new Map([...catalog, ...[...refusing].map((name) => [name, UNASKED] as const)]);
  };
  return (row) => {
    const refusing = refusingIn(row);
    const key = [setting(row), ...refusing].join("\n");
    // The newest makes way, since rows that go round their settings will need the oldest first.
    if (asked.size >= MOST_REMEMBERED && !asked.has(key)) asked.delete([...asked.keys()].at(-1) as string);
    return asked.getOrInsertComputed(key, () => ask(row, refusing));
  };
}
