import type { Notify } from "./event.ts";
import { formatPlace, type Problem } from "./problem.ts";

const MOST_WARNINGS = 100;

export type WarnOnce = (warning: Problem) => void;

/** Passes each warning on once for its place, however many rows earn it. */
export function warnOnce(notify: Notify): WarnOnce {
  const said = new Set<string>();
  return (warning) => {
    const key = `${warning.place && formatPlace(warning.place)} ${warning.message}`;
    if (said.size >= MOST_WARNINGS || said.has(key)) return;
    said.add(key);
    notify("warning", warning);
  };
}
