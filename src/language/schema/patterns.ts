import { lazy } from "../../base/lazy.ts";
import { compilePattern, type Pattern } from "../query/pattern.ts";
import { recent } from "../query/recent.ts";
import { translatePattern } from "./pattern-dialects.ts";

/** A class that holds half of a surrogate pair was written for an engine that counts UTF-16 units. */
const HALF_A_PAIR = /\\ud[89ab][\da-f]{2}[-\]]/i;

/**
 * A schema's pattern, or why it cannot be read. JSON Schema asks for ECMAScript in Unicode mode, so that reading comes
 * first. But servers publish whatever their own language accepts.
 */
export const readPattern: (source: string) => RegExp | SyntaxError = recent((source) => {
  const standard = attempt(() => new RegExp(source, HALF_A_PAIR.test(source) ? "" : "u"));
  return standard instanceof RegExp ? standard : attempt(() => new RegExp(translatePattern(source), "v"));
});

function attempt(compile: () => RegExp): RegExp | SyntaxError {
  try {
    return compile();
  } catch (error) {
    if (!(error instanceof SyntaxError)) throw error;
    return new SyntaxError(error.message.replace(/^Invalid regular expression: /, ""));
  }
}

const TOKEN =
  /\\[pPu]\{[^}]*\}|\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\x..|\\c.|\\.|\[(?:\\.|[^\]\\])*\]|\{\d+(?:,\d*)?\}|\(\?(?:<\w+>|.)|./gsu;

/** The parts of a pattern: each stands for one character, or is an opening, a closing, a quantifier or an anchor. */
export function tokensOf(source: string): string[] {
  return source.match(TOKEN) ?? [];
}

// A RegExp backtracks, and nothing can interrupt it. Where that could take long, RE2 does the same work in linear time.

/** Up to this length a RegExp is tried first, so that ordinary values never load RE2. */
const SHORT_TEXT = 100;
const MOST_STEPS = 1e9;

const OPEN_ENDED = /^(?:[*+]|\{\d+,\})$/;
const SAME_IN_RE2 = /^(?:[\w|)*+?^$]|\\[bB]|\{\d.*)$/;
/** Lookarounds, flags and references to groups. */
const NOT_IN_RE2 = /^(?:\(\?[^:]$|\\[1-9k])/;

const everyCharacter = lazy(() =>
  Array.from({ length: 0x110 }, (_, block) =>
    String.fromCodePoint(...Array.from({ length: 0x1000 }, (_, at) => block * 0x1000 + at).filter(isCharacter)),
  ).join(""),
);

function isCharacter(code: number): boolean {
  return code < 0xd800 || code > 0xdfff;
}

/** The two engines differ on `\s`, `.` and Unicode's classes, so the RegExp is asked which characters it takes. */
function classOf(token: string, flags: string): string {
  const spelled = (character = ""): string => `\\x{${character.codePointAt(0)?.toString(16)}}`;
  const runs = everyCharacter().match(new RegExp(`${token}+`, `g${flags}`)) ?? [];
  const ranges = runs.map((run) => `${spelled(run)}-${spelled([...run.slice(-2)].at(-1))}`);
  return ranges.length > 0 ? `[${ranges.join("")}]` : String.raw`[^\x00-\x{10ffff}]`;
}

function inRe2({ source, flags }: RegExp): Pattern | undefined {
  const tokens = tokensOf(source);
  if (flags === "" || tokens.some((token) => NOT_IN_RE2.test(token))) return undefined;
  const classes = new Map<string, string>();
  const translated = (token: string): string => {
    if (token.startsWith("(")) return "(?:";
    return SAME_IN_RE2.test(token) ? token : classes.getOrInsertComputed(token, () => classOf(token, flags));
  };
  try {
    return compilePattern(tokens.map(translated).join(""));
  } catch {
    // The pattern has a class inside a class, or a count past RE2's thousand.
    return undefined;
  }
}

/** The steps of a RegExp grow at worst with this power of the text's length. */
function powerOf({ source }: RegExp): number {
  const tokens = tokensOf(source);
  if (tokens.some((token, at) => OPEN_ENDED.test(token) && tokens[at - 1] === ")")) return Number.POSITIVE_INFINITY;
  const isAnchored = tokens[0] === "^" && !tokens.includes("|");
  return tokens.filter((token) => OPEN_ENDED.test(token)).length + Number(!isAnchored);
}

const powers = new WeakMap<RegExp, number>();
const linear = new WeakMap<RegExp, Pattern | undefined>();
const certain = new WeakMap<RegExp, RegExp>();

/**
 * A RegExp that runs out of steps or stack reports "no match". With the end of the text as a last choice there always
 * is a match, so finding none means that it gave up.
 */
function byRegExp(pattern: RegExp, text: string): boolean | undefined {
  // A match is certain, and spares a second RegExp for a pattern that differs in every row.
  if (pattern.test(text)) return true;
  const orEnd = certain.getOrInsertComputed(pattern, ({ source, flags }) => new RegExp(`${source}|($)`, flags));
  const found = orEnd.exec(text);
  return found ? found.at(-1) === undefined : undefined;
}

function byRe2(pattern: RegExp, text: string): boolean | undefined {
  return text.isWellFormed() ? linear.getOrInsertComputed(pattern, inRe2)?.test(text) : undefined;
}

/** Whether a schema's pattern matches. Undefined where the pattern cannot be read, or no engine can tell. */
export function matchesPattern(source: string, text: string): boolean | undefined {
  const pattern = readPattern(source);
  return pattern instanceof RegExp ? matchesRegExp(pattern, text) : undefined;
}

/** Whether a pattern from `readPattern` matches. Undefined where no engine can tell. */
export function matchesRegExp(pattern: RegExp, text: string): boolean | undefined {
  const isRisky = text.length > SHORT_TEXT && text.length ** powers.getOrInsertComputed(pattern, powerOf) > MOST_STEPS;
  const [first, second] = isRisky ? [byRe2, byRegExp] : [byRegExp, byRe2];
  return first(pattern, text) ?? second(pattern, text);
}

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
