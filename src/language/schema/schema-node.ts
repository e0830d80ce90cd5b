import { distinctBy } from "../../base/collections.ts";
import { isObject, type Json, type JsonObject } from "../../base/json.ts";
import {
  type Allowed,
  type Alternative,
  allowedByAll,
  alternativesOf,
  type Branch,
  childSchemas,
  combined,
  type Discriminator,
  discriminatorsOf,
  rejectsBlank,
  requiredByAll,
  tupleOf,
} from "./alternatives.ts";
import { SchemaDocument } from "./document.ts";

/** A union with many discriminators has more ways to be narrowed than are worth remembering. */
const MOST_NARROWINGS = 256;
/** Past these counts, a place is taken to say nothing, since unions within unions multiply. */
const MOST = { alternatives: 4096, places: 100_000 };

function takesText({ types, strings }: Allowed, text: string): boolean {
  return (!types || types.has("string")) && (!strings || strings.has(text));
}

function allowedTypes(allowed: readonly Allowed[]): string[] {
  if (allowed.some(({ types }) => !types)) return [];
  const named = new Set(allowed.flatMap(({ types }) => [...(types ?? [])]));
  if (named.has("number")) named.delete("integer");
  return [...named];
}

/** One place in a tool's arguments, as its schema describes it. */
export class SchemaNode {
  static readonly #roots = new WeakMap<JsonObject, SchemaNode>();
  /** Places with the same schemas share a node, so that a schema which holds itself has only so many. */
  static readonly #places = new WeakMap<SchemaDocument, Map<string, SchemaNode>>();
  static readonly #unconstrained = new SchemaNode([[]], new SchemaDocument(true));

  readonly #alternatives: readonly Alternative[];
  readonly #allowed: readonly Allowed[];
  readonly #document: SchemaDocument;
  readonly #children = new Map<string | number, SchemaNode>();
  readonly #narrowings = new Map<string, SchemaNode>();
  #discriminators?: readonly Discriminator[];
  #rejectsEmpty?: boolean;
  #types?: readonly string[];
  /** The fields that every alternative requires. */
  readonly required: readonly string[];

  private constructor(alternatives: readonly Alternative[], document: SchemaDocument) {
    this.#alternatives = alternatives.length > 0 ? alternatives : [[]];
    this.#allowed = this.#alternatives.map(allowedByAll);
    this.#document = document;
    const [first = [], ...others] = this.#alternatives.map(requiredByAll);
    this.required = [...new Set(first)].filter((name) => others.every((names) => names.includes(name)));
  }

