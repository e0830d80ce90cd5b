import { tryParseJson } from "../../model/json.ts";
import { afterSpace, jsonExtent } from "../../model/json-scanner.ts";
import { grouped } from "../../model/words.ts";
import { firstEmbedded } from "./embedded.ts";

/** Words that other languages write into JSON. Any other word is not quoted, since it may be part of a secret. */
const FOREIGN_WORD = /-?Infinity\b|NaN\b|undefined\b|None\b|True\b|False\b/y;

export function positionOf(text: string, at: number): string {
  const before = text.slice(0, at);
  let line = 1;
  for (let end = before.indexOf("\n"); end >= 0; end = before.indexOf("\n", end + 1)) line++;
  return `line ${grouped(line)}, column ${grouped(at - before.lastIndexOf("\n"))}`;
}

/** Where JSON that was going well broke off, such as `NaN (line 1, column 7)`. */
export function breakAt(text: string, at: number): string {
  if (at >= text.length) return "its end, which comes too early";
  FOREIGN_WORD.lastIndex = at;
  const word = FOREIGN_WORD.exec(text)?.[0];
  return word ? `${word} (${positionOf(text, at)}), which JSON does not have` : positionOf(text, at);
}

function stopOf(text: string, blocks: readonly string[]): string {
  const start = afterSpace(text, 0);
  const { isValid, end } = jsonExtent(text, start);
  const isContainer = /[[{]/.test(text.charAt(start));
  if (blocks.length > 1 && tryParseJson(blocks[0] as string) !== undefined) return "its second block";
  if (!isValid && isContainer) return breakAt(text, end);
  const next = isValid && isContainer ? afterSpace(text, end) : start;
  if (next > start) return `${jsonExtent(text, next).isValid ? "a second value" : "prose"} (${positionOf(text, next)})`;
  FOREIGN_WORD.lastIndex = start;
  return FOREIGN_WORD.test(text) ? breakAt(text, start) : `prose (${positionOf(text, start)})`;
}

const isContainerText = (text: string): boolean => /^\s*[[{]/.test(text) && tryParseJson(text) !== undefined;

/** The `parse` that would make data of a text, if one would. */
export function parseHint(text: string, blocks: readonly string[] = [text]): string | undefined {
  if (
    blocks.filter(isContainerText).length > 1 ||
    (blocks.length > 1 && blocks.every((block) => tryParseJson(block) !== undefined))
  )
    return "parse: blocks gives a list, with an item for each block";
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  if (lines.length > 1 && lines.every((line) => tryParseJson(line) !== undefined))
    return "parse: lines gives a list, with an item for each line";
  return firstEmbedded(text)?.isValid ? "parse: embedded takes the JSON out of the text around it" : undefined;
}

/** Why a text is not JSON, as a clause. `blocks` are the content blocks that it was joined from. */
export function whyNotJson(text: string, blocks: readonly string[] = [text]): string {
  return text.trim() === "" ? "it is empty" : `the parse stopped at ${stopOf(text, blocks)}`;
}
