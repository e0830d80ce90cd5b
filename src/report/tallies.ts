import type { Panel, RunEvent, Summary } from "../base/event.ts";
import type { Problem } from "../base/problem.ts";
import {
  type CaseCounts,
  type CaseResult,
  FINDING_KINDS,
  type FuzzFinding,
  failuresIn,
  isFlaky,
  noCases,
  type Status,
  type ToolSearch,
} from "../base/result.ts";
import { counted, grouped } from "../base/words.ts";
import { stopReasons } from "./outcome.ts";

/** A server may cause a warning on every row. */
export const MOST_NOTICES = 100;

/** Keeps a run's first warnings or notes and counts them all, for a format that has no place for them as they come. */
export class FirstNotices {
  count = 0;
  readonly #kept: Problem[] = [];

  constructor(readonly level: "warning" | "note") {}

  observe(event: RunEvent): void {
    if (event.type === "notice" && event.level === this.level && this.count++ < MOST_NOTICES)
      this.#kept.push(event.problem);
  }

  /** The notices that were kept since the last call. */
  take(): Problem[] {
    return this.#kept.splice(0);
  }
}

export interface SuiteTally {
  readonly file: string;
  /** Absent for a rondo that has no case. */
  readonly name?: string;
  readonly counts: CaseCounts;
  /** Whether it has some of its cases, but did not get to its end. */
  readonly isCutShort?: boolean;
}

export function isFinished({ name, isCutShort }: SuiteTally): boolean {
  return name !== undefined && !isCutShort;
}

export function suiteStatus({ counts, isCutShort }: SuiteTally): Status {
  if (failuresIn(counts) > 0) return "failed";
  return counts.passed > 0 && !isCutShort ? "passed" : "skipped";
}

/** Counts the cases of each rondo. The cases that a panel shows, such as coverage's, belong to none. */
export class SuiteTallies {
  readonly #byFile = new Map<string, SuiteTally>();
  readonly #isWhole = new Map<string | undefined, boolean>();
  #lastFile?: string;

  observe(event: RunEvent): void {
    if (event.type === "start")
      for (const file of event.run.rondos ?? []) this.#byFile.set(file, { file, counts: noCases() });
    if (event.type === "suite") this.#lastFile = event.suite.file;
    if (event.type === "suite-end") this.#isWhole.set(this.#lastFile, event.isWhole);
    if (event.type !== "case" || event.result.inPanel) return;
    const { suite, status } = event.result;
    let tally = this.#byFile.get(suite.file);
    if (tally?.name === undefined) {
      tally = { file: suite.file, name: suite.name, counts: noCases() };
      this.#byFile.set(suite.file, tally);
    }
    tally.counts[status]++;
  }

  /** Failing rondos first, then those that lack cases, and otherwise in the order of the run. */
  list(summary: Summary): SuiteTally[] {
    // A report that is cut off does not say how its last suite ended.
    const stoppedIn = stopReasons(summary).length > 0 ? this.#lastFile : undefined;
    const rank = (tally: SuiteTally): number => (failuresIn(tally.counts) > 0 ? 0 : isFinished(tally) ? 2 : 1);
    const tallies = [...this.#byFile.values()].map((tally) => ({
      ...tally,
      isCutShort: tally.name !== undefined && !(this.#isWhole.get(tally.file) ?? tally.file !== stoppedIn),
    }));
    return tallies.sort((a, b) => rank(a) - rank(b));
  }
}

/** Something besides its status that sets a case apart. */
export interface Trait {
  /** Names the trait in the address of the HTML page. */
  readonly key: string;
  /** The word beside one case. */
  readonly badge: string;
  /** The words that follow a count of one, and of several. */
  readonly counted: readonly [string, string];
  has(result: CaseResult): boolean;
}

const TRAITS: readonly Trait[] = [
  {
    key: "differs",
    badge: "differs",
    counted: ["with a difference", "with differences"],
    has: ({ steps }) => steps.some(({ problems }) => problems.some(({ isDifference }) => isDifference)),
  },
  { key: "flaky", badge: "flaky", counted: ["flaky", "flaky"], has: isFlaky },
  {
    key: "known-bug",
    badge: "known bug",
    counted: ["known bug", "known bugs"],
    has: ({ xfail }) => xfail !== undefined,
  },
  {
    key: "skipped-baseline",
    badge: "baseline left out",
    counted: ["with a baseline left out", "with baselines left out"],
    has: ({ steps }) => steps.some(({ skippedBaseline }) => skippedBaseline),
  },
  {
    key: "carried-over",
    badge: "carried over",
    counted: ["carried over", "carried over"],
    has: ({ carriedOver }) => carriedOver !== undefined,
  },
  ...FINDING_KINDS.map(
    (kind): Trait => ({
      key: kind,
      badge: kind,
      counted: [`with ${kind}`, `with ${kind}`],
      has: ({ search }) => search?.findings.some((finding) => finding.kind === kind) === true,
    }),
  ),
];

export interface TraitCount {
  readonly trait: Trait;
  readonly count: number;
  readonly word: string;
}

/** Counts the cases that have each trait. */
export class TraitCounts {
  readonly #counts = new Map<Trait, number>();

  /** Counts a case, and gives its traits. */
  add(result: CaseResult): Trait[] {
    const traits = TRAITS.filter((trait) => trait.has(result));
    for (const trait of traits) this.#counts.set(trait, (this.#counts.get(trait) ?? 0) + 1);
    return traits;
  }

  /** The traits that some case has. */
  list(): TraitCount[] {
    return TRAITS.flatMap((trait) => {
      const count = this.#counts.get(trait);
      return count ? [{ trait, count, word: trait.counted[count === 1 ? 0 : 1] }] : [];
    });
  }
}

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
