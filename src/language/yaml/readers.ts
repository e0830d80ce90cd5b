import type { JsonObject } from "../../base/json.ts";
import { type Place, ProblemError, placed } from "../../base/problem.ts";
import { listed, nearest, suggest } from "../../base/words.ts";
import { type MapNode, mistake, type Node, placeOf, type ScalarNode } from "./node.ts";

/** Reads one value of a rondo, and describes it as JSON Schema. One object does both, so the two cannot drift. */
export interface Reader<T> {
  readonly schema: JsonObject;
  /** `key` names the value in messages. */
  read(node: Node, key: string): T;
}

export function wrongShape(node: Node, key: string, wanted: string, hint?: string): ProblemError {
  if (node.kind !== "scalar") return mistake(node, `${key} must be ${wanted}, not a ${node.kind}`, hint);
  if (node.absent === "comment")
    return mistake(node, `${key} is empty, because # starts a comment`, "put the value in quotes");
  return mistake(
    node,
    node.absent ? `${key} is empty, but must be ${wanted}` : `${key} must be ${wanted}, not "${node.text}"`,
    hint,
  );
}

export function mapped<A, B>(reader: Reader<A>, convert: (value: A, node: Node, key: string) => B): Reader<B> {
  return { schema: reader.schema, read: (node, key) => convert(reader.read(node, key), node, key) };
}

export function described<T>(description: string, reader: Reader<T>): Reader<T> {
  return { ...reader, schema: { description, ...reader.schema } };
}

export const anything: Reader<Node> = { schema: {}, read: (node) => node };

export const scalar: Reader<ScalarNode> = {
  schema: { type: ["string", "number", "boolean"] },
  read(node, key) {
    if (node.kind === "scalar" && !node.absent) return node;
    throw wrongShape(
      node,
      key,
      "text",
      node.kind === "scalar" ? 'write "" for empty text' : "to mean it as text, put it in quotes",
    );
  },
};

/** A scalar that may be left out, which gives empty text; but not by a comment, which is likely an accident. */
export const scalarOrNothing: Reader<ScalarNode> = {
  schema: { type: ["string", "number", "boolean", "null"] },
  read: (node, key) => (node.kind === "scalar" && node.absent === "nothing" ? node : scalar.read(node, key)),
};

export const text: Reader<string> = mapped(scalar, (node, _node, key) => {
  if (node.isHandlebars) throw mistake(node, `${key} is no template, so !handlebars has no effect on it`);
  return node.text;
});

export const filledText: Reader<string> = mapped(text, (value, node, key) => {
  if (value.trim() === "") throw mistake(node, `${key} is empty`);
  return value;
});

/** The name of something that is looked up later, when a miss must still point here. */
export const placedName: Reader<{ name: string; place: Place }> = mapped(filledText, (name, node) => ({
  name,
  place: placeOf(node),
}));

export const flag: Reader<boolean> = {
  schema: { type: "boolean" },
  read(node, key) {
    if (node.kind === "scalar" && typeof node.value === "boolean") return node.value;
    throw wrongShape(node, key, "true or false");
  },
};

export const count: Reader<number> = {
  schema: { type: "integer", minimum: 0 },
  read(node, key) {
    if (node.kind === "scalar" && /^\d{1,9}$/.test(node.text)) return Number(node.text);
    throw wrongShape(node, key, "a whole number");
  },
};

export function choiceOf<T extends string>(key: string, choices: readonly T[], word: string): T {
  if (choices.includes(word as T)) return word as T;
  throw new ProblemError({ message: `${key} must be ${listed(choices, "or")}, not "${word}"` });
}

export function choice<T extends string>(choices: readonly T[]): Reader<T> {
  return {
    schema: { enum: choices },
    read(node, key) {
      if (node.kind === "scalar" && choices.includes(node.text as T)) return node.text as T;
      throw wrongShape(node, key, listed(choices, "or"));
    },
  };
}

export function listOf<T>(item: Reader<T>): Reader<T[]> {
  return {
    schema: { type: "array", items: item.schema },
    read(node, key) {
      if (node.kind !== "list") throw wrongShape(node, key, "a list", "start each item with a dash, or write [a, b]");
      return node.items.map((child) =>
        item.read({ ...child, literal: child.literal || node.literal }, `an item of ${key}`),
      );
    },
  };
}

