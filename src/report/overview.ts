import type { Panel, RunEvent, RunInfo } from "../model/event.ts";
import { type CauseCount, Suspects } from "./suspects.ts";
import { KnownBugs } from "./tallies/known-bugs.ts";

/** Gathers what a report says of the run as a whole. */
export class Overview {
  run: RunInfo = {};
  readonly suspects = new Suspects();
  readonly knownBugs = new KnownBugs();
  readonly #panels: Panel[] = [];

  /** Takes every event. For a failed row, gives its cause. */
  observe(event: RunEvent): CauseCount | undefined {
    if (event.type === "start") this.run = event.run;
    if (event.type === "panel") this.#panels.push(event.panel);
    if (event.type !== "case") return undefined;
    this.knownBugs.add(event.result);
    return this.suspects.add(event.result);
  }

  panels(): Panel[] {
    return [...this.knownBugs.panels(), ...this.#panels];
  }
}
