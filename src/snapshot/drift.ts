import { structuredPatch } from "diff";
import { type Difference, JsonMatcher, type Leniency } from "../check/json-match.ts";
import { isList, isObject, type Json, type JsonPath, member, sameJson, tryParseJson, typeOf } from "../model/json.ts";
import { clip, commonStart, counted } from "../model/words.ts";
import { formatPath } from "../query/json-path.ts";
import { asData } from "./output.ts";
import { type JsonPart, partsOfLongJson } from "./parts.ts";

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

function* dataDrift(before: Json | undefined, after: Json | undefined, path: JsonPath): Generator<string> {
  const label = labelOf(path);
  if (before === undefined) yield `+ ${label}${JSON.stringify(after)}`;
  else if (after === undefined) yield `- ${label}${JSON.stringify(before)}`;
  else if (isList(before) && isList(after)) {
    for (let index = 0; index < Math.max(before.length, after.length); index++)
      yield* dataDrift(before[index], after[index], [...path, index]);
  } else if (isObject(before) && isObject(after)) {
    for (const key of new Set([...Object.keys(before), ...Object.keys(after)]))
      yield* dataDrift(member(before, key), member(after, key), [...path, key]);
  } else if (sameJson(before, after)) return;
  else if (typeof before === "string" && typeof after === "string" && before.includes("\n"))
    yield* [`  ${label.trim()}`, ...textDrift(before, after)];
  else yield* changedLines(JSON.stringify(before), JSON.stringify(after), label);
}

function differenceLines(difference: Difference): string[] {
  const { path } = difference;
  if (difference.kind === "value") return [...dataDrift(difference.wanted as Json | undefined, difference.found, path)];
  const lines = (sign: string, items: readonly unknown[]): string[] =>
    items.map((item) => `${sign} ${labelOf(path)}${JSON.stringify(item)}`);
  return ["  items without a partner:", ...lines("-", difference.wanted), ...lines("+", difference.found)];
}

/** What a text holds to compare by value. Under a tolerance, so does a text that is one number. */
function comparable(text: string, { tolerance }: Leniency): Json | undefined {
  const spelled = tolerance && tryParseJson(text);
  return spelled !== undefined && typeOf(spelled) === "number" ? spelled : asData(text);
}

/** Undefined unless both texts are data. Items without an order may pair up anywhere, so their lists stay whole. */
function partsOf(baseline: string, output: string, leniency: Leniency): Iterable<JsonPart> | undefined {
  const parts = leniency.unordered ? undefined : partsOfLongJson(baseline, output);
  if (parts) return parts;
  const [before, after] = [comparable(baseline, leniency), comparable(output, leniency)];
  return before === undefined || after === undefined ? undefined : [{ path: [], before, after }];
}

function matcherFor(output: Json, { unordered, tolerance }: Leniency): JsonMatcher {
  return new JsonMatcher({ unordered, tolerance, roots: [output], allFields: true });
}

function isSame({ before, after }: JsonPart, leniency: Leniency): boolean {
  return before !== undefined && after !== undefined && matcherFor(after, leniency).matches(before, after);
}

function* driftLines(baseline: string, output: string, leniency: Leniency): Generator<string> {
  const parts = partsOf(baseline, output, leniency);
  if (!parts) return yield* textDrift(baseline, output);
  for (const part of parts) {
    const { path, before, after } = part;
    if (before === undefined || after === undefined) yield* dataDrift(before, after, path);
    else if (!isSame(part, leniency))
      yield* matcherFor(after, leniency).differences(before, after, path).flatMap(differenceLines);
  }
}

export function sameOutput(baseline: string, output: string, leniency: Leniency): boolean {
  if (baseline === output) return true;
  const parts = partsOf(baseline, output, leniency);
  return parts !== undefined && Iterator.from(parts).every((part) => isSame(part, leniency));
}

/** Undefined for text, and where the whole value differs. */
export function firstDifferingPath(baseline: string, output: string, leniency: Leniency): string | undefined {
  const [before, after] = [asData(baseline), asData(output)];
  const [first] = before && after ? matcherFor(after, leniency).differences(before, after) : [];
  return (first && formatPath(first.path)) || undefined;
}

/** How an output differs from its baseline: by path for JSON, and by line for text. Secrets must be masked already. */
export function drift(baseline: string, output: string, leniency: Leniency): string {
  const shown: string[] = [];
  let count = 0;
  for (const line of driftLines(baseline, output, leniency))
    if (++count <= MOST_LINES) shown.push(clip(line, LONGEST_LINE));
  if (count > MOST_LINES) shown.push(`  … ${counted(count - MOST_LINES, "more line")}`);
  return shown.join("\n");
}
