import { Document, isNode, Pair, type ScalarTag, type ToStringOptions, YAMLMap } from "yaml";
import { type ExactNumber, isExactNumber } from "../../model/json.ts";
import { escapeUnprintable } from "../../yaml/scalars.ts";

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
