import type { Panel } from "../../model/event.ts";
import type { CaseResult, Status } from "../../model/result.ts";
import type { FuzzFinding, ToolSearch } from "../../model/search.ts";
import { counted, grouped } from "../../model/words.ts";

function share(part: number, whole: number): string {
  return `${whole === 0 ? 0 : Math.round((100 * part) / whole)}%`;
}

function kindsIn(findings: readonly FuzzFinding[]): string {
  const kinds = Map.groupBy(findings, ({ kind }) => kind);
  return [...kinds].map(([kind, { length }]) => `${length} ${kind}`).join(", ");
}

/** A line for each finding, for the formats that have one field for them all. */
export function findingLines({ findings }: ToolSearch): string | undefined {
  return (
    findings.map(({ kind, args, message }) => `${kind}: ${message}: ${JSON.stringify(args)}`).join("\n") || undefined
  );
}

/** Adds up the cases of `fuzz`. The figures come from the cases alone, so that those of shards add up too. */
export class SearchTotals {
  readonly #tools: (ToolSearch & { readonly status: Status })[] = [];

  add({ search, status }: CaseResult): void {
    if (search?.calls) this.#tools.push({ ...search, status });
  }

  /** Undefined where no call was sent. */
  panel(): Panel | undefined {
    const tools = this.#tools;
    if (tools.length === 0) return undefined;
    const total = (figure: (tool: ToolSearch) => number): number => tools.reduce((sum, tool) => sum + figure(tool), 0);
    const [calls, accepted] = [total((tool) => tool.calls), total((tool) => tool.accepted)];
    const findings = total((tool) => tool.findings.length);
    return {
      key: "fuzz",
      title: `Fuzzing: ${counted(calls, "call")}, ${share(accepted, calls)} accepted, ${counted(findings, "finding")}`,
      head: ["tool", "calls", "accepted", "findings"],
      rows: tools.map((tool) => ({
        status: tool.status,
        cells: [
          tool.tool,
          grouped(tool.calls),
          share(tool.accepted, tool.calls),
          kindsIn(tool.findings) || (tool.status === "skipped" ? "not explored" : ""),
        ],
      })),
      data: { calls, accepted, findings },
    };
  }
}
