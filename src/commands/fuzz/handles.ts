// The values by which one call names what another has made, and how well each fits an argument.

import { type Json, type JsonPath, textOf, textsIn } from "../../base/json.ts";
import { wordsOfName } from "../../base/words.ts";
import { leavesOf } from "../../language/schema/generate/paths.ts";
import type { CallOutput } from "../../steps/checks/call-output.ts";
import { type Call, type Feed, feedsOf } from "./trial.ts";
import { linksIn } from "./values.ts";

const MOST_HANDLES = 50;
const LONGEST_HANDLE = 200;
const KEY = /^(?:id|uuid|key|name|path|slug|number|token|handle|ref|code|sku|cursor|sha|email|username)$/;
const ROLE = /^(?:from|to|source|target|destination|parent)$/;
/** Under these names, a reply has a sentence. */
const PROSE = /^(?:result|content|text|message)$/;

/** The words of a name, in the singular. */
export function nounsOf(name: string): string[] {
  return wordsOfName(name).map((word) => word.replace(/ies$/, "y").replace(/(?<=[^s])s$/, ""));
}

export const sharedBy = (left: readonly string[], right: readonly string[]): number =>
  new Set(left).intersection(new Set(right)).size;

/** A place in a tool's arguments or reply. */
interface Named {
  /** The words of its own name, and the last of them. */
  readonly words: readonly string[];
  readonly head: string;
  /** Those of the names around it, and of the tool's. */
  readonly around: readonly string[];
}

export function namedAt(tool: string, path: JsonPath): Named {
  const names = path.filter((key) => typeof key === "string");
  const words = nounsOf(names.at(-1) ?? "id");
  return { words, head: words.at(-1) ?? "", around: [tool, ...names.slice(0, -1)].flatMap(nounsOf) };
}

export interface Handle extends Named {
  readonly tool: string;
  readonly value: string;
  /** Absent for one of the call's own arguments, which is the same on any server. */
  readonly source?: Omit<Feed, "to">;
}

/** Of a list, the first item stands for all. Only a tool that writes gives out more than keys. */
export function handlesOf(call: Call, output: CallOutput, isReadOnly: boolean): Handle[] {
  const { tool, args, id: from } = call;
  const [fed, sent] = [feedsOf(call).map(({ value }) => value), textsIn(args)];
  const own = [...leavesOf(args)]
    .filter(([, leaf]) => typeof leaf === "string" && !fed.includes(leaf))
    .map(([path, leaf]) => ({ ...namedAt(tool, path), tool, value: textOf(leaf) }))
    .filter(({ head }) => KEY.test(head));
  const isWanted = (value: string, path: JsonPath): boolean => {
    const { head } = namedAt(tool, path);
    if (value.length > LONGEST_HANDLE || value === "null" || path.some((key) => typeof key === "number" && key > 0))
      return false;
    return !PROSE.test(head) && (KEY.test(head) || !isReadOnly) && (value.length < 2 || !sent.includes(value));
  };
  const given = linksIn(output, isWanted, 1).map((link) => ({
    ...namedAt(tool, link.path),
    tool,
    value: link.value,
    source: from && { ...link, from },
  }));
  return [...own.slice(0, MOST_HANDLES), ...given.slice(0, MOST_HANDLES)];
}

/** The least fit that is taken for granted. A lower one is a guess, for a tool that refuses all else. */
export const GOOD_FIT = 3;

/** 0 where the handle does not fit the argument at all. */
export function fitOf(place: Named, present: Json, handle: Handle): number {
  if (typeof present !== "string" && !(typeof present === "number" && /^(?:0|[1-9]\d*)$/.test(handle.value))) return 0;
  const about = [...handle.words, ...handle.around];
  if (place.head === handle.head)
    return GOOD_FIT + 1 + 2 * sharedBy(place.words.slice(0, -1), about) + sharedBy(place.around, about);
  if (!KEY.test(handle.head)) return 0;
  const isNamed = sharedBy(place.words, about) > 0 || ROLE.test(place.head);
  return (isNamed ? GOOD_FIT : 1) + (handle.source ? 0.5 : 0);
}
