import { type CaseResult, isFlaky } from "../../model/result.ts";
import { FINDING_KINDS } from "../../model/search.ts";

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
