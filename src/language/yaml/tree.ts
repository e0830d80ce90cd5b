import { type Document, isAlias, isMap, isSeq, type ParsedNode, type Scalar, type YAMLError, type YAMLMap } from "yaml";
import { JSON_NUMBER, type Json, numberFrom } from "../../base/json.ts";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { type Problem, ProblemError } from "../../base/problem.ts";
import { suggest } from "../../base/words.ts";
import { composeYaml } from "./compose.ts";
import { type Entry, type MapNode, mistake, type Node, placeOf, type ScalarNode } from "./node.ts";
import type { Source } from "./source.ts";

export function tooDeep(source: Source, offset: number): ProblemError {
  return new ProblemError({
    message: `the rondo is nested deeper than the limit of ${LIMITS.rondoDepth} levels`,
    place: source.place(offset),
  });
}

/** What an editor or a paste leaves in a line, where it is hard to see. */
const STRAYS: readonly (readonly [RegExp, string])[] = [
  [/\r(?!\n|$)/, "its lines end in a carriage return alone; save the file with LF or CRLF"],
  [/^ *\u00a0|[:-]\u00a0/, "this line has a no-break space; type a plain one in its place"],
  [/^```/, "remove the Markdown fence around the text"],
];

function strayHint({ text }: Source, offset: number): string | undefined {
  const [line = ""] = text.slice(text.lastIndexOf("\n", offset - 1) + 1).split("\n", 1);
  return STRAYS.find(([pattern]) => pattern.test(line))?.[1];
}

function syntaxProblem(source: Source, { code, message, pos: [start, end] }: YAMLError): Problem {
  if (code === "NON_STRING_KEY" && source.text.startsWith("{{", start - 1)) {
    const place = source.place(start - 1, Math.max(end, source.text.indexOf("}}", start) + 2));
    return { message: "YAML reads an unquoted {{ as a map", place, hint: "write <<key>>, or put the value in quotes" };
  }
  const hints: Partial<Record<YAMLError["code"], string>> = {
    BLOCK_AS_IMPLICIT_KEY: 'if the value holds ": ", put it in quotes; otherwise check the indentation',
    TAB_AS_INDENT: "indent with spaces",
    BAD_DQ_ESCAPE: "use single quotes for text with backslashes",
    BAD_SCALAR_START: "put the value in quotes",
  };
  const clause = source.conceal(message, start).replace(/^./, (first) => first.toLowerCase());
  return {
    message: `this is not valid YAML: ${clause}`,
    place: source.place(start, end),
    hint: strayHint(source, start) ?? hints[code],
  };
}

/** The file's one document, free of syntax errors. */
export function parseYaml(source: Source): Document.Parsed {
  const [document, second] = composeYaml(source.text, (offset) => tooDeep(source, offset));
  const [error] = document.errors;
  if (error) throw new ProblemError(syntaxProblem(source, error));
  if (!second) return document;
  const place = source.place(second.range[0], second.range[0] + 3);
  throw new ProblemError({
    message: "a rondo is one YAML document, but a second starts here",
    place,
    hint: "give it a file of its own",
  });
}

/** What a node costs beyond its text. With it, aliases can add about two million nodes. */
const NODE_WEIGHT = 32;

interface Measured {
  readonly node: Node;
  readonly weight: number;
  readonly depth: number;
}

function scalarValue({ value, source: text = "" }: Scalar): Json {
  if (typeof value !== "number") return typeof value === "boolean" || value === null ? value : String(text);
  if (JSON_NUMBER.test(text)) return numberFrom(text);
  // A leading zero marks a code such as 00420, which would lose its meaning as a number.
  return /^[+-]?0\d/.test(text) || !Number.isFinite(value) ? text : value;
}

class TreeBuilder {
  readonly #anchors = new Map<string, Measured>();
  #aliasedWeight = 0;

  constructor(readonly source: Source) {}

  build(yaml: ParsedNode | null, near: number): Measured {
    const { source } = this;
    const [start, end] = yaml?.range ?? [near, near];
    if (isAlias(yaml)) return this.#alias(yaml.source, start, end);
    const span = { source, start, end, literal: yaml?.tag === "!literal" };
    const isHandlebars = yaml?.tag === "!handlebars";
    const children: Measured[] = [];
    const child = (item: ParsedNode | null, at: number): Node => {
      children.push(this.build(item, at));
      return (children.at(-1) as Measured).node;
    };
    let node: Node;
    if (isMap(yaml)) node = { kind: "map", ...span, entries: entriesOf(yaml, child) };
    else if (isSeq(yaml)) node = { kind: "list", ...span, items: yaml.items.map((item) => child(item, start)) };
    else {
      const written = yaml && (yaml.source !== "" || yaml.type !== "PLAIN");
      const absent = written ? undefined : yaml?.comment === undefined ? "nothing" : "comment";
      node = {
        kind: "scalar",
        ...span,
        value: yaml ? scalarValue(yaml) : null,
        text: yaml?.source ?? "",
        absent,
        isHandlebars,
      };
    }
    if (isHandlebars && node.kind !== "scalar") throw mistake(node, `!handlebars tags a text, not a ${node.kind}`);
    if (yaml?.tag?.startsWith("!") && !span.literal && !isHandlebars) {
      const message = `YAML reads ${yaml.tag} as a tag, and the only tags are !literal and !handlebars`;
      throw mistake(node, message, "put the value in quotes");
    }
    const weight = children.reduce(
      (sum, part) => sum + part.weight,
      NODE_WEIGHT + (node.kind === "scalar" ? end - start : 0),
    );
    const depth = node.kind === "scalar" ? 0 : 1 + children.reduce((most, part) => Math.max(most, part.depth), 0);
    if (depth > LIMITS.rondoDepth) throw tooDeep(source, start);
    if (yaml?.anchor) this.#anchors.set(yaml.anchor, { node, weight, depth });
    return { node, weight, depth };
  }

  #alias(name: string, start: number, end: number): Measured {
    const place = this.source.place(start, end);
    const target = this.#anchors.get(name);
    if (!target) {
      const hint =
        this.#anchors.size > 0
          ? suggest(name, [...this.#anchors.keys()], "anchors")
          : "put text that starts with * in quotes";
      const message = `no anchor named "${this.source.conceal(name)}" is complete before this alias`;
      throw new ProblemError({ message, place, hint });
    }
    this.#aliasedWeight += target.weight;
    if (this.#aliasedWeight <= LIMITS.rondoBytes) return target;
    throw new ProblemError({
      message: `aliases expand the rondo past its limit of ${formatBytes(LIMITS.rondoBytes)}`,
      place,
    });
  }
}

function entriesOf(yaml: YAMLMap.Parsed, build: (item: ParsedNode | null, near: number) => Node): MapNode["entries"] {
  const entries = new Map<string, Entry>();
  const own = new Set<string>();
  for (const pair of yaml.items) {
    const key = build(pair.key, yaml.range[0]) as ScalarNode;
    const value = build(pair.value, key.end);
    if (key.text === "<<" && (pair.key as Scalar).type === "PLAIN") {
      for (const merged of value.kind === "list" ? value.items : [value]) {
        if (merged.kind !== "map") throw mistake(key, "a merge key takes a map, or a list of maps");
        for (const [name, entry] of merged.entries) entries.getOrInsert(name, entry);
      }
    } else if (own.has(key.text)) {
      const first = placeOf((entries.get(key.text) as Entry).key);
      throw mistake(key, `the key "${key.text}" appears twice`, `it is also on line ${first.line}`);
    } else {
      own.add(key.text);
      entries.set(key.text, { key, value });
    }
  }
  return entries;
}

export function readTree(source: Source): Node {
  return new TreeBuilder(source).build(parseYaml(source).contents, 0).node;
}