  static of(schema: Json | undefined): SchemaNode {
    if (!isObject(schema)) return SchemaNode.#unconstrained;
    return SchemaNode.#roots.getOrInsertComputed(schema, () => {
      const document = new SchemaDocument(schema);
      return new SchemaNode(alternativesOf(schema, document), document);
    });
  }

  child(key: string | number): SchemaNode {
    return this.#children.get(key) ?? this.#children.getOrInsert(key, this.#describe(key));
  }

  #describe(key: string | number): SchemaNode {
    const document = this.#document;
    const describing = distinctBy(
      this.#alternatives.map((all) => childSchemas(all, key)).filter((children) => children.length > 0),
      (children) => document.keyOf(children),
    );
    const places = SchemaNode.#places.getOrInsert(document, new Map());
    const place = describing.map((children) => document.keyOf(children)).join("|");
    return places.getOrInsertComputed(places.size < MOST.places || places.has(place) ? place : "", (known) => {
      const expand = (child: Json): readonly Alternative[] => alternativesOf(child, document);
      const alternatives = known === "" ? [] : describing.flatMap((children) => combined(children.map(expand)));
      return new SchemaNode(alternatives.length > MOST.alternatives ? [] : alternatives, document);
    });
  }

  /** The same place, where a further part of the same schema applies too. */
  and(schema: Json | undefined): SchemaNode {
    return new SchemaNode(combined([this.#alternatives, alternativesOf(schema, this.#document)]), this.#document);
  }

  /** A place in the same schema of which nothing is known yet. */
  elsewhere(): SchemaNode {
    return new SchemaNode([[]], this.#document);
  }

  /** The same place, once for each choice among its `anyOf` and `oneOf`. */
  get branches(): readonly SchemaNode[] {
    if (this.#alternatives.length === 1) return [this];
    return this.#alternatives.map((alternative) => new SchemaNode([alternative], this.#document));
  }

  /** The schemas that may apply here, with references followed. For one of `branches`, all of them do. */
  get schemas(): readonly JsonObject[] {
    return this.#alternatives.flat();
  }

  /** Empty unless this is a union of objects that differ in the constants of some field. */
  get discriminators(): readonly Discriminator[] {
    this.#discriminators ??= discriminatorsOf(this.#alternatives, this.#document);
    return this.#discriminators;
  }

  /** Only the branches that `fits` keeps. A discriminator that would leave none is passed over. */
  narrowed(fits: (name: string) => (branch: Branch) => boolean): SchemaNode {
    let kept = this.#alternatives.map((_, index) => index);
    for (const { name, branches } of this.discriminators) {
      const fitsField = fits(name);
      const fitting = kept.filter((index) => fitsField(branches[index] as Branch));
      if (fitting.length > 0) kept = fitting;
    }
    if (this.#narrowings.size === MOST_NARROWINGS) this.#narrowings.clear();
    return this.#narrowings.getOrInsertComputed(kept.join(), () => {
      const alternatives = kept.map((index) => this.#alternatives[index] as Alternative);
      return new SchemaNode(alternatives, this.#document);
    });
  }

  /** Whether this field or item can be left out. An item of a tuple cannot, since the next would take its place. */
  isOptional(key: string | number): boolean {
    if (typeof key === "string") return !this.required.includes(key);
    return this.#alternatives.every((all) => all.every((schema) => key >= tupleOf(schema).length));
  }

  /** Whether the place rules out empty text, and also this text, which is empty or white space. */
  rejectsBlank(blank: string): boolean {
    const rejects = (text: string): boolean =>
      this.#alternatives.every(
        (all, index) =>
          !takesText(this.#allowed[index] as Allowed, text) || all.some((schema) => rejectsBlank(schema, text)),
      );
    this.#rejectsEmpty ??= rejects("");
    return this.#rejectsEmpty && (blank === "" || rejects(blank));
  }

  get hasDefault(): boolean {
    return this.#alternatives.flat().some((schema) => Object.hasOwn(schema, "default"));
  }

  /** The fields that any alternative describes. */
  get fields(): readonly string[] {
    return [
      ...new Set(
        this.#alternatives.flat().flatMap(({ properties }) => (isObject(properties) ? Object.keys(properties) : [])),
      ),
    ];
  }

  /** Whether the schema says that it takes fields besides those that it describes. */
  get isOpen(): boolean {
    return this.#alternatives
      .flat()
      .some((schema) => schema.patternProperties || schema.additionalProperties || schema.unevaluatedProperties);
  }

  /** The keywords of the first alternative that is not just null, with references followed. */
  get keywords(): JsonObject {
    const plain = this.#alternatives.find((all) => all.every(({ type }) => type !== "null")) ?? [];
    return Object.assign({}, ...plain.toReversed());
  }

  /** `integer` is allowed wherever `number` is. */
  allows(type: string): boolean {
    return this.#allowed.some(({ types }) => !types || types.has(type));
  }

  allowsText(text: string): boolean {
    return this.#allowed.some((allowed) => takesText(allowed, text));
  }

  /** The types that the schema names; empty where it allows any. */
  get types(): readonly string[] {
    this.#types ??= allowedTypes(this.#allowed);
    return this.#types;
  }
}
