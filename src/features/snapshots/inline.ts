import {
  CST,
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  Lexer,
  type Pair,
  type Scalar,
  visit,
  type YAMLMap,
} from "yaml";
import { unavailable } from "../../base/fatal.ts";
import {
  beforeLineBreak,
  behindPairs,
  type Edit,
  editedYaml,
  endOf,
  indentAt,
  rewriteSource,
} from "../../language/yaml/edit.ts";
import { doubleQuoted, quoted, readable } from "../../language/yaml/scalars.ts";
import type { Source } from "../../language/yaml/source.ts";
import { parseYaml } from "../../language/yaml/tree.ts";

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
  const end = present ? beforeLineBreak(text, endOf(present)) : behindPairs(text, map);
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
  return textEdit(text, present?.value, baseline) ?? pairEdit(text, map, present, baseline);
}

function editedText(
  source: Source,
  maps: ReadonlyMap<number, YAMLMap.Parsed>,
  baselines: ReadonlyMap<number, string>,
): string | undefined {
  const edits = [...baselines].map(([offset, baseline]) =>
    resultEdit(source.text, maps.get(offset) as YAMLMap.Parsed, baseline),
  );
  return editedYaml(source, edits, (offset) => {
    const text = baselines.get(offset);
    return text === undefined ? undefined : { result: [{ type: "text", text }] };
  });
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
  if (rewriteSource(source, text)) return;
  throw unavailable({
    message: `${source.file} was changed during the run, so no baseline was written into it`,
    hint: "run --update again",
  });
}
