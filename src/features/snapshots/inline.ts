import { readFileSync } from "node:fs";
import {
  CST,
  type Document,
  isAlias,
  isCollection,
  isMap,
  isNode,
  isPair,
  isScalar,
  isSeq,
  Lexer,
  type Pair,
  type ParsedNode,
  type Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import { unavailable } from "../../base/fatal.ts";
import { type Json, sameJson } from "../../base/json.ts";
import { LIMITS } from "../../base/limits.ts";
import { ProblemError } from "../../base/problem.ts";
import { writeAtomically } from "../../base/system/files/atomic-file.ts";
import { jsonOf } from "../../language/yaml/node.ts";
import { doubleQuoted, quoted, readable } from "../../language/yaml/scalars.ts";
import { Source } from "../../language/yaml/source.ts";
import { parseYaml, readTree } from "../../language/yaml/tree.ts";

interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

type StepMap = YAMLMap.Parsed;

/** The maps that can take a `result` without it showing anywhere else through an alias, by their offsets. */
function editableMaps(document: Document): Map<number, StepMap> {
  const aliased = new Set<string>();
  visit(document, { Alias: (_, { source }) => void aliased.add(source) });
  const isShared = (node: unknown): boolean =>
    isNode(node) && !isAlias(node) && node.anchor !== undefined && aliased.has(node.anchor);
  const maps = new Map<number, StepMap>();
  visit(document, {
    Node(_, node) {
      if (isShared(node)) return visit.SKIP;
      if (!isMap(node)) return undefined;
      const result = node.get("result", true);
      const parts: unknown[] = [];
      if (isNode(result)) visit(result, (_key, part) => void parts.push(part));
      if (!parts.some(isShared)) maps.set((node as StepMap).range[0], node as StepMap);
      return undefined;
    },
  });
  return maps;
}

/** Where the last thing that is written ends. A block collection's own range may run on over comments. */
function endOf(node: unknown): number {
  if (isPair(node)) return endOf(node.value ?? node.key);
  return isCollection(node) && !node.flow ? endOf(node.items.at(-1)) : (node as ParsedNode).range[1];
}

function flowResult(baseline: string, asJson: boolean): string {
  return asJson
    ? `"result": [{"type": "text", "text": ${doubleQuoted(baseline)}}]`
    : `result: [{type: text, text: ${quoted(baseline)}}]`;
}

/** A block scalar would swallow a comment on its last line, or one that follows it at its own depth. */
function endsBlockScalar(text: string, at: number, indent: number): boolean {
  const shallower = new RegExp(String.raw`(?:\r?\n {0,${indent - 1}})+(?:\S|$)`, "y");
  shallower.lastIndex = at;
  return shallower.test(text);
}

function blockResult(baseline: string, indent: string, mayUseLines: boolean): string {
  const scalar = mayUseLines ? readable(baseline, `${indent}      `) : quoted(baseline);
  return `result:\n${indent}  - type: text\n${indent}    text: ${scalar}`;
}

function indentAt(text: string, offset: number): string {
  return " ".repeat(offset - text.lastIndexOf("\n", offset) - 1);
}

/** A block scalar's range takes in its last line break. */
function beforeLineBreak(text: string, end: number): number {
  return text[end - 1] === "\n" ? end - (text[end - 2] === "\r" ? 2 : 1) : end;
}

function commentsIn(yaml: string): string[] {
  const lexemes = [...new Lexer().lex(yaml)];
  return lexemes.filter((lexeme, index) => lexeme.startsWith("#") && lexemes[index - 1] !== CST.SCALAR);
}

/** Where a `result` has one block of text, only that text needs to change. */
function textEdit(text: string, result: unknown, baseline: string): Edit | undefined {
  const [block, another] = isSeq(result) ? result.items : [];
  if (!isMap(block) || another || block.get("type") !== "text") return undefined;
  const scalar = block.get("text", true) as Scalar.Parsed | undefined;
  if (!isScalar(scalar) || scalar.source === "") return undefined;
  const [start, end] = [scalar.range[0], beforeLineBreak(text, scalar.range[1])];
  if (/^[|>].*#/.test(text.slice(start, end))) return undefined;
  const indent = `${indentAt(text, (block as StepMap).range[0])}  `;
  if (block.flow)
    return { start, end, text: scalar.type === "QUOTE_DOUBLE" ? doubleQuoted(baseline) : quoted(baseline) };
  return {
    start,
    end,
    text: endsBlockScalar(text, end, indent.length) ? readable(baseline, indent) : quoted(baseline),
  };
}

function pairEdit(text: string, map: StepMap, present: StepMap["items"][number] | undefined, baseline: string): Edit {
  const last = endOf(present ?? map.items.at(-1));
  const trailing = present || map.flow || text[last - 1] === "\n" ? "" : /^[^\r\n]*/.exec(text.slice(last))?.[0];
  const end = beforeLineBreak(text, last) + (trailing?.length ?? 0);
  const start = present?.key.range[0] ?? end;
  const indent = indentAt(text, present ? start : map.range[0]);
  const pair = map.flow
    ? flowResult(baseline, (map.items[0] as Pair<Scalar.Parsed>).key.type === "QUOTE_DOUBLE")
    : blockResult(baseline, indent, endsBlockScalar(text, end, indent.length + 6));
  if (!present) return { start, end, text: (map.flow ? ", " : `\n${indent}`) + pair };
  // The comments among the old blocks move above the new one.
  return { start, end, text: [...commentsIn(indent + text.slice(start, end)), pair].join(`\n${indent}`) };
}

/** Sets one step's `result`, and touches nothing around it. */
function resultEdit(text: string, map: StepMap, baseline: string): Edit {
  const present = map.items.find(({ key }) => isScalar(key) && key.value === "result");
  const edit = textEdit(text, present?.value, baseline) ?? pairEdit(text, map, present, baseline);
  return { ...edit, text: edit.text.replaceAll("\n", /\r?\n/.exec(text)?.[0] ?? "\n") };
}

function applyEdits(text: string, edits: readonly Edit[]): string {
  let edited = "";
  let read = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    edited += text.slice(read, edit.start) + edit.text;
    read = edit.end;
  }
  return edited + text.slice(read);
}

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
interface InlineEdit {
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
