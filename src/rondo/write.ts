import {
  Document,
  isNode,
  type Node,
  Pair,
  Scalar,
  type ScalarTag,
  type ToStringOptions,
  YAMLMap,
  YAMLSeq,
} from "yaml";
import { type ExactNumber, isExactNumber, isList, isObject, type Json } from "../base/json.ts";
import { escapeUnprintable, fitsBlockScalar, prefersSingleQuotes } from "../language/yaml/scalars.ts";

/** Names, paths and flags read well without quotes. `yaml` still quotes those that would not be read back as text. */
const SIMPLE_WORDS = /^(?:[a-z/_]|\.\/|--?[a-z])(?:[\w ./@=-]*[\w./@=-])?$/i;
/** Tools that read YAML 1.1 take these for booleans. */
const OLD_BOOLEAN = /^(?:yes|no|on|off|y|n)$/i;

function scalar(text: string, type: Scalar.Type): Scalar<string> {
  return Object.assign(new Scalar(text), { type });
}

export function looksTemplated(text: string): boolean {
  return /<<[^\n]*>>|\{\{[^\n]*\}\}/.test(text);
}

/** Text on one line. Any placeholders in it are filled in when the rondo is played. */
export function quotedNode(text: string): Scalar<string> {
  return scalar(text, prefersSingleQuotes(text) ? Scalar.QUOTE_SINGLE : Scalar.QUOTE_DOUBLE);
}

export function keyNode(key: string): Scalar<string> {
  return SIMPLE_WORDS.test(key) && !OLD_BOOLEAN.test(key) ? scalar(key, Scalar.PLAIN) : quotedNode(key);
}

/** Text that stays as it is when the rondo is played, even if it looks like a template. */
export function textNode(text: string): Scalar<string> {
  return looksTemplated(text) ? Object.assign(quotedNode(text), { tag: "!literal" }) : keyNode(text);
}

/** A snapshot's text, in the style that `--update` gives it. */
export function baselineNode(text: string): Scalar<string> {
  return fitsBlockScalar(text) ? scalar(text, Scalar.BLOCK_LITERAL) : quotedNode(text);
}

/** A JSON value on one line. `nodeOfText` makes the node for each of its strings. */
export function valueNode(value: Json, nodeOfText: (text: string) => Node = textNode): Node {
  if (typeof value === "string") return nodeOfText(value);
  if (isList(value))
    return Object.assign(new YAMLSeq(), { flow: true, items: value.map((item) => valueNode(item, nodeOfText)) });
  if (!isObject(value)) return new Scalar(value);
  const items = Object.entries(value).map(([key, item]) => new Pair(keyNode(key), valueNode(item, nodeOfText)));
  return Object.assign(new YAMLMap(), { flow: true, items });
}

/** Writes a number with its own digits, where a double would round or respell it. */
const EXACT_NUMBER: ScalarTag = {
  tag: "tag:yaml.org,2002:float",
  default: true,
  identify: isExactNumber,
  resolve: Number,
  stringify: ({ value }) => (value as ExactNumber).rawJSON,
};

/** No value is folded, so that each can be found by a search and changes one line of a diff. */
const STYLE: ToStringOptions = { lineWidth: 0, doubleQuotedAsJSON: true, flowCollectionPadding: false };

/** Lines as the value of a node's `comment` or `commentBefore`. */
export function commentOf(lines: readonly string[]): string | undefined {
  return lines.length > 0 ? lines.map((line) => ` ${line}`).join("\n") : undefined;
}

/** The YAML for plain data that may hold nodes. Fields that are undefined are left out. */
export function yamlText(contents: unknown, heading: readonly string[] = []): string {
  const document = new Document(contents, { customTags: [EXACT_NUMBER], aliasDuplicateObjects: false });
  if (isNode(document.contents)) document.contents.commentBefore = commentOf(heading);
  return escapeUnprintable(document.toString(STYLE));
}

/** For a growing document that is written many times. Once written, it keeps only its YAML, so it must not be moved. */
export class CachedMap extends YAMLMap {
  #text?: string;

  constructor(fields: Readonly<Record<string, unknown>>) {
    super();
    this.items = Object.entries(fields).flatMap(([key, value]) => (value === undefined ? [] : new Pair(key, value)));
  }

  override toString(...args: Parameters<YAMLMap["toString"]>): string {
    if (this.#text === undefined) {
      // The library builds the text from many small strings, which the engine would otherwise join anew at each use.
      this.#text = Buffer.from(super.toString(...args)).toString();
      this.items = [];
    }
    return this.#text;
  }
}
