import { limitGarbage } from "../model/garbage.ts";
import { type Json, type JsonPath, parseJson } from "../model/json.ts";
import { endOfString } from "../model/json-tokens.ts";
import { afterSpace, jsonExtent } from "../query/text/json-extent.ts";

/** Parsed, JSON takes several times the memory of its text. So longer texts are parsed a part at a time. */
const LONGEST_PARSED = 2 ** 16;
/** Each level reads its text once more. */
const DEEPEST_SPLIT = 8;

/** What two values hold at one path. A side is undefined where it has nothing there. */
export interface JsonPart {
  readonly path: JsonPath;
  readonly before?: Json;
  readonly after?: Json;
}

/** Just past the value that begins at `start`, in valid JSON. It takes a fraction of the time of `jsonExtent`. */
function endOfValue(json: string, start: number): number {
  if (json[start] !== "[" && json[start] !== "{") return jsonExtent(json, start).end;
  for (let at = start, depth = 0; ; at++) {
    const character = json[at];
    if (character === '"') at = endOfString(json, at) - 1;
    else if (character === "[" || character === "{") depth++;
    else if ((character === "]" || character === "}") && --depth === 0) return at + 1;
  }
}

/** Whether two valid JSON values differ at most in their layout, as an output does from its unchanged baseline. */
function hasSameTokens(before: string, after: string): boolean {
  let [left, right] = [0, 0];
  while (left < before.length) {
    const end = before[left] === '"' ? endOfString(before, left) : left + 1;
    while (left < end) if (before.charCodeAt(left++) !== after.charCodeAt(right++)) return false;
    left = afterSpace(before, left);
    right = afterSpace(after, right);
  }
  return right === after.length;
}

/** The text of each item or field of a valid list or object, with its index or name. */
function* membersOf(json: string): Generator<[key: string | number, json: string], undefined> {
  let at = afterSpace(json, 1);
  for (let index = 0; at < json.length - 1; index++) {
    let key: string | number = index;
    if (json[0] === "{") {
      const end = endOfString(json, at);
      key = JSON.parse(json.slice(at, end));
      at = afterSpace(json, afterSpace(json, end) + 1);
    }
    const end = endOfValue(json, at);
    yield [key, json.slice(at, end)];
    at = afterSpace(json, afterSpace(json, end) + 1);
  }
}

function* pairedMembers(before: string, after: string): Generator<[key: string | number, string?, string?]> {
  const [left, right] = [membersOf(before), membersOf(after)];
  if (before[0] === "[") {
    for (const [index, item] of left) yield [index, item, right.next().value?.[1]];
    for (const [index, item] of right) yield [index, undefined, item];
    return;
  }
  const [was, is] = [new Map(left), new Map(right)];
  for (const [name, field] of was) yield [name, field, is.get(name)];
  for (const [name, field] of is) if (!was.has(name)) yield [name, undefined, field];
}

const isLong = (before: string, after: string): boolean => before.length + after.length > LONGEST_PARSED;
const areContainers = (before: string, after: string): boolean => before[0] === after[0] && /^[[{]/.test(before);

function* partsAt(path: JsonPath, before?: string, after?: string): Generator<JsonPart> {
  limitGarbage();
  if (before && after && hasSameTokens(before, after)) return;
  if (before && after && isLong(before, after) && areContainers(before, after) && path.length < DEEPEST_SPLIT) {
    for (const [key, left, right] of pairedMembers(before, after)) yield* partsAt([...path, key], left, right);
  } else yield { path, before: before && parseJson(before), after: after && parseJson(after) };
}

function isJson(text: string): boolean {
  const { isValid, end } = jsonExtent(text, 0);
  return isValid && end === text.length;
}

/** Two long lists, or two long objects, in parts that can be compared one by one. Undefined for any other texts. */
export function partsOfLongJson(baseline: string, output: string): Iterable<JsonPart> | undefined {
  if (!isLong(baseline, output) || !/^[[{]/.test(baseline)) return undefined;
  const [before, after] = [baseline, output].map((text) => text.replace(/\n$/, "")) as [string, string];
  return areContainers(before, after) && isJson(before) && isJson(after) ? partsAt([], before, after) : undefined;
}
