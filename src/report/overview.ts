import type { Panel, RunEvent, RunInfo } from "../base/event.ts";
import type { CaseResult } from "../base/result.ts";
import { clip, counted } from "../base/words.ts";
import { failureMessage } from "./outcome.ts";
import { type CauseCount, Suspects } from "./suspects/suspects.ts";
import { Tested } from "./tested.ts";

const MOST_LISTED = 50;
const LONGEST_MESSAGE = 80;

/** Sums up the cases that `xfail` has excused, by their reason. The memory that this takes does not grow with the rows. */
class KnownBugs {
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

/** Gathers what a report says of the run as a whole. */
export class Overview {
  readonly tested = new Tested();
  readonly suspects = new Suspects();
  readonly knownBugs = new KnownBugs();
  readonly #panels: Panel[] = [];

  get run(): RunInfo {
    return this.tested.run;
  }

  /** Takes every event. For a failed row, gives its cause. */
  observe(event: RunEvent): CauseCount | undefined {
    this.tested.observe(event);
    if (event.type === "panel") this.#panels.push(event.panel);
    if (event.type !== "case") return undefined;
    this.knownBugs.add(event.result);
    return this.suspects.add(event.result);
  }

  panels(): Panel[] {
    return [...this.knownBugs.panels(), ...this.#panels];
  }
}
