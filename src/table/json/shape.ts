import { addNew } from "../../model/collections.ts";
import { LIMITS } from "../../model/limits.ts";
import type { Problem } from "../../model/problem.ts";
import { grouped } from "../../model/words.ts";

function colonsIn(text: string): number {
  let count = 0;
  for (let at = text.indexOf(":"); at >= 0; at = text.indexOf(":", at + 1)) count++;
  return count;
}

/** The keys of a valid JSON object as they are written, repeats included, and how deep it goes. */
function outline(text: string): { keys: string[]; levels: number } {
  const keys: string[] = [];
  let levels = 0;
  for (let at = 0, depth = 0, open = 0; at < text.length; at++) {
    const char = text[at];
    if (char === '"') {
      open = at;
      for (at++; text[at] !== '"'; at++) if (text[at] === "\\") at++;
    } else if (char === "{" || char === "[") levels = Math.max(levels, ++depth);
    else if (char === "}" || char === "]") depth--;
    else if (char === ":" && depth === 1) keys.push(text.slice(open, at));
  }
  return { keys, levels };
}

/** What `JSON.parse` lets through in the text of an object, in which it found `keyCount` keys. */
export function shapeProblem(text: string, keyCount: number): Problem | undefined {
  if (text.length < LIMITS.jsonDepth * 2 && colonsIn(text) === keyCount) return undefined;
  const { keys, levels } = outline(text);
  if (levels > LIMITS.jsonDepth) {
    return { message: `the row is nested deeper than the limit of ${grouped(LIMITS.jsonDepth)} levels` };
  }
  if (keys.length === keyCount) return undefined;
  const seen = new Set<string>();
  const repeated = keys.map((key): string => JSON.parse(key)).find((key) => !addNew(seen, key));
  return { message: `duplicate column "${repeated}"`, hint: "rename or remove one of them" };
}
