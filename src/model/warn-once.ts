import type { Notify } from "./event.ts";
import type { Problem } from "./problem.ts";
import { problemKey } from "./problem.ts";

const MOST_WARNINGS = 100;

export type WarnOnce = (warning: Problem) => void;

/** Passes each warning on once for its place, however many rows earn it. */
export function warnOnce(notify: Notify): WarnOnce {
  const said = new Set<string>();
  return (warning) => {
    const key = problemKey(warning);
    if (said.size >= MOST_WARNINGS || said.has(key)) return;
    said.add(key);
    notify("warning", warning);
  };
}
