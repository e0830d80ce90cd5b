import { resolve } from "node:path";
import type { Problem } from "../model/problem.ts";
import type { Status } from "../model/result.ts";
import { compareTexts, suggest } from "../model/words.ts";
import type { Rondo } from "../rondo/rondo.ts";
import { type IncludedRow, includedEntries, judgeIncluded } from "./included.ts";
import { judgeTool, type ToolRow } from "./judge.ts";
import type { Ledger, Waiver } from "./ledger.ts";

/** One case of the gate. */
export interface Finding {
  readonly server: string;
  readonly name: string;
  readonly status: Status;
  readonly gaps: readonly Problem[];
  /** Absent where it is not about a listed tool. */
  readonly row?: ToolRow;
  /** Set where it is about a listed prompt or resource. */
  readonly included?: IncludedRow;
}

const STATUS = { pass: "passed", fail: "failed", skip: "skipped" } as const;

const inOrder = <T extends { readonly name: string }>(items: Iterable<T>): T[] =>
  [...items].sort((a, b) => compareTexts(a.name, b.name));

function includedFindings(ledger: Ledger): Finding[] {
  return includedEntries(ledger).map((entry) => {
    const { row, gaps } = judgeIncluded(ledger, entry);
    return { server: ledger.name, name: entry.label, status: STATUS[row.verdict], gaps, included: row };
  });
}

function toolFindings(ledger: Ledger): Finding[] {
  const { name: server, tools } = ledger;
  if (!tools || tools.size + includedEntries(ledger).length === 0) {
    const message = tools
      ? `the server "${server}" lists no tools`
      : `the server "${server}" was never asked for its tools`;
    return [{ server, name: "no tools", status: "failed", gaps: [{ message }] }];
  }
  return inOrder(tools.values()).map((tool) => {
    const { row, gaps } = judgeTool(ledger, tool);
    return { server, name: tool.name, status: STATUS[row.verdict], gaps, row };
  });
}

function staleWaiver({ kind, tool, place }: Waiver, ledgers: readonly Ledger[]): Finding[] {
  if (ledgers.some(({ tools }) => !tools)) return [];
  const listed = ledgers.flatMap(({ tools }) => [...(tools?.keys() ?? [])]);
  const skippable = kind === "skip" ? ledgers.flatMap(includedEntries).flatMap(({ waivedBy }) => waivedBy) : [];
  if (listed.includes(tool) || skippable.includes(tool)) return [];
  const gap = {
    message: `${kind} waives "${tool}", which the server does not list`,
    place,
    hint: `remove the waiver; ${suggest(tool, listed, "tools")}`,
  };
  return [{ server: (ledgers[0] as Ledger).name, name: tool, status: "failed", gaps: [gap] }];
}

/** A waiver is stale where no server of the rondos that hold it lists what it names. A base file gives one to many. */
function staleWaivers(ledgers: ReadonlyMap<Rondo, ReadonlyMap<string, Ledger>>): Finding[] {
  const holders = new Map<string, { waiver: Waiver; servers: Set<Ledger> }>();
  for (const [{ plan }, own] of ledgers) {
    for (const waiver of plan.coverage?.waivers ?? []) {
      const key = JSON.stringify([resolve(waiver.place.file), waiver.kind, waiver.tool]);
      const { servers } = holders.getOrInsert(key, { waiver, servers: new Set() });
      for (const ledger of own.values()) servers.add(ledger);
    }
  }
  return [...holders.values()].flatMap(({ waiver, servers }) => staleWaiver(waiver, [...servers]));
}

/** Sorted by server and tool. */
export function findingsOf(ledgers: ReadonlyMap<Rondo, ReadonlyMap<string, Ledger>>): Finding[] {
  const servers = inOrder(new Set([...ledgers.values()].flatMap((own) => [...own.values()])));
  const stale = staleWaivers(ledgers);
  return servers.flatMap((ledger) => [
    ...toolFindings(ledger),
    ...includedFindings(ledger),
    ...stale.filter(({ server }) => server === ledger.name),
  ]);
}
