import type { RE2JS } from "re2js";
import { lazy } from "../../base/lazy.ts";
import { compiledAt, QueryError } from "./error.ts";
import { nativeTest } from "./native-pattern.ts";
import { recent } from "./recent.ts";

export interface Pattern {
  readonly source: string;
  /** Whether the pattern matches anywhere in the text. */
  test(text: string): boolean;
  /** Of the first match: its first group that took part or, in a pattern without groups, all of it. */
  firstMatch(text: string): string | undefined;
  /** The replacement is literal: `$1` stays `$1`. */
  replaceAll(text: string, replacement: string): string;
}

/** A longer piece of a pattern could be a telling part of a secret, which masking would not recognise. */
const LONGEST_FRAGMENT = 7;

/** RE2's `test` builds an automaton as it goes, which pays off only over many texts or a long one. */
const [FEW_TESTS, SHORT_TEXT] = [3, 1000];

const re2 = lazy((): typeof import("re2js") => require("re2js"));

/** Compiles an RE2 pattern. Throws a QueryError. */
export const compilePattern: (source: string) => Pattern = recent((source) => {
  const [native, compiled] = [nativeTest(source), lazy(() => parse(source))];
  if (!native) compiled();
  let tests = 0;
  return {
    source,
    firstMatch(text) {
      const matcher = compiled().matcher(text);
      if (!matcher.find()) return undefined;
      const groups = Array.from({ length: matcher.groupCount() }, (_, index) => matcher.group(index + 1));
      return (groups.length > 0 ? groups.find((group) => group !== null) : matcher.group(0)) ?? "";
    },
    test: (text) =>
      native?.(text) ??
      (++tests <= FEW_TESTS && text.length < SHORT_TEXT ? compiled().matcher(text).find() : compiled().test(text)),
    replaceAll: (text, replacement) =>
      compiled()
        .matcher(text)
        .replaceAll(() => replacement),
  };
});

/** Tests whether a log holds this text or, where it is written `/pattern/`, matches. Throws a ProblemError. */
export function textOrPattern(text: string): (log: string) => boolean {
  if (!/^\/.+\/$/s.test(text)) return (log) => log.includes(text);
  return compiledAt(undefined, compilePattern, `(?m)${text.slice(1, -1)}`).test;
}

function parse(source: string): RE2JS {
  try {
    return re2().RE2JS.compile(source);
  } catch (error) {
    if (!(error instanceof re2().RE2JSSyntaxException)) throw error;
    throw explain(source, error.getDescription(), error.getPattern() ?? "");
  }
}

function explain(source: string, reason: string, fragment: string): QueryError {
  const offset = Math.max(source.indexOf(fragment), 0);
  if (/^\(\?<?[=!]/.test(fragment)) return new QueryError("RE2 patterns cannot look ahead or behind", { offset });
  if (/^\\[1-9k]/.test(fragment)) return new QueryError("RE2 patterns cannot refer back to a group", { offset });
  const isQuotable = fragment !== "" && fragment !== source && fragment.length <= LONGEST_FRAGMENT;
  const culprit = isQuotable ? ` at ${fragment}` : "";
  const hint = "a backslash makes a special character ordinary, as in \\( or \\*";
  return new QueryError(`invalid pattern: ${reason}${culprit}`, { offset, hint });
}
