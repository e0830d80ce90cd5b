import { diffArrays } from "diff";
import { checkTime } from "../../../base/time-budget.ts";
import { alignedTo, hasContent, isWordAt, piecesOf, unshuffled } from "./align.ts";
import { distinctRemedies, type Noise, type Remedy } from "./remedy.ts";

/** A stretch of a text in which two copies of a server disagree. */
interface Gap {
  /** The stable text between the gap before it, or the start of the line, and this one. */
  readonly before: string;
  readonly after: string;
  /** What each copy had there. */
  readonly texts: readonly string[];
}

/** These kinds of noise need no words around them to be recognised. */
const WELL_KNOWN = [
  "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}",
  String.raw`\d{4}-\d\d-\d\dT[\d:.]+(Z|[+-][\d:]+)?`,
  String.raw`\d+:\d\d:\d\d(\.\d+)?`,
].map((source) => ({ source, anywhere: new RegExp(source), whole: new RegExp(`^(?:${source})$`) }));

const MOST_LEADING_WORDS = 4;

/** Escapes a text for a pattern, and so that no template takes a part of it for a placeholder. */
const quoted = (text: string): string => text.replace(/[\\.+*?()|[\]{}^$<]/g, "\\$&").replaceAll("\n", "\\n");

function wildcardFor({ texts, after }: Gap): string {
  if (texts.every((text) => /^[\w.:+-]+$/.test(text))) return String.raw`[\w.:+-]+`;
  const any = texts.some((text) => text.includes("\n")) ? String.raw`[\s\S]*` : ".*";
  const next = piecesOf(after).slice(0, 2).join("");
  return next === "" ? any : `${any}?${quoted(next)}`;
}

/** The fewest of the words before a gap that stand nowhere else, but before other gaps. */
function leadFor({ before }: Gap, stable: readonly string[], gaps: readonly Gap[]): string {
  const pieces = piecesOf(before);
  let lead = "";
  for (let words = 1; words <= MOST_LEADING_WORDS && lead !== before; words++) {
    lead = pieces.slice(-2 * words).join("");
    const uses = stable.reduce((sum, text) => sum + text.split(lead).length - 1, 0);
    if (uses <= gaps.filter((gap) => gap.before.endsWith(lead)).length) break;
  }
  return lead;
}

/** A `/pattern/` for `mask` that covers this one of a text's gaps. `stable` is the rest of that text. */
function patternFor(gap: Gap, stable: readonly string[], gaps: readonly Gap[]): string {
  const known = WELL_KNOWN.find(({ whole }) => gap.texts.every((text) => whole.test(text)));
  if (known && !stable.some((text) => known.anywhere.test(text))) return `/${known.source}/`;
  // The words just before a time are its date, which is stable only for a day.
  if (known && hasContent(gap.before))
    return `/${quoted(piecesOf(gap.before).slice(0, 3).join(""))}.*?${known.source}/`;
  const wildcard = wildcardFor(gap);
  if (piecesOf(gap.before).length > 1) return `/${quoted(leadFor(gap, stable, gaps))}${wildcard}/`;
  const next = wildcard.endsWith("+") ? quoted(piecesOf(gap.after).slice(0, 2).join("")) : "";
  return `/(?m)^${quoted(gap.before)}${wildcard}${next}/`;
}

/** Past this many edits, two texts have too little in common for it to be worth finding. */
const MOST_EDITS = 2000;
const MOST_PATTERNS = 20;
const SHUFFLED: Remedy = { key: "none", value: "the order of its lines changes" };

/** What two copies of a server agree on in a text: stable parts, with a gap between each two. */
interface Outline {
  readonly stable: readonly string[];
  readonly gaps: readonly (readonly [first: string, second: string])[];
}

/** Runs of pieces that both texts have, or that they differ in. */
function runsOf(first: string[], second: string[]): [string, string][] {
  const hasOneLayout =
    first.length === second.length && first.every((piece, at) => isWordAt(at) || piece === second[at]);
  if (hasOneLayout) return first.map((piece, at) => [piece, second[at] as string]);
  const comparator = (own: string, other: string): boolean => {
    checkTime();
    return own === other;
  };
  const changes = diffArrays(first, second, { maxEditLength: MOST_EDITS, comparator });
  if (!changes) return [[first.join(""), second.join("")]];
  return changes.map(({ value, added, removed }) => [added ? "" : value.join(""), removed ? "" : value.join("")]);
}

