import type { LogCopy, RawEvidence } from "./evidence.ts";

/** A position in a file that the user wrote. Lines and columns count from 1. */
export interface Place {
  readonly file: string;
  /** Set where several sheets of that workbook are read. */
  readonly sheet?: string;
  readonly line?: number;
  readonly column?: number;
  /** How many characters to underline. */
  readonly length?: number;
  /** The text of that line. */
  readonly excerpt?: string;
}

/**
 * Something to tell the user. Its texts are whole and unescaped: secrets are masked,
 * and long values cut, in one place on the way to the reports.
 */
export interface Problem {
  /** One lower-case clause that names the cause, with no full stop. */
  readonly message: string;
  readonly place?: Place;
  /** What to do about it. */
  readonly hint?: string;
  readonly expected?: string;
  readonly actual?: string;
  /** Lines that start with `-` (expected), `+` (actual) or a space. */
  readonly diff?: string;
  /** Further labelled values, such as those that an expression read. */
  readonly facts?: readonly (readonly [label: string, value: string])[];
  /** What a process wrote to its standard error. Where it ends without a line break, it may end inside a secret. */
  readonly stderr?: string;
  /** What each of the rondo's services wrote meanwhile, likewise. */
  readonly services?: readonly (readonly [name: string, output: string])[];
  /** The whole logs of the programs that it is about, where the run keeps those. */
  readonly logs?: readonly LogCopy[];
  /** Under `--artifacts`: calls that it is about, and that are no step of its case. */
  readonly evidence?: RawEvidence;
  /** Of a server that exited as it was starting. */
  readonly exitCode?: number;
  /** Neither `ignore_errors` nor `rescue` clears it, and `xfail` does not excuse it. */
  readonly inexcusable?: boolean;
  /** A request that no fake API had an answer to, or a breach of an API's description. Only `xfail` excuses it. */
  readonly isUnanswered?: boolean;
  /** Between the server and the reference. Only `xfail` excuses it. */
  readonly isDifference?: boolean;
}

export function formatPlace({ file, sheet, line, column }: Place): string {
  // No sheet's name can hold a square bracket.
  const name = sheet === undefined ? file : `${file}[${sheet}]`;
  if (line === undefined) return name;
  return column === undefined ? `${name}:${line}` : `${name}:${line}:${column}`;
}

/** A place without its column and excerpt. */
export function lineOf({ file, sheet, line }: Place): Place {
  return { file, sheet, line };
}

/** The same for problems that say the same thing at the same place. */
export function problemKey({ place, message }: Problem): string {
  return `${place && formatPlace(place)} ${message}`;
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** Thrown where a value cannot be used. It fails the step that met it; met before the run, it is bad input. */
export class ProblemError extends Error {
  readonly others: readonly Problem[];

  constructor(
    readonly problem: Problem,
    ...others: Problem[]
  ) {
    super(problem.message);
    this.others = others;
  }
}

/** The problem of a ProblemError. Anything else is thrown on. */
export function problemOf(error: unknown): Problem {
  if (error instanceof ProblemError) return error.problem;
  throw error;
}

/** The problem that `attempt` throws, if it throws one. */
export function problemsIn(attempt: () => unknown): Problem[] {
  try {
    attempt();
    return [];
  } catch (error) {
    return [problemOf(error)];
  }
}

/** What `attempt` gives. A problem that it throws gets this place, unless it knows its own. */
export function placed<T>(placeOf: () => Place | undefined, attempt: () => T): T {
  try {
    return attempt();
  } catch (error) {
    if (!(error instanceof ProblemError) || error.problem.place) throw error;
    throw new ProblemError({ ...error.problem, place: placeOf() });
  }
}

/** Undefined for a value that could never work, where that is reported at another time. */
export function unlessProblem<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof ProblemError) return undefined;
    throw error;
  }
}
