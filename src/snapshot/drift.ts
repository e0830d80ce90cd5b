import { structuredPatch } from "diff";
import { type Difference, JsonMatcher, type Leniency } from "../check/json-match.ts";
import { isList, type Json, type JsonPath, tryParseJson, typeOf } from "../model/json.ts";
import { clip, commonStart, counted } from "../model/words.ts";
import { formatPath } from "../query/json-path.ts";
import { asData } from "./output.ts";

const MOST_LINES = 60;
const LONGEST_LINE = 240;
const CONTEXT_LINES = 2;
/** A diff of two long texts with little in common would take very long, and nobody would read it. */
const MOST_EDITS = 1000;

/** Two long lines, each from just before where they part. */
function changedLines(before: string, after: string, label = ""): string[] {
  const shared = commonStart(before, after);
  const from = shared > LONGEST_LINE / 2 ? shared - LONGEST_LINE / 4 : 0;
  const shown = (text: string): string => `${label}${from > 0 ? "…" : ""}${text.slice(from)}`;
  return [`- ${shown(before)}`, `+ ${shown(after)}`];
}

function textDrift(before: string, after: string): string[] {
  if (!before.includes("\n") && !after.includes("\n")) return changedLines(before, after);
  const patch = structuredPatch("", "", `${before}\n`, `${after}\n`, "", "", {
    context: CONTEXT_LINES,
    maxEditLength: MOST_EDITS,
  });
  if (!patch) return changedLines(JSON.stringify(before), JSON.stringify(after));
  return patch.hunks.flatMap(({ oldStart, lines }) => [
    ...(oldStart > 1 ? [`  … line ${oldStart}`] : []),
    ...lines.map((line) => `${line.charAt(0)} ${line.slice(1)}`),
  ]);
}

const labelOf = (path: JsonPath): string => (path.length > 0 ? `${formatPath(path)}: ` : "");

function* valueLines(before: Json | undefined, after: Json | undefined, path: JsonPath): Generator<string> {
  const label = labelOf(path);
  if (before === undefined) yield `+ ${label}${JSON.stringify(after)}`;
  else if (after === undefined) yield `- ${label}${JSON.stringify(before)}`;
  else if (isList(before) && isList(after)) yield* unevenListLines(before, after, path);
  else if (typeof before === "string" && typeof after === "string" && before.includes("\n"))
    yield* [`  ${label.trim()}`, ...textDrift(before, after)];
  else yield* changedLines(JSON.stringify(before), JSON.stringify(after), label);
}

/** To the matcher, two lists of different lengths are one difference. A diff shows them item by item. */
function* unevenListLines(before: readonly Json[], after: readonly Json[], path: JsonPath): Generator<string> {
  const exact = new JsonMatcher({ allFields: true });
  for (const [index, item] of before.entries()) yield* linesOf(exact.differences(item, after[index], [...path, index]));
  for (let index = before.length; index < after.length; index++)
    yield* valueLines(undefined, after[index], [...path, index]);
}

function* linesOf(differences: readonly Difference[]): Generator<string> {
  for (const { kind, path, wanted, found } of differences) {
    if (kind === "value") yield* valueLines(wanted as Json | undefined, found, path);
    else {
      yield "  items without a partner:";
      for (const item of wanted) yield* valueLines(item as Json, undefined, path);
      for (const item of found) yield* valueLines(undefined, item, path);
    }
  }
}

/** What a text holds to compare by value. Under a tolerance, so does a text that is one number. */
function comparable(text: string, { tolerance }: Leniency): Json | undefined {
  const spelled = tolerance && tryParseJson(text);
  return spelled !== undefined && typeOf(spelled) === "number" ? spelled : asData(text);
}

/** Undefined unless both texts are data. */
function bothAsData(baseline: string, output: string, leniency: Leniency): [Json, Json] | undefined {
  const [before, after] = [comparable(baseline, leniency), comparable(output, leniency)];
  return before === undefined || after === undefined ? undefined : [before, after];
}

function matcherFor(output: Json, { unordered, tolerance }: Leniency): JsonMatcher {
  return new JsonMatcher({ unordered, tolerance, roots: [output], allFields: true });
}

function differencesOf(baseline: string, output: string, leniency: Leniency): Difference[] | undefined {
  const data = bothAsData(baseline, output, leniency);
  return data && matcherFor(data[1], leniency).differences(...data);
}

export function sameOutput(baseline: string, output: string, leniency: Leniency): boolean {
  if (baseline === output) return true;
  const data = bothAsData(baseline, output, leniency);
  return data !== undefined && matcherFor(data[1], leniency).matches(...data);
}

/** Undefined for text, and where the whole value differs. */
export function firstDifferingPath(baseline: string, output: string, leniency: Leniency): string | undefined {
  const [first] = differencesOf(baseline, output, leniency) ?? [];
  return (first && formatPath(first.path)) || undefined;
}

/** How an output differs from its baseline: by path for JSON, and by line for text. Secrets must be masked already. */
export function drift(baseline: string, output: string, leniency: Leniency): string {
  const differences = differencesOf(baseline, output, leniency);
  const shown: string[] = [];
  let count = 0;
  for (const line of differences ? linesOf(differences) : textDrift(baseline, output))
    if (++count <= MOST_LINES) shown.push(clip(line, LONGEST_LINE));
  if (count > MOST_LINES) shown.push(`  … ${counted(count - MOST_LINES, "more line")}`);
  return shown.join("\n");
}
