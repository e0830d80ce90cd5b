import { hasContent, piecesOf } from "./words.ts";

/** A stretch of a text in which two copies of a server disagree. */
export interface Gap {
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
export function patternFor(gap: Gap, stable: readonly string[], gaps: readonly Gap[]): string {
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