function outlineOf(first: string, second: string): Outline {
  if (first === second) return { stable: [first], gaps: [] };
  const stable = [""];
  const gaps: [string, string][] = [];
  for (const [own, other] of runsOf(piecesOf(first), piecesOf(second))) {
    const since = stable.pop() as string;
    const last = gaps.at(-1);
    if (own === other) stable.push(since + own);
    // The spaces between two noisy words are no more stable than the words.
    else if (last && !hasContent(since)) {
      last[0] += since + own;
      last[1] += since + other;
      stable.push("");
    } else {
      gaps.push([own, other]);
      stable.push(since, "");
    }
  }
  return { stable, gaps };
}

/** A gap in which both copies had one word takes one word, and one in which they had no line break takes none. */
function fitsGap(text: string, copies: readonly string[]): boolean {
  const isOneWord = (each: string): boolean => piecesOf(each)[1] === each;
  if (copies.every(isOneWord)) return isOneWord(text);
  const spans = (each: string): boolean => each.includes("\n");
  return (text !== "" || copies.includes("")) && (!spans(text) || copies.some(spans));
}

/** Whether a text has the stable parts in their order, as whole words, with nothing but noise between them. */
function fits(text: string, { stable, gaps }: Outline): boolean {
  let length = 0;
  const ends = piecesOf(text).map((piece) => {
    length += piece.length;
    return length;
  });
  const borders = new Set([0, ...ends]);
  const standsAt = (part: string, at: number): boolean =>
    borders.has(at) && borders.has(at + part.length) && text.startsWith(part, at);
  let at = (stable[0] as string).length;
  if (!standsAt(stable[0] as string, 0)) return false;
  for (const [index, copies] of gaps.entries()) {
    const next = stable[index + 1] as string;
    let end = index === gaps.length - 1 ? text.length - next.length : at + Number(!copies.includes(""));
    while (end >= at && end < text.length && !standsAt(next, end)) end = text.indexOf(next, end + 1);
    if (end < at || !standsAt(next, end) || !fitsGap(text.slice(at, end), copies)) return false;
    at = end + next.length;
  }
  return at === text.length;
}

/** Where a text does not fit, its noisy words are still put aside, so that a diff shows only what matters. */
function withNoisyWordsOf(first: string, second: string, text: string): string {
  const [own, other, pieces] = [first, second, text].map(piecesOf) as [string[], string[], string[]];
  if (own.length !== other.length || own.length !== pieces.length) return text;
  return pieces.map((piece, at) => (isWordAt(at) && own[at] !== other[at] ? own[at] : piece)).join("");
}

function patternsOf(outlines: readonly Outline[]): Remedy[] {
  const stable = outlines.flatMap((outline) => outline.stable);
  const gaps = outlines.flatMap((outline) =>
    outline.gaps.map(
      (texts, index): Gap => ({
        before: outline.stable[index]?.split("\n").at(-1) as string,
        after: outline.stable[index + 1] as string,
        texts,
      }),
    ),
  );
  return distinctRemedies(
    gaps.slice(0, MOST_PATTERNS).map((gap) => ({ key: "mask", value: patternFor(gap, stable, gaps) })),
  );
}

/** The noise in a text, word by word. Where both copies have as many lines, each line is taken by itself. */
export function textNoise(first: string, second: string): Noise<string> {
  const isByLine = first.split("\n").length === second.split("\n").length;
  const partsOf = (text: string): string[] => (isByLine ? text.split("\n") : [text]);
  const own = partsOf(first);
  const reordered = unshuffled(own, partsOf(second));
  const others = reordered ?? partsOf(second);
  const outlines = own.map((part, index) => outlineOf(part, others[index] as string));
  const quiet = (part: string, index: number): string => {
    const [model, other, outline] = [own[index], others[index], outlines[index]];
    if (model === undefined || other === undefined || !outline) return part;
    return part === model || part === other || fits(part, outline) ? model : withNoisyWordsOf(model, other, part);
  };
  return {
    hasStablePart: outlines.some(({ stable }) => stable.some(hasContent)),
    remedies: [...patternsOf(outlines), ...(reordered ? [SHUFFLED] : [])],
    removeFrom(text) {
      const parts = partsOf(text);
      if (!reordered && parts.length === own.length) return parts.map(quiet).join("\n");
      const aligned = alignedTo(own, parts);
      if (reordered) return aligned.map(quiet).join("\n");
      // With a line more or less, each line is still held to its like, but stays where it is for the diff.
      const byPart = new Map(aligned.map((part, index) => [part, quiet(part, index)]));
      return parts.map((part) => byPart.get(part)).join("\n");
    },
  };
}
