import type { CallAction } from "../action/action.ts";
import type { ServerResponse } from "../action/call-output.ts";
import { type DescribeBinary, structuredOutput } from "../action/content.ts";
import {
  isList,
  isObject,
  type Json,
  mapStrings,
  parseJson,
  sameJson,
  sortedJson,
  tryParseJson,
} from "../model/json.ts";
import { Secrets } from "../model/secrets.ts";
import { parseData } from "../query/data.ts";
import type { Grab } from "../query/grab.ts";
import type { Pattern } from "../query/pattern.ts";
import { recent } from "../query/recent.ts";
import type { SnapshotSettings } from "../rondo/plan.ts";
import type { Snapshot } from "./baselines.ts";

const MASKED = "<<masked>>";
const BINARY = "<<binary>>";
const WORKSPACE = "<<workspace>>";

const byHash: DescribeBinary = (label, data) => {
  const bytes = Buffer.from(data, "base64");
  return `[${label}, ${bytes.length} bytes, sha256 ${Bun.CryptoHasher.hash("sha256", bytes, "hex")}]`;
};

/** The output as a baseline holds it: binary content stands as its hash. */
export function snapshotOutput(action: CallAction, response: ServerResponse): string {
  if (response.kind === "error") return response.message;
  const hashes: string[] = [];
  const text = action.text(action.stablePart?.(response.result) ?? response.result, (label, data) => {
    hashes.push(byHash(label, data));
    return hashes.at(-1) as string;
  });
  const structured = structuredOutput(response.result);
  if (structured === undefined || hashes.length === 0) return structured ?? text;
  // Structured output takes the place of the text, but does not speak for an image beside it.
  const data = parseJson(structured);
  return sortedJson({ ...(isObject(data) ? data : { output: data }), [BINARY]: hashes });
}

/** Only objects and lists are compared by value. The text `1.0` is not the text `1`. */
export function asData(text: string): Json | undefined {
  const data = /^\s*[[{]/.test(text) ? tryParseJson(text) : undefined;
  return isObject(data) || isList(data) ? data : undefined;
}

export function sameOutput(left: string, right: string): boolean {
  if (left === right) return true;
  const [leftData, rightData] = [asData(left), asData(right)];
  return leftData !== undefined && rightData !== undefined && sameJson(leftData, rightData);
}

function maskPath(text: string, grab: Grab, mayUnwrap = true): string {
  const data = parseData(text);
  if (data === undefined) return text;
  if (grab.find(data) !== undefined) return sortedJson(grab.replace(data, MASKED));
  if (!mayUnwrap || !isObject(data)) return text;
  // Many servers wrap their text as {"content": …}, and a path is meant for that text.
  const fields = Object.entries(data).map(([key, value]) => [
    key,
    typeof value === "string" ? maskPath(value, grab, false) : value,
  ]);
  return fields.some(([key, value]) => value !== data[key as string]) ? sortedJson(Object.fromEntries(fields)) : text;
}

/** In JSON, a pattern is meant for the strings if it matches any. On the whole text, `.*` would run on past them. */
function maskStrings(text: string, pattern: Pattern): string | undefined {
  const data = asData(text);
  const masked = data && mapStrings(data, (value) => pattern.replaceAll(value, MASKED));
  return data && masked && !sameJson(data, masked) ? sortedJson(masked) : undefined;
}

function applyMasks(text: string, masks: SnapshotSettings["masks"]): string {
  const patterns = masks.flatMap((mask) => ("pattern" in mask ? [mask.pattern] : []));
  const { true: forStrings = [], false: forText = [] } = Object.groupBy(patterns, (pattern) =>
    String(maskStrings(text, pattern) !== undefined),
  );
  const inData = (from: string): string => {
    const masked = masks.reduce((all, mask) => ("grab" in mask ? maskPath(all, mask.grab) : all), from);
    return forStrings.reduce((all, pattern) => maskStrings(all, pattern) ?? all, masked);
  };
  const inText = (from: string): string => forText.reduce((all, pattern) => pattern.replaceAll(all, MASKED), from);
  // Those for the text know the server's own layout, so they go first, unless they would break the JSON.
  const patterned = inText(text);
  return parseData(patterned) === undefined ? inText(inData(text)) : inData(patterned);
}

const spellingsOf = recent((folder) => {
  const spellings = new Secrets();
  spellings.add(folder);
  return spellings;
});

/** Takes out of an output whatever is expected to change from run to run. */
export function normalise(text: string, { step, workspace }: Snapshot, secrets: Secrets): string {
  const hidden = secrets.mask(workspace === undefined ? text : spellingsOf(workspace).mask(text, WORKSPACE));
  return step.snapshot.masks.length > 0 ? applyMasks(hidden, step.snapshot.masks) : hidden;
}
