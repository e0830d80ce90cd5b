import { isList, isObject, type Json, type JsonObject, listOrEmpty, member, typeOf } from "../model/json.ts";

/** What a schema allows at one place in a value. Undefined stands for no limit. */
interface Allowed {
  readonly types?: ReadonlySet<string>;
  /** The only strings allowed, from `enum` or `const`. */
  readonly strings?: ReadonlySet<string>;
}

/** The schemas that all apply at one place, for one choice among `anyOf` and `oneOf`. */
type Alternative = readonly JsonObject[];

/** Past this, a schema is taken to say nothing, so that a pathological one cannot stall the run. */
const MOST_ALTERNATIVES = 256;
const DEEPEST_REFERENCE = 32;

function resolveReference(root: Json, reference: string): Json | undefined {
  if (!reference.startsWith("#")) return undefined;
  const steps = reference.split("/").slice(1);
  const decode = (step: string): string => require("node:querystring").unescape(step);
  return steps.map((step) => decode(step).replaceAll("~1", "/").replaceAll("~0", "~")).reduce(member, root);
}

function combined(choices: readonly (readonly Alternative[])[]): readonly Alternative[] {
  return choices.reduce(
    (all, next) =>
      all.length * next.length > MOST_ALTERNATIVES ? all : all.flatMap((a) => next.map((b) => [...a, ...b])),
    [[]],
  );
}

function alternativesOf(schema: Json | undefined, root: Json, within: readonly Json[] = []): readonly Alternative[] {
  if (schema === false) return [];
  if (!isObject(schema) || within.includes(schema) || within.length > DEEPEST_REFERENCE) return [[]];
  const expand = (child: Json | undefined): readonly Alternative[] => alternativesOf(child, root, [...within, schema]);
  const referred = typeof schema.$ref === "string" ? [resolveReference(root, schema.$ref)] : [];
  const choices = [schema.anyOf, schema.oneOf].filter(isList).map((options) => options.flatMap(expand));
  return combined([[[schema]], ...[...referred, ...listOrEmpty(schema.allOf)].map(expand), ...choices]);
}

function allowedBy(schema: JsonObject): Allowed {
  const values = Object.hasOwn(schema, "const") ? [schema.const as Json] : schema.enum;
  const named = typeof schema.type === "string" ? [schema.type] : schema.type;
  const types = isList(values) ? values.map(typeOf) : isList(named) ? named.map(String) : undefined;
  if (!types) return {};
  if (schema.nullable === true) types.push("null");
  if (types.includes("number")) types.push("integer");
  const strings = isList(values) ? new Set(values.filter((value) => typeof value === "string")) : undefined;
  return { types: new Set(types), strings };
}

function allowedByAll(alternative: Alternative): Allowed {
  const both = <T>(a?: ReadonlySet<T>, b?: ReadonlySet<T>): ReadonlySet<T> | undefined =>
    a && b ? a.intersection(b) : (a ?? b);
  return alternative
    .map(allowedBy)
    .reduce((a, b) => ({ types: both(a.types, b.types), strings: both(a.strings, b.strings) }), {});
}

function childSchema(schema: JsonObject, key: string | number): Json | undefined {
  if (typeof key === "number") {
    const tuple = isList(schema.items) ? schema.items : listOrEmpty(schema.prefixItems);
    return tuple[key] ?? (isList(schema.items) ? schema.additionalItems : schema.items);
  }
  const patterned = isObject(schema.patternProperties) ? Object.values(schema.patternProperties) : undefined;
  return member(schema.properties, key) ?? (patterned ? { anyOf: patterned } : schema.additionalProperties);
}

/** One place in a tool's arguments, as its schema describes it. */
export class SchemaNode {
  static readonly #roots = new WeakMap<JsonObject, SchemaNode>();
  static readonly #unconstrained = new SchemaNode([[]], true);

  readonly #alternatives: readonly Alternative[];
  readonly #allowed: readonly Allowed[];
  readonly #root: Json;
  readonly #children = new Map<string | number, SchemaNode>();
  /** The fields that every alternative requires. */
  readonly required: readonly string[];

  private constructor(alternatives: readonly Alternative[], root: Json) {
    this.#alternatives = alternatives.length > 0 ? alternatives : [[]];
    this.#allowed = this.#alternatives.map(allowedByAll);
    this.#root = root;
    const [first = [], ...others] = this.#alternatives.map((all) =>
      all.flatMap((schema) => listOrEmpty(schema.required).map(String)),
    );
    this.required = [...new Set(first)].filter((name) => others.every((names) => names.includes(name)));
  }

  static of(schema: Json | undefined): SchemaNode {
    if (!isObject(schema)) return SchemaNode.#unconstrained;
    return SchemaNode.#roots.getOrInsertComputed(schema, () => new SchemaNode(alternativesOf(schema, schema), schema));
  }

  child(key: string | number): SchemaNode {
    return this.#children.getOrInsertComputed(key, () => {
      const describing = this.#alternatives
        .map((all) => all.map((schema) => childSchema(schema, key)).filter((child) => child !== undefined))
        .filter((children) => children.length > 0);
      const expand = (child: Json): readonly Alternative[] => alternativesOf(child, this.#root);
      return new SchemaNode(
        describing.flatMap((children) => combined(children.map(expand))),
        this.#root,
      );
    });
  }

  /** The fields that any alternative describes. */
  get fields(): readonly string[] {
    return [
      ...new Set(
        this.#alternatives.flat().flatMap(({ properties }) => (isObject(properties) ? Object.keys(properties) : [])),
      ),
    ];
  }

  /** Whether it says that it takes fields besides those that it describes. */
  get isOpen(): boolean {
    return this.#alternatives
      .flat()
      .some((schema) => schema.patternProperties || schema.additionalProperties || schema.unevaluatedProperties);
  }

  /** The keywords of its first alternative that is not just null, with references followed. */
  get keywords(): JsonObject {
    const plain = this.#alternatives.find((all) => all.every(({ type }) => type !== "null")) ?? [];
    return Object.assign({}, ...plain.toReversed());
  }

  /** `integer` is allowed wherever `number` is. */
  allows(type: string): boolean {
    return this.#allowed.some(({ types }) => !types || types.has(type));
  }

  allowsText(text: string): boolean {
    return this.#allowed.some(
      ({ types, strings }) => (!types || types.has("string")) && (!strings || strings.has(text)),
    );
  }

  /** The types that it names; empty where it allows any. */
  get types(): readonly string[] {
    if (this.#allowed.some(({ types }) => !types)) return [];
    const named = new Set(this.#allowed.flatMap(({ types }) => [...(types ?? [])]));
    if (named.has("number")) named.delete("integer");
    return [...named];
  }
}
