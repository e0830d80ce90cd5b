import type { Panel } from "../../model/event.ts";
import type { CaseResult } from "../../model/result.ts";
import { clip, counted } from "../../model/words.ts";
import { failureMessage } from "../outcome.ts";

const MOST_LISTED = 50;
const LONGEST_MESSAGE = 80;

/** Sums up the cases that `xfail` has excused, by their reason. The memory that this takes does not grow with the rows. */
export class KnownBugs {
  count = 0;
  readonly #bugs = new Map<string, { readonly first: CaseResult; cases: number }>();

  add(result: CaseResult): void {
    if (result.xfail === undefined) return;
    this.count++;
    if (this.#bugs.size < MOST_LISTED) this.#bugs.getOrInsert(result.xfail, { first: result, cases: 0 });
    const bug = this.#bugs.get(result.xfail);
    if (bug) bug.cases++;
  }

  /** One panel, or none where there are no known bugs. */
  panels(): Panel[] {
    const lines = [...this.#bugs].map(([reason, { first, cases }]) => [
      reason,
      counted(cases, "case"),
      first.row?.source ?? first.suite.file,
      clip(failureMessage(first), LONGEST_MESSAGE),
    ]);
    const unlisted = this.#bugs.values().reduce((left, { cases }) => left - cases, this.count);
    if (unlisted > 0) lines.push(["others", counted(unlisted, "case"), "", ""]);
    const head = ["reason", "excuses", "first at", "which fails with"];
    const rows = lines.map((cells) => ({ cells }));
    return this.count === 0 ? [] : [{ key: "known_bugs", title: "Known bugs", head, rows }];
  }
}
