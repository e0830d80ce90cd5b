import { readFileSync } from "node:fs";
import type { YAMLMap } from "yaml";
import { unavailable } from "../model/fatal.ts";
import { type Json, sameJson } from "../model/json.ts";
import { LIMITS } from "../model/limits.ts";
import { ProblemError } from "../model/problem.ts";
import { writeAtomically } from "../system/files/atomic-file.ts";
import { jsonOf } from "../yaml/node.ts";
import { Source } from "../yaml/source.ts";
import { parseYaml, readTree } from "../yaml/tree.ts";
import { applyEdits, editableMaps, resultEdit } from "./inline-edits.ts";

const BYTE_ORDER_MARK = "\ufeff";

/** What a rondo's text says, with these baselines laid over it. */
function meaning(source: Source, baselines: ReadonlyMap<number, string> = new Map()): Json {
  return jsonOf(readTree(source), (node, fields) => {
    const text = baselines.get(node.start);
    return text === undefined ? fields : { ...fields, result: [{ type: "text", text }] };
  });
}

function editedText(
  source: Source,
  maps: ReadonlyMap<number, YAMLMap.Parsed>,
  baselines: ReadonlyMap<number, string>,
): string | undefined {
  const edits = [...baselines].map(([offset, baseline]) =>
    resultEdit(source.text, maps.get(offset) as YAMLMap.Parsed, baseline),
  );
  const text = applyEdits(source.text, edits);
  if (Buffer.byteLength(text) > LIMITS.rondoBytes) return undefined;
  try {
    // YAML has more layouts than any editor foresees, so the result is read back before it is trusted.
    return sameJson(meaning(new Source(source.file, text)), meaning(source, baselines)) ? text : undefined;
  } catch (error) {
    if (error instanceof ProblemError) return undefined;
    throw error;
  }
}

/** A rondo's text with baselines written into it, and the offsets of the steps that got one. */
export interface InlineEdit {
  readonly text: string;
  readonly offsets: ReadonlySet<number>;
}

/** Undefined where none of these baselines, given by their steps' offsets, can stand in the rondo. */
export function inlineEdit(source: Source, baselines: ReadonlyMap<number, string>): InlineEdit | undefined {
  if (baselines.size === 0) return undefined;
  const maps = editableMaps(parseYaml(source));
  const editable = new Map([...baselines].filter(([offset]) => maps.has(offset)));
  const text = editable.size > 0 ? editedText(source, maps, editable) : undefined;
  return text === undefined ? undefined : { text, offsets: new Set(editable.keys()) };
}

/** Refuses to write over what another run, or a person, has changed since the rondo was read. */
export function writeInline(source: Source, { text }: InlineEdit): void {
  const present = readFileSync(source.file, "utf8");
  const mark = present.startsWith(BYTE_ORDER_MARK) ? BYTE_ORDER_MARK : "";
  if (present === mark + text) return;
  if (present !== mark + source.text) {
    throw unavailable({
      message: `${source.file} was changed during the run, so no baseline was written into it`,
      hint: "run --update again",
    });
  }
  writeAtomically(source.file, mark + text);
}
