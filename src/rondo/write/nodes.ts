import { type Node, Pair, Scalar, YAMLMap, YAMLSeq } from "yaml";
import { isList, isObject, type Json } from "../../model/json.ts";
import { fitsBlockScalar, prefersSingleQuotes } from "../../yaml/scalars.ts";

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
