// Turns a schema of any version of OpenAPI into JSON Schema 2020-12 that stands alone.

import { addNew } from "../../base/collections.ts";
import { isList, isObject, type Json, type JsonObject, listOrEmpty, objectOrEmpty } from "../../base/json.ts";
import { withNumericBounds } from "../../language/schema/adapt.ts";
import { mapSubschemas, shapeOf } from "../../language/schema/keywords.ts";
import type { Document } from "./document.ts";

/** The mark of the properties that do not travel this way: `readOnly` for a request, and `writeOnly` for a response. */
export type Unsent = "readOnly" | "writeOnly";

/** References are resolved here, so the keywords that name or hold their targets must not reach Ajv. */
const DROPPED = /^(?:\$(?!ref$).*|definitions|discriminator|nullable|description|x-.*)$/;

/** A keyword with a value that JSON Schema does not allow, such as `type: file` or `required: true`, demands nothing. */
function isUsable([keyword, value]: [string, Json]): boolean {
  return !DROPPED.test(keyword) && shapeOf(keyword)?.fits(value) !== false && !(keyword === "items" && isList(value));
}

class Converter {
  readonly definitions: Record<string, Json> = {};
  readonly #names = new Map<string, string>();

  constructor(
    private readonly document: Document,
    private readonly mark: Unsent,
  ) {}

  /** `outer` are the unsent properties that other schemas of the same object have named. */
  convert(given: Json, outer: readonly string[] = []): Json {
    if (!isObject(given)) return given !== false;
    const isBare = typeof given.$ref === "string" && this.document.ignoresSiblings;
    const usable = Object.entries(withNumericBounds(given)).filter(isUsable);
    const own = Object.fromEntries(isBare ? usable.filter(([keyword]) => keyword === "$ref") : usable);
    const unsent = [...new Set([...outer, ...this.#unsentIn(given)])].sort();
    const { oneOf, ...schema }: Record<string, Json> = mapSubschemas(own, (inner, [keyword]) =>
      this.convert(inner, /Of$/.test(String(keyword)) ? unsent : []),
    );
    if (typeof own.$ref === "string") schema.$ref = this.#reference(own.$ref, unsent);
    if (isList(own.required)) schema.required = own.required.filter((name) => !unsent.includes(String(name)));
    if (given[this.mark] === true) schema[this.mark] = true;
    // The choices of real descriptions overlap, and a `discriminator` may be all that tells them apart.
    if (oneOf && schema.anyOf) schema.allOf = [...listOrEmpty(schema.allOf), { anyOf: oneOf }];
    else if (oneOf) schema.anyOf = oneOf;
    return given.nullable === true || given["x-nullable"] === true ? { anyOf: [schema, { type: "null" }] } : schema;
  }

  #reference(reference: string, unsent: readonly string[]): string {
    const key = JSON.stringify([reference, unsent]);
    const isNew = !this.#names.has(key);
    const name = this.#names.getOrInsert(key, `s${this.#names.size}`);
    if (isNew) this.definitions[name] = this.convert(this.document.targetOf(reference), unsent);
    return `#/$defs/${name}`;
  }

  #unsentIn(schema: JsonObject): string[] {
    return this.#applying(schema)
      .flatMap(({ properties }) => Object.entries(objectOrEmpty(properties)))
      .filter(([, property]) => this.#applying(property).some((each) => each[this.mark] === true))
      .map(([name]) => name);
  }

  /** A schema, and all that it takes in through `$ref` and `allOf`. */
  #applying(schema: Json, seen = new Set<Json>()): JsonObject[] {
    if (!isObject(schema) || !addNew(seen, schema)) return [];
    const target = typeof schema.$ref === "string" ? [this.document.targetOf(schema.$ref)] : [];
    return [schema, ...[...target, ...listOrEmpty(schema.allOf)].flatMap((inner) => this.#applying(inner, seen))];
  }
}

/** It holds only what the schema can reach, so that a large description costs no more than a small one. */
export function standaloneSchema(schema: Json | undefined, document: Document, unsent: Unsent): JsonObject {
  const converter = new Converter(document, unsent);
  return { allOf: [converter.convert(schema ?? true)], $defs: converter.definitions };
}
