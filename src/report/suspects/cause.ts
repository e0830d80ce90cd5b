import { formatPlace } from "../../model/problem.ts";
import { type CaseResult, isFlaky } from "../../model/result.ts";
import { firstFailure } from "../outcome.ts";

const GAP = "…";
const LONGEST_CAUSE = 160;
/** Only so much of a message is looked at, so that a huge one costs no more than a short one. */
const LOOKED_AT = 600;

const WORD = /[\p{L}\p{N}]/u;
const QUOTED = /"(?:[^"\\]|\\.)*(?:"|$)|(?<!\w)'[^']*'(?!\w)|`[^`]*`/g;
/** Numbers, and words with a digit in them: ids, hashes, times and temporary paths. */
const NUMBERED = /(?<![\w./+-])[\w./+-]*\d(?:[\w.:/+-]*\w)?/g;
const GAPS = /…(?:[\s,.:/+-]*…)+/g;

function isWordAt(text: string, index: number): boolean {
  return WORD.test(text[index] ?? "");
}

/** The text with a gap wherever the value stands as a word of its own. */
function withGaps(text: string, value: string): string {
  let kept = "";
  let from = 0;
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, Math.max(at + 1, from))) {
    if (isWordAt(text, at - 1) || isWordAt(text, at + value.length)) continue;
    kept += text.slice(from, at) + GAP;
    from = at + value.length;
  }
  return kept + text.slice(from);
}

/** A message withGaps what changes from row to row. */
function generalised(message: string, values: readonly string[]): string {
  const present = values.filter((value) => WORD.test(value) && message.includes(value));
  const unquoted = message.replace(QUOTED, GAP);
  const text = present.sort((a, b) => b.length - a.length).reduce(withGaps, unquoted);
  const general = text.slice(0, LOOKED_AT).replace(NUMBERED, GAP).replace(GAPS, GAP).replace(/\s+/g, " ").trim();
  return general.length > LONGEST_CAUSE ? `${general.slice(0, LONGEST_CAUSE).toWellFormed()}${GAP}` : general;
}

export interface CauseName {
  /** Rows with the same key failed in the same way. */
  readonly key: string;
  readonly text: string;
  /** The text with the step's place, for when another step's cause reads the same. */
  readonly placedText?: string;
}

/** A step is known by its line and column, as its name may hold a value, or be that of another step. */
export function causeOf(result: CaseResult): CauseName {
  const { step, problem } = firstFailure(result);
  const general = generalised(problem?.message ?? result.status, result.row?.values ?? []);
  const message = isFlaky(result) ? `flaky: ${general}` : general;
  if (!step) return { key: message, text: message };
  const place = step.at && formatPlace(step.at);
  return {
    key: `${place ?? step.name}\n${message}`,
    text: `${step.name}: ${message}`,
    placedText: place && `${step.name} (${place}): ${message}`,
  };
}
