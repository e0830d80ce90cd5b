import { ownChanges } from "../../steps/checks/conduct.ts";
import type { Caller } from "./caller.ts";
import type { Player } from "./player.ts";
import type { Call } from "./trial.ts";

const MOST_READERS = 8;
/** So many read-only tools would hardly share a false hint. */
const ENOUGH_READERS = 3;

/** A log may be named by its day or its process. */
function globOf(path: string): string {
  return path.replace(/[*?[\]{}!\\]/g, "\\$&").replace(/\d(?:[\da-f-]*\d)?/g, "*");
}

/**
 * Learns on a new server what changes anyway: with a call of no tool, or with most of the other read-only tools.
 * Gives the calls that change something else, as the first to open a store does. They must come before a trial.
 */
export async function control(caller: Caller, others: readonly Player[]): Promise<Call[]> {
  const readers = others
    .values()
    .filter(({ target, isSlow }) => target.tool.readOnly && !isSlow)
    .flatMap((player) =>
      (player.plain().length > 0 ? player.maker().starts.slice(0, 1) : []).map((args) => player.call(args)),
    )
    .take(MOST_READERS)
    .toArray();
  const changesOf = async (calls: readonly Call[]): Promise<(readonly string[])[]> => {
    const all = [];
    for (const call of calls) all.push((await caller.play({ ...call, first: [] })).output?.conduct?.changes ?? []);
    return all;
  };
  await caller.renew();
  const atFirst = await changesOf(readers);
  const [idle = [], ...again] = await changesOf([{ tool: "refrain-control", args: {} }, ...readers]);
  const counts = Map.groupBy(
    again.flatMap((paths) => [...new Set(ownChanges(paths).map(globOf))]),
    (glob) => glob,
  );
  const common = [...counts].filter(([, { length }]) => length > readers.length / 2 || length >= ENOUGH_READERS);
  caller.mayChange = [
    ...new Set([...caller.mayChange, ...ownChanges(idle).map(globOf), ...common.map(([glob]) => glob)]),
  ];
  return readers
    .filter((_, at) => ownChanges(atFirst[at] ?? [], caller.mayChange).some((path) => !again[at]?.includes(path)))
    .map((call) => ({ ...call, isFixed: true }));
}
