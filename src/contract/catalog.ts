import type { Session, Tool } from "../mcp/session.ts";
import type { Row } from "../model/row.ts";
import { refusingServers } from "../rondo/analysis/http-refusals.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { settingOf, withEnvironment } from "../run/environment/environment-pool.ts";
import { withoutHooks } from "../run/environment/hooks.ts";
import type { PlayContext } from "../run/services.ts";

export type Tools = ReadonlyMap<string, Tool>;

/** The tools of each of a rondo's servers, by the server's name. */
export type Catalog = ReadonlyMap<string, Tools>;

export type CatalogOf = (row: Row | undefined) => Catalog | undefined | Promise<Catalog>;

/** Stands for the tools of a server that the row expects to refuse it. */
export const UNASKED: Tools = new Map();

const MOST_REMEMBERED = 64;

/** Seeds the workspace, starts the servers, lists their tools and stops them. No hook is played and no tool called. */
export function askServers(
  rondo: Rondo,
  context: PlayContext,
  row: Row | undefined,
  only?: ReadonlySet<string>,
): Promise<Catalog> {
  return withEnvironment(withoutHooks(rondo), context, row, async (environment) => {
    const sessions = new Map<string, Session>();
    for (const name of rondo.servers.keys())
      if (!only || only.has(name)) sessions.set(name, await environment.session(name));
    return new Map([...sessions].map(([name, { tools }]) => [name, tools]));
  });
}

/** Asks once for each setting that the rows give to the servers. */
export function liveCatalogs(rondo: Rondo, context: PlayContext, only?: ReadonlySet<string>): CatalogOf {
  const setting = settingOf(rondo);
  const refusingIn = refusingServers(rondo);
  const asked = new Map<string, Promise<Catalog>>();
  const ask = async (row: Row | undefined, refusing: ReadonlySet<string>): Promise<Catalog> => {
    const catalog = await askServers(rondo, context, row, (only ?? new Set(rondo.servers.keys())).difference(refusing));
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
