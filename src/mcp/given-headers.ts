import { badInput, type FatalError } from "../model/fatal.ts";

/** The headers of `--header`, by name. */
export type GivenHeaders = ReadonlyMap<string, string>;

/** Header names are the same in any case, so a given one replaces its namesake however that is spelled. */
export function withHeaders<T>(own: Iterable<readonly [string, T]>, given: ReadonlyMap<string, T>): Map<string, T> {
  const replaced = new Set([...given.keys()].map((name) => name.toLowerCase()));
  return new Map([...[...own].filter(([name]) => !replaced.has(name.toLowerCase())), ...given]);
}

export function headersWithoutUrl(): FatalError {
  return badInput({ message: "--header has no effect on a server without a url" });
}
