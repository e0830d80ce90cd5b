import { tokensOf } from "./tokens.ts";

interface Group {
  /** The length of the longest of the earlier alternatives. */
  longest: number;
  /** The length of the present alternative, without its last part, which a quantifier may yet multiply. */
  before: number;
  last: number;
}

const lengthOf = ({ longest, before, last }: Group): number => Math.max(longest, before + last);

/** About how long a text for a pattern gets, where each `+` and `*` stands for so many repeats. */
export function patternLength(source: string, repeats: number): number {
  const outer: Group[] = [];
  let group: Group = { longest: 0, before: 0, last: 0 };
  for (const token of tokensOf(source)) {
    const count = /^\{(\d+)/.exec(token)?.[1];
    if (count !== undefined) group.last *= Math.max(1, Number(count));
    else if (token === "+" || token === "*") group.last *= repeats;
    else if (token === "|") group = { longest: lengthOf(group), before: 0, last: 0 };
    else if (token.startsWith("(")) {
      outer.push(group);
      group = { longest: 0, before: 0, last: 0 };
    } else if (token !== "?") {
      const last = token === ")" ? lengthOf(group) : 1;
      if (token === ")") group = outer.pop() ?? group;
      group = { ...group, before: group.before + group.last, last };
    }
  }
  return lengthOf(group);
}
