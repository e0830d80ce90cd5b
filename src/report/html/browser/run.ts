import type { PageCase, PageRun, PageSuite } from "../data.ts";

export interface Case extends Omit<PageCase, "suite" | "details"> {
  /** The case's place in the page, from 1, by which the address names it. */
  readonly id: number;
  readonly suite: PageSuite;
  readonly details: string;
}

export interface ShownRun extends PageRun {
  readonly cases: readonly Case[];
}

export function isFailure({ status }: Case): boolean {
  return status === "failed" || status === "errored";
}

/** The run, from the data that the page carries. */
export function runOf(run: PageRun, carried: readonly PageCase[]): ShownRun {
  let details = "";
  const cases = carried.map((one, at): Case => {
    details = one.details ?? details;
    return { ...one, id: at + 1, suite: run.suites[one.suite] as PageSuite, details };
  });
  return { ...run, cases };
}

/** `column=value` for each cell of a case's row. */
export function cellsOf({ suite, values = [] }: Case): string[] {
  return values.map((value, at) => `${suite.columns[at]}=${value}`);
}

/** A case's name, behind its suite's where there are several. */
export function titleOf({ suite, name }: Case, { suites }: Pick<PageRun, "suites">): string {
  return suites.length > 1 && !name.startsWith(`${suite.name}:`) ? `${suite.name} › ${name}` : name;
}
