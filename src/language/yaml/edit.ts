// Changes a YAML file by the offsets of its nodes, since writing the document out again would reformat it.

import { readFileSync } from "node:fs";
import { isCollection, isPair, type ParsedNode, type YAMLMap } from "yaml";
import { type JsonObject, sameJson } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { ProblemError } from "../../base/problem.ts";
import { writeAtomically } from "../../base/system/files/atomic-file.ts";
import { jsonOf } from "./node.ts";
import { Source } from "./source.ts";
import { readTree } from "./tree.ts";

export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

/** Where the last thing that is written ends. A block collection's own range may run on over comments. */
export function endOf(node: unknown): number {
  if (isPair(node)) return endOf(node.value ?? node.key);
  return isCollection(node) && !node.flow ? endOf(node.items.at(-1)) : (node as ParsedNode).range[1];
}

export function indentAt(text: string, offset: number): string {
  return " ".repeat(offset - text.lastIndexOf("\n", offset) - 1);
}

/** A block scalar's range takes in its last line break. */
export function beforeLineBreak(text: string, end: number): number {
  return text[end - 1] === "\n" ? end - (text[end - 2] === "\r" ? 2 : 1) : end;
}

/** Where one more pair of this map goes: in a block, behind any comment on its last line. */
export function behindPairs(text: string, map: YAMLMap.Parsed): number {
  const last = endOf(map.items.at(-1));
  const trailing = map.flow || text[last - 1] === "\n" ? "" : /^[^\r\n]*/.exec(text.slice(last))?.[0];
  return beforeLineBreak(text, last) + (trailing?.length ?? 0);
}

function applyEdits(text: string, edits: readonly Edit[]): string {
  const lineEnd = /\r?\n/.exec(text)?.[0] ?? "\n";
  let edited = "";
  let read = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    edited += text.slice(read, edit.start) + edit.text.replaceAll("\n", lineEnd);
    read = edit.end;
  }
  return edited + text.slice(read);
}

/**
 * The text with these edits, in its own line ends. Undefined unless they change just what `fieldsAt` says of the map
 * at each offset: YAML has more layouts than any editor foresees, so the result is read back before it is trusted.
 */
export function editedYaml(
  source: Source,
  edits: readonly Edit[],
  fieldsAt: (offset: number) => JsonObject | undefined,
): string | undefined {
  const text = applyEdits(source.text, edits);
  if (Buffer.byteLength(text) > LIMITS.rondoBytes) return undefined;
  try {
    const meant = jsonOf(readTree(source), ({ start }, fields) => ({ ...fields, ...fieldsAt(start) }));
    return sameJson(jsonOf(readTree(new Source(source.file, text))), meant) ? text : undefined;
  } catch (error) {
    if (error instanceof ProblemError) return undefined;
    throw error;
  }
}

const BYTE_ORDER_MARK = "\ufeff";

/** Gives the file this text, unless another run or a person has changed it since it was read. Says whether it has. */
export function rewriteSource(source: Source, text: string): boolean {
  const present = readFileSync(source.file, "utf8");
  const mark = present.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  if (present === mark + text) return true;
  if (present !== mark + source.text) return false;
  writeAtomically(source.file, mark + text);
  return true;
}
