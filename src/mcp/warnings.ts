import type { Problem } from "../model/problem.ts";
import type { ConnectOptions } from "./session.ts";

const MOST_KINDS = 100;

/** `kind` is needed where the message names an example, such as the first request that showed the flaw. */
export type Warn = (problem: Problem, kind?: string) => void;

/** Passes on only the first warning of each kind, since a server may earn it on every row. */
export function oncePerKind({ notify, warned = new Set() }: ConnectOptions): Warn {
  return (problem, kind = problem.message) => {
    if (warned.size >= MOST_KINDS || warned.has(kind)) return;
    warned.add(kind);
    notify("warning", problem);
  };
}
