const TOKEN =
  /\\[pPu]\{[^}]*\}|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\x..|\\c.|\\.|\[(?:\\.|[^\]\\])*\]|\{\d+(?:,\d*)?\}|\(\?(?:<\w+>|.)|./gsu;

/** The parts of a pattern: each stands for one character, or is an opening, a closing, a quantifier or an anchor. */
export function tokensOf(source: string): string[] {
  return source.match(TOKEN) ?? [];
}