/** One reader for lists and maps of that kind, and another for the rest. */
export function either<A, B>(kind: Node["kind"], ofKind: Reader<A>, otherwise: Reader<B>): Reader<A | B> {
  return {
    schema: { anyOf: [ofKind.schema, otherwise.schema] },
    read: (node, key) => (node.kind === kind ? ofKind : otherwise).read(node, key),
  };
}

export function oneOrMany<T>(item: Reader<T>): Reader<T[]> {
  return either(
    "list",
    listOf(item),
    mapped(item, (value) => [value]),
  );
}

function asMap(node: Node, key: string): MapNode {
  if (node.kind !== "map") throw wrongShape(node, key, "a map of keys and values");
  return node;
}

export function mapOf<T>(value: Reader<T>): Reader<Map<string, T>> {
  return {
    schema: { type: "object", additionalProperties: value.schema },
    read(node, key) {
      const read = (child: Node, name: string): T =>
        value.read({ ...child, literal: child.literal || node.literal }, name);
      return new Map([...asMap(node, key).entries].map(([name, entry]) => [name, read(entry.value, name)]));
    },
  };
}

export type Fields = Readonly<Record<string, Reader<unknown>>>;
export type ValuesOf<F extends Fields> = { -readonly [K in keyof F]?: F[K] extends Reader<infer T> ? T : never };

export interface Filled<F extends Fields> {
  readonly values: ValuesOf<F>;
  readonly node: MapNode;
  /** A mistake that points at one of the keys. */
  blame(key: string, message: string, hint?: string): ProblemError;
}

interface RecordOptions {
  /** Keys with this prefix are skipped. */
  readonly ignoring?: string;
  /** Hints for keys that belong somewhere else. */
  readonly misplaced?: (key: string) => string | undefined;
}

function keysHint(wrong: string, keys: readonly string[]): string {
  const hint = suggest(wrong, keys, "keys");
  return nearest(wrong, keys) ? hint : `${hint}; refrain help KEY explains each`;
}

/** A map with known keys. Any other key is an error. */
export function record<F extends Fields>(
  what: string,
  fields: F,
  { ignoring, misplaced }: RecordOptions = {},
): Reader<Filled<F>> {
  const properties = Object.fromEntries(Object.entries(fields).map(([name, { schema }]) => [name, schema]));
  return {
    schema: {
      type: "object",
      properties,
      ...(ignoring && { patternProperties: { [`^${ignoring}`]: {} } }),
      additionalProperties: false,
    },
    read(given) {
      const node = asMap(given, what);
      const blame: Filled<F>["blame"] = (key, message, hint) =>
        mistake(node.entries.get(key)?.key ?? node, message, hint);
      const values: Record<string, unknown> = {};
      for (const [name, { value }] of node.entries) {
        if (Object.hasOwn(fields, name)) {
          values[name] = placed(
            () => placeOf(value),
            () => fields[name]?.read({ ...value, literal: value.literal || node.literal }, name),
          );
        } else if (!ignoring || !name.startsWith(ignoring)) {
          throw blame(name, `${what} has no key "${name}"`, misplaced?.(name) ?? keysHint(name, Object.keys(fields)));
        }
      }
      return { values: values as ValuesOf<F>, node, blame };
    },
  };
}

/** The values that these fields describe, without the others. */
export function valuesOf(
  fields: Fields | undefined,
  values: Readonly<Record<string, unknown>>,
): Record<string, unknown> {
  return Object.fromEntries(Object.entries(values).filter(([key]) => fields && Object.hasOwn(fields, key)));
}

/** The value of whichever of these synonyms was used. */
export function oneSpelling<F extends Fields, K extends keyof F & string>(
  filled: Filled<F>,
  keys: readonly K[],
): ValuesOf<F>[K] {
  const [first, second] = keys.filter((key) => filled.node.entries.has(key));
  if (second) throw filled.blame(second, `${first} and ${second} mean the same`, "keep one of them");
  return first && filled.values[first];
}
