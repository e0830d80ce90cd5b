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
import { doubleQuoted, quoted, readable } from "../yaml/scalars.ts";

export interface Edit {
  readonly start: number;
  readonly end: number;
  readonly text: string;
}

type StepMap = YAMLMap.Parsed;

/** The maps that can take a `result` without it showing anywhere else through an alias, by their offsets. */
export function editableMaps(document: Document): Map<number, StepMap> {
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
export function resultEdit(text: string, map: StepMap, baseline: string): Edit {
  const present = map.items.find(({ key }) => isScalar(key) && key.value === "result");
  const edit = textEdit(text, present?.value, baseline) ?? pairEdit(text, map, present, baseline);
  return { ...edit, text: edit.text.replaceAll("\n", /\r?\n/.exec(text)?.[0] ?? "\n") };
}

export function applyEdits(text: string, edits: readonly Edit[]): string {
  let edited = "";
  let read = 0;
  for (const edit of edits.toSorted((a, b) => a.start - b.start)) {
    edited += text.slice(read, edit.start) + edit.text;
    read = edit.end;
  }
  return edited + text.slice(read);
}
