import { ENTRY_WORDS, fitsTemplate, type OfferedList } from "../mcp/offered.ts";
import type { Problem } from "../model/problem.ts";
import { compareTexts } from "../model/words.ts";
import { type ToolRow, unasserted } from "./judge.ts";
import type { Ledger, ReadProof } from "./ledger.ts";

/** One row of the manifest, for a prompt, a resource or a resource template. */
export type IncludedRow = Pick<ToolRow, "server" | "verdict" | "asserted" | "detail"> & {
  readonly kind: string;
  readonly name: string;
};

export interface IncludedEntry {
  readonly list: OfferedList;
  readonly name: string;
  /** Such as `prompt review`. */
  readonly label: string;
  /** The keys under `skip` that waive it. Its bare name is left to a tool that shares it. */
  readonly waivedBy: readonly string[];
}

/** All that `coverage.include` adds to a server's gate, sorted within each list. */
export function includedEntries({ included, tools }: Ledger): IncludedEntry[] {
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

export function judgeIncluded(ledger: Ledger, entry: IncludedEntry): { row: IncludedRow; gaps: Problem[] } {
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
