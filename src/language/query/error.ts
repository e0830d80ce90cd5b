import { type Place, ProblemError } from "../../base/problem.ts";

/** A bad expression, path, pattern or schema. The caller knows where its source came from and adds the place. */
export class QueryError extends Error {
  readonly hint?: string;
  /** Where in the source the fault is, in UTF-16 units. */
  readonly offset?: number;

  constructor(message: string, details: { hint?: string; offset?: number } = {}) {
    super(message);
    this.hint = details.hint;
    this.offset = details.offset;
  }
}

/** Compiles an expression, path, pattern or schema, and gives a mistake in it its place. */
export function compiledAt<S, T>(place: Place | undefined, compile: (source: S) => T, source: S): T {
  try {
    return compile(source);
  } catch (error) {
    if (!(error instanceof QueryError)) throw error;
    const start = typeof source === "string" ? (place?.excerpt?.indexOf(source, (place.column ?? 1) - 1) ?? -1) : -1;
    const exact = place && start >= 0 && error.offset !== undefined;
    throw new ProblemError({
      message: error.message,
      hint: error.hint,
      place: exact ? { ...place, column: start + (error.offset ?? 0) + 1, length: 1 } : place,
    });
  }
}
