import { resolve } from "node:path";
import { timestamp } from "../../base/duration.ts";
import type { JsonObject } from "../../base/json.ts";
import type { Problem } from "../../base/problem.ts";
import type { Status } from "../../base/result.ts";
import { compareTexts, suggest } from "../../base/words.ts";
import { ENTRY_WORDS, fitsTemplate, type OfferedList } from "../../mcp/offered.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import { judgeTool, type ToolRow, unasserted } from "./judge.ts";
import type { Ledger, ReadProof, Waiver } from "./ledger.ts";

/** One row of the manifest, for a prompt, a resource or a resource template. */
type IncludedRow = Pick<ToolRow, "server" | "verdict" | "asserted" | "detail"> & {
  readonly kind: string;
  readonly name: string;
};

interface IncludedEntry {
  readonly list: OfferedList;
  readonly name: string;
  /** Such as `prompt review`. */
  readonly label: string;
  /** The keys under `skip` that waive it. Its bare name is left to a tool that shares it. */
  readonly waivedBy: readonly string[];
}

/** All that `coverage.include` adds to a server's gate, sorted within each list. */
function includedEntries({ included, tools }: Ledger): IncludedEntry[] {
  return [...included].flatMap(([list, names]) =>
    [...names].sort(compareTexts).map((name) => {
      const label = `${ENTRY_WORDS[list]} ${name}`;
      return { list, name, label, waivedBy: tools?.has(name) ? [label] : [name, label] };
    }),
  );
}

/** Empty where it was never asked for. A template is asked for by any URI that fits it. */
function readsOf({ read }: Ledger, { list, name }: IncludedEntry): ReadProof[] {
  if (list !== "resourceTemplates") return [read[list].get(name) ?? []].flat();
  return [...read.resources.keys()].filter(fitsTemplate(name)).flatMap((uri) => read.resources.get(uri) ?? []);
}

function neverAsked({ list }: IncludedEntry): Problem {
  const what = { prompts: "gets it", resources: "reads it", resourceTemplates: "reads a URI that fits it" }[list];
  return { message: "never asked for", hint: `add a step that ${what} and checks its output` };
}

function judgeIncluded(ledger: Ledger, entry: IncludedEntry): { row: IncludedRow; gaps: Problem[] } {
  const waiver = entry.waivedBy.map((key) => ledger.waiver("skip", key)).find(Boolean);
  const reads = readsOf(ledger, entry);
  const asserted = reads.some((read) => read.asserted);
  const gap = reads.length === 0 ? neverAsked(entry) : unasserted(reads.some(({ failed }) => failed));
  const gaps = waiver || asserted ? [] : [gap];
  const row: IncludedRow = {
    server: ledger.name,
    kind: ENTRY_WORDS[entry.list],
    name: entry.name,
    verdict: waiver ? "skip" : asserted ? "pass" : "fail",
    asserted,
    detail: waiver ? `skip: ${waiver.reason}` : (gaps[0]?.message ?? "asserted"),
  };
  return { row, gaps };
}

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

/** `problems` fail the gate without being a listed tool's fault, and like `included` appear only where there are any. */
export function manifestOf(
  tools: readonly ToolRow[],
  included: readonly IncludedRow[],
  problems: readonly string[],
): JsonObject {
  const count = (verdict: ToolRow["verdict"]): number => tools.filter((row) => row.verdict === verdict).length;
  return {
    total_tools: tools.length,
    passed: count("pass"),
    skipped: count("skip"),
    failed: count("fail"),
    generated_at: timestamp(),
    tools,
    ...(included.length > 0 && { included }),
    ...(problems.length > 0 && { problems }),
  };
}
