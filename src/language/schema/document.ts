import { isObject, type Json, type JsonObject, member } from "../../base/json.ts";
import { draftOf, ignoresSiblings, LATEST_DRAFT, NOTES, subschemasOf } from "./keywords.ts";

/** Stands in for the address of a schema that has no `$id`. Nothing is ever fetched. */
const DEFAULT_BASE = "refrain://schema/";

interface Index {
  /** By `$id`, or by that and `#anchor`. */
  readonly named: Map<string, JsonObject>;
  /** The address that each schema's references are relative to. */
  readonly bases: Map<JsonObject, string>;
}

function splitAddress(reference: string, base: string): [resource: string, fragment: string] {
  const [relative = "", fragment = ""] = reference.split("#");
  return [relative === "" ? base : (URL.parse(relative, base)?.href ?? relative), fragment];
}

export function fromPointer(pointer: string): string[] {
  return pointer
    .split("/")
    .slice(1)
    .map((part) => part.replaceAll("~1", "/").replaceAll("~0", "~"));
}

/** A whole schema: its dialect, and what its references lead to. It may be invalid. */
export class SchemaDocument {
  readonly draft: number;
  readonly #bareReferences = new Map<JsonObject, JsonObject>();
  readonly #ids = new Map<Json, number>();
  #index?: Index;

  constructor(private readonly root: Json) {
    this.draft = draftOf(root) ?? LATEST_DRAFT;
  }

  /** A text that is the same for the same parts of the document. */
  keyOf(schemas: readonly Json[]): string {
    return schemas.map((schema) => this.#ids.getOrInsert(schema, this.#ids.size)).join();
  }

  /** The schema without the rules that its dialect ignores beside a `$ref`. What only describes is kept. */
  inForce(schema: JsonObject): JsonObject {
    if (!ignoresSiblings(schema, this.draft)) return schema;
    const isKept = (keyword: string): boolean => keyword === "$ref" || keyword === "default" || NOTES.test(keyword);
    return this.#bareReferences.getOrInsertComputed(schema, () =>
      Object.fromEntries(Object.entries(schema).filter(([keyword]) => isKept(keyword))),
    );
  }

  /** What a schema refers to, if that is in this document. A dynamic reference is followed as a plain one. */
  targetOf(schema: JsonObject): Json | undefined {
    const reference = schema.$ref ?? schema.$dynamicRef ?? schema.$recursiveRef;
    if (typeof reference !== "string") return undefined;
    this.#index ??= this.#indexed(this.root, DEFAULT_BASE, { named: new Map(), bases: new Map() });
    const { named, bases } = this.#index;
    const base = bases.get(schema) ?? bases.get(this.root as JsonObject) ?? DEFAULT_BASE;
    const [resource, fragment] = splitAddress(reference, base);
    if (/^[^/]/.test(fragment)) return named.get(`${resource}#${fragment}`);
    return fromPointer(require("node:querystring").unescape(fragment)).reduce(member, named.get(resource));
  }

  #indexed(schema: Json, outerBase: string, index: Index): Index {
    if (!isObject(schema)) return index;
    const isIgnored = schema !== this.root && ignoresSiblings(schema, this.draft);
    const id = typeof schema.$id === "string" && !isIgnored ? schema.$id : "";
    // Draft 07 writes an anchor as `$id: "#name"`.
    const [base, oldAnchor] = splitAddress(id, outerBase);
    index.bases.set(schema, base);
    index.named.getOrInsert(base, schema);
    for (const anchor of [oldAnchor, schema.$anchor, schema.$dynamicAnchor])
      if (typeof anchor === "string" && anchor !== "") index.named.set(`${base}#${anchor}`, schema);
    for (const [, inner] of subschemasOf(schema)) this.#indexed(inner, base, index);
    return index;
  }
}
