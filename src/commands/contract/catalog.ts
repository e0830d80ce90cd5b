import { asFatal } from "../../base/fatal.ts";
import type { Row } from "../../base/row.ts";
import { type Entries, entriesOf, type OfferedList } from "../../mcp/offered.ts";
import type { Session, Tool } from "../../mcp/session.ts";
import { refusingServers } from "../../rondo/analysis/http-errors.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { firstRow } from "../../rondo/rows.ts";
import type { Selection } from "../../rondo/scan.ts";
import type { Environment } from "../../run/environment/environment.ts";
import { settingOf, withEnvironment } from "../../run/environment/environment-pool.ts";
import { stackKeyOf } from "../../run/environment/stack-keeper.ts";
import type { PlayContext } from "../../run/hooks.ts";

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
  /** Also asks a server that the row expects an HTTP error from. */
  readonly despiteHttpErrors?: boolean;
}

export type CatalogOf = (row: Row | undefined) => Catalog | undefined | Promise<Catalog>;

/** Stands for a server that the row expects an HTTP error from. */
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

/** A row that expects to be refused would see no tools. */
export async function firstRowLetIn({ rondo, rows }: Selection): Promise<Row | undefined> {
  const refusingIn = refusingServers(rondo);
  for await (const batch of rows()) for (const row of batch) if (refusingIn(row).size === 0) return row;
  return firstRow(rows());
}

/** Seeds the workspace, lends the rondo's servers and stops them. No hook is played. */
export function withServersOf<T>(
  rondo: Rondo,
  context: PlayContext,
  row: Row | undefined,
  use: (environment: Environment) => Promise<T>,
): Promise<T> {
  return withEnvironment(
    { ...rondo, plan: { ...rondo.plan, before: [], after: [], isolate: "none" } },
    context,
    row,
    use,
  );
}

/** Starts the servers and reads their lists. No tool is called. */
function askServers(
  rondo: Rondo,
  context: PlayContext,
  row: Row | undefined,
  servers: ReadonlySet<string>,
  lists: readonly OfferedList[],
): Promise<Catalog> {
  return withServersOf(rondo, context, row, async (environment) => {
    const sessions = new Map<string, Session>();
    for (const name of rondo.servers.keys()) if (servers.has(name)) sessions.set(name, await environment.session(name));
    const catalog = new Map<string, Listing>();
    for (const [name, session] of sessions) {
      const listing: Listing = { tools: session.tools };
      for (const list of lists) listing[list] = await entriesIfListed(session, list, context);
      catalog.set(name, listing);
    }
    return catalog;
  });
}

/** Asks servers what they have. No tool is called, so rondos and rows with the same settings get the same answer. */
export class Catalogs {
  readonly #asked = new Map<string, Promise<Catalog>>();

  constructor(private readonly context: PlayContext) {}

  of(rondo: Rondo, what: Asked = {}): (row: Row | undefined) => Promise<Catalog> {
    const { servers = new Set(rondo.servers.keys()), lists = [], despiteHttpErrors } = what;
    const ofRondo = Bun.hash(JSON.stringify([stackKeyOf(rondo), [...servers].sort(), lists]));
    const setting = settingOf(rondo);
    const unaskedIn = despiteHttpErrors ? () => new Set<string>() : refusingServers(rondo);
    const ask = async (row: Row | undefined, unasked: ReadonlySet<string>): Promise<Catalog> => {
      const catalog = await askServers(rondo, this.context, row, servers.difference(unasked), lists);
      return new Map([...catalog, ...[...unasked].map((name) => [name, UNASKED] as const)]);
    };
    return (row) => {
      const unasked = unaskedIn(row);
      return this.#remembered([ofRondo, setting(row), ...unasked].join("\n"), () => ask(row, unasked));
    };
  }

  #remembered(key: string, ask: () => Promise<Catalog>): Promise<Catalog> {
    const asked = this.#asked;
    // The newest makes way, since rows that go round their settings will need the oldest first.
    if (asked.size >= MOST_REMEMBERED && !asked.has(key)) asked.delete([...asked.keys()].at(-1) as string);
    return asked.getOrInsertComputed(key, ask);
  }
}
