import { structuredPatch } from "diff";
import { isList, isObject, type Json, type JsonPath, typeOf } from "../../base/json.ts";
import { clip, commonStart, counted } from "../../base/words.ts";
import { recentJson } from "../../language/query/data.ts";
import { formatPath } from "../../language/query/json-path.ts";
import { type Difference, JsonMatcher, type Leniency } from "../../steps/checks/json-match.ts";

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

type AddLines = (lines: readonly string[]) => void;

function valueLines(before: Json | undefined, after: Json | undefined, path: JsonPath): string[] {
  const label = labelOf(path);
  if (before === undefined) return [`+ ${label}${JSON.stringify(after)}`];
  if (after === undefined) return [`- ${label}${JSON.stringify(before)}`];
  if (typeof before === "string" && typeof after === "string" && before.includes("\n"))
    return [`  ${label.trim()}`, ...textDrift(before, after)];
  return changedLines(JSON.stringify(before), JSON.stringify(after), label);
}

function addDifference({ kind, path, wanted, found }: Difference, add: AddLines): void {
  if (kind === "items") {
    add(["  items without a partner:"]);
    for (const item of wanted) add(valueLines(item as Json, undefined, path));
    for (const item of found) add(valueLines(undefined, item, path));
  } else if (isList(wanted) && isList(found)) {
    // To the matcher, two lists of different lengths are one difference. A diff shows them item by item.
    const exact = new JsonMatcher({ allFields: true });
    for (const [index, item] of wanted.entries())
      exact.eachDifference(item, found[index], [...path, index], (inner) => addDifference(inner, add));
    for (let index = wanted.length; index < found.length; index++)
      add(valueLines(undefined, found[index], [...path, index]));
  } else add(valueLines(wanted as Json | undefined, found, path));
}

/** The list or object that a text holds, to compare by value. Under a tolerance, a number is compared so too. */
function comparable(text: string, { tolerance }: Leniency): Json | undefined {
  const json = recentJson(text);
  if (isList(json) || isObject(json)) return json;
  return tolerance && json !== undefined && typeOf(json) === "number" ? json : undefined;
}

/** Undefined unless both texts are data. */
function bothAsData(baseline: string, output: string, leniency: Leniency): [Json, Json] | undefined {
  // The output was read last, so asking for it first keeps it among the recent texts.
  const [after, before] = [comparable(output, leniency), comparable(baseline, leniency)];
  return before === undefined || after === undefined ? undefined : [before, after];
}

function matcherFor(output: Json, { unordered, tolerance }: Leniency): JsonMatcher {
  return new JsonMatcher({ unordered, tolerance, roots: [output], allFields: true });
}

export function sameOutput(baseline: string, output: string, leniency: Leniency): boolean {
  if (baseline === output) return true;
  const data = bothAsData(baseline, output, leniency);
  return data !== undefined && matcherFor(data[1], leniency).matches(...data);
}

/** Undefined for text, and where the whole value differs. */
export function firstDifferingPath(baseline: string, output: string, leniency: Leniency): string | undefined {
  const data = bothAsData(baseline, output, leniency);
  const [first] = data ? matcherFor(data[1], leniency).differences(...data) : [];
  return (first && formatPath(first.path)) || undefined;
}

/** How an output differs from its baseline: by path for JSON, and by line for text. Secrets must be masked already. */
export function drift(baseline: string, output: string, leniency: Leniency): string {
  const shown: string[] = [];
  let count = 0;
  const add: AddLines = (lines) => {
    for (const line of lines) if (++count <= MOST_LINES) shown.push(clip(line, LONGEST_LINE));
  };
  const data = bothAsData(baseline, output, leniency);
  if (data) matcherFor(data[1], leniency).eachDifference(...data, [], (difference) => addDifference(difference, add));
  else add(textDrift(baseline, output));
  if (count > MOST_LINES) shown.push(`  … ${counted(count - MOST_LINES, "more line")}`);
  return shown.join("\n");
}
