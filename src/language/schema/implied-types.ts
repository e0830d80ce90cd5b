import { isObject, type Json, type JsonObject, type JsonPath, listOrEmpty, member } from "../../base/json.ts";
import { SchemaDocument } from "./document.ts";
import { typeOfFormat } from "./formats.ts";
import { KEYWORDS, mapSubschemas, namedTypes } from "./keywords.ts";

const KEYWORDS_BY_TYPE: readonly [type: string, keywords: RegExp][] = [
  ["object", /^(?:properties|\w+Properties|required|propertyNames|dependen(?:cies|tRequired|tSchemas))$/],
  ["array", /^(?:items|\w+Items|contains|m(?:in|ax)Contains)$/],
  ["string", /^(?:m(?:in|ax)Length|pattern)$/],
  ["number", /^(?:(?:m|exclusiveM)(?:in|ax)imum|multipleOf)$/],
];

/** What is known of a value from outside one schema that applies to it. */
interface Context {
  /** Under `not` and `if` a stricter schema lets more through, so nothing is implied there. */
  readonly isCondition?: boolean;
  /** The other schemas that apply to the same value. A type that they name is let through. */
  readonly peers: readonly JsonObject[];
  /** The types that another branch of the same choice deals with, and which this one need not let through. */
  readonly claimed: readonly string[];
}

/** The types that a schema's own keywords are about, as `minimum` is about numbers. */
export function typesOfKeywords(schema: JsonObject): string[] {
  const keywords = Object.keys(schema).filter((keyword) => KEYWORDS.includes(keyword));
  const types = KEYWORDS_BY_TYPE.filter(([, own]) => keywords.some((keyword) => own.test(keyword)));
  const ofFormat = typeof schema.format === "string" ? typeOfFormat(schema.format) : undefined;
  return [...types.map(([type]) => type), ...(ofFormat ? [ofFormat] : [])];
}

function typesNamedIn(schemas: readonly JsonObject[]): string[] {
  return schemas.flatMap((schema) => namedTypes(schema) ?? []).map((type) => (type === "integer" ? "number" : type));
}

/** A linked schema, rewritten so that each keyword rules out the types that it is not about. */
export function withImpliedTypes(root: JsonObject): JsonObject {
  const rewriter = new Rewriter(new SchemaDocument(root));
  const rewritten = rewriter.rewrite(root, { peers: [], claimed: [] }) as JsonObject;
  return { ...rewritten, $defs: rewriter.definitions };
}

class Rewriter {
  /** A copy of each reference's target for each context, since what it implies depends on where it is used. */
  readonly definitions: Record<string, Json> = {};
  readonly #names = new Map<string, string>();

  constructor(private readonly document: SchemaDocument) {}

  rewrite(written: Json, context: Context): Json {
    if (!isObject(written)) return written;
    const target = this.document.targetOf(written);
    // Every reference is pointed at a copy of its target, so the definitions are left out.
    const { $defs: _, ...kept } = written;
    const type = context.isCondition ? [] : this.#impliedTypes(written, context);
    return {
      ...(type.length > 0 && { type }),
      ...mapSubschemas(kept, (inner, steps) => this.rewrite(inner, this.#contextOf(inner, steps, written, context))),
      ...(target !== undefined && { $ref: this.#copyOf(target, this.#contextOf(target, ["$ref"], written, context)) }),
    };
  }

  #impliedTypes(schema: JsonObject, { peers, claimed }: Context): string[] {
    if (namedTypes(schema)) return [];
    // A value of another type would satisfy the `if` emptily, and so escape the `else`.
    const tested = isObject(schema.if) && !namedTypes(schema.if) ? typesOfKeywords(schema.if) : [];
    const own = typesOfKeywords(schema);
    if (own.length + tested.length === 0) return [];
    const around = typesNamedIn(peers).filter((type) => !claimed.includes(type));
    return [...new Set([...(own.length > 0 ? own : tested), ...typesNamedIn(this.#applying([schema])), ...around])];
  }

  #contextOf(inner: Json, steps: JsonPath, outer: JsonObject, context: Context): Context {
    const [keyword] = steps as [string];
    if (context.isCondition || keyword === "not" || keyword === "if")
      return { isCondition: true, peers: [], claimed: [] };
    if (!/^(?:\$ref|allOf|anyOf|oneOf|then|else|dependentSchemas|dependencies)$/.test(keyword)) {
      const around = keyword === "contains" ? [] : [...context.peers, ...this.#applying([outer])];
      const namesakes = around.map((peer) => steps.map(String).reduce(member, peer));
      return { peers: this.#applying(namesakes.filter((namesake) => namesake !== inner)), claimed: [] };
    }
    const groups = this.#groupsOf(outer);
    const others = groups.filter((group) => !group.includes(inner)).flat();
    const peers = [...context.peers, outer, ...this.#applying(keyword === "then" ? [...others, outer.if] : others)];
    const branches = keyword === "anyOf" || keyword === "oneOf" ? listOrEmpty(outer[keyword]) : [];
    const rivals = this.#applying(branches.filter((branch) => branch !== inner));
    return { peers, claimed: [...context.claimed, ...typesNamedIn(rivals), ...rivals.flatMap(typesOfKeywords)] };
  }

  /** The schemas inside this one that are about the same value. Those of one group are alternatives to each other. */
  #groupsOf(written: JsonObject): (readonly (Json | undefined)[])[] {
    const { allOf, anyOf, oneOf, then, else: otherwise } = written;
    const always = [this.document.targetOf(written), ...listOrEmpty(allOf)];
    return [...always.map((schema) => [schema]), listOrEmpty(anyOf), listOrEmpty(oneOf), [then, otherwise]];
  }

  /** These schemas, and all inside them that may apply to the same value. */
  #applying(schemas: readonly (Json | undefined)[]): JsonObject[] {
    const found = new Set(schemas.filter(isObject));
    for (const schema of found)
      for (const inner of this.#groupsOf(schema).flat()) if (isObject(inner)) found.add(inner);
    return [...found];
  }

  #copyOf(target: Json, context: Context): string {
    const idOf = (schema: Json): string => this.document.keyOf([schema]);
    const distinct = (items: readonly string[]): unknown => [...new Set(items)].sort();
    const { isCondition, peers, claimed } = context;
    const key = JSON.stringify([idOf(target), isCondition, distinct(peers.map(idOf)), distinct(claimed)]);
    let name = this.#names.get(key);
    if (name === undefined) {
      name = `implied-${this.#names.size}`;
      this.#names.set(key, name);
      this.definitions[name] = this.rewrite(target, context);
    }
    return `#/$defs/${name}`;
  }
}
