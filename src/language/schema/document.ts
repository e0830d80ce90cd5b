import { isObject, type Json, type JsonObject, type JsonPath, member } from "../../base/json.ts";
import { draftOf, ignoresSiblings, LATEST_DRAFT, NOTES, subschemasOf } from "./keywords.ts";

/** Stands in for the address of a schema that has no `$id`. Nothing is ever fetched. */
const DEFAULT_ADDRESS = "refrain://schema/";

/** A schema with an `$id`, and all inside it up to the next one. */
interface Resource {
  /** What its references are relative to. */
  readonly address: string;
  /** The `$schema` that holds in it. */
  readonly dialect?: Json;
  readonly draft: number;
  /** By the name of a `$dynamicAnchor`. A `$recursiveAnchor` has the empty name. */
  readonly dynamicAnchors: Map<string, JsonObject>;
  /** What each of its references has led to. */
  readonly targets: Map<string, Json | undefined>;
}

interface Place {
  readonly path: JsonPath;
  readonly resource: Resource;
}

/** On the way to a schema, the resources that were the first to have some dynamic anchor. */
export type DynamicScope = readonly Resource[];

export const REFERENCES = ["$ref", "$dynamicRef", "$recursiveRef"] as const;

function splitAddress(reference: string, base: string): [address: string, fragment: string] {
  const [relative = "", fragment = ""] = reference.split("#");
  return [relative === "" ? base : (URL.parse(relative, base)?.href ?? relative), fragment];
}

function newResource(address: string, dialect: Json | undefined): Resource {
  const draft = draftOf({ $schema: dialect ?? null }) ?? LATEST_DRAFT;
  return { address, dialect, draft, dynamicAnchors: new Map(), targets: new Map() };
}

/** A key as one part of a JSON pointer. */
export function pointerPart(key: string | number): string {
  return String(key).replaceAll("~", "~0").replaceAll("/", "~1");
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
  /** By `$id`, or by that and `#anchor`. */
  readonly #named = new Map<string, JsonObject>();
  readonly #places = new Map<JsonObject, Place>();

  constructor(readonly root: Json) {
    this.draft = draftOf(root) ?? LATEST_DRAFT;
  }

  /** Every schema in it. One under a key that is no keyword joins them once a reference has led there. */
  get places(): ReadonlyMap<JsonObject, Place> {
    if (this.#places.size === 0) this.add(this.root);
    return this.#places;
  }

  /** Lets references lead into this schema too. */
  add(schema: Json): void {
    this.#index(schema, [], newResource(DEFAULT_ADDRESS, member(schema, "$schema")));
  }

  /** A schema that was made elsewhere counts as a part of the root. */
  resourceOf(schema: JsonObject): Resource {
    const place = this.places.get(schema) ?? this.places.get(this.root as JsonObject);
    return place?.resource ?? newResource(DEFAULT_ADDRESS, undefined);
  }

  /** A text that is the same for the same parts of the document. */
  keyOf(schemas: readonly Json[]): string {
    return schemas.map((schema) => this.#ids.getOrInsert(schema, this.#ids.size)).join();
  }

  /** The schema without the rules that its dialect ignores beside a `$ref`. What only describes is kept. */
  inForce(schema: JsonObject): JsonObject {
    if (schema.$ref === undefined || !ignoresSiblings(schema, this.resourceOf(schema).draft)) return schema;
    const isKept = (keyword: string): boolean => keyword === "$ref" || keyword === "default" || NOTES.test(keyword);
    return this.#bareReferences.getOrInsertComputed(schema, () =>
      Object.fromEntries(Object.entries(schema).filter(([keyword]) => isKept(keyword))),
    );
  }

  /** The scope inside a schema, given the one on the way to it. */
  enter(schema: JsonObject, scope: DynamicScope): DynamicScope {
    const resource = this.resourceOf(schema);
    const isNew = (name: string): boolean => !scope.some(({ dynamicAnchors }) => dynamicAnchors.has(name));
    return resource.dynamicAnchors.keys().some(isNew) ? [...scope, resource] : scope;
  }

  /** What a schema refers to, if that is in this document. A dynamic reference is followed as a plain one. */
  targetOf(schema: JsonObject): Json | undefined {
    const keyword = REFERENCES.find((one) => schema[one] !== undefined);
    return keyword && this.resolve(schema, keyword, []);
  }

  /** What the reference under this keyword leads to, for one who has come through `scope`. */
  resolve(schema: JsonObject, keyword: string, scope: DynamicScope): Json | undefined {
    const reference = schema[keyword];
    if (typeof reference !== "string") return undefined;
    const { address, targets } = this.resourceOf(schema);
    const target = targets.get(reference) ?? this.#find(reference, address);
    targets.set(reference, target);
    if (keyword === "$ref" || !isObject(target)) return target;
    const [, name] = splitAddress(reference, address);
    if (this.resourceOf(target).dynamicAnchors.get(name) !== target) return target;
    return scope.find(({ dynamicAnchors }) => dynamicAnchors.has(name))?.dynamicAnchors.get(name) ?? target;
  }

  /** The address of the schema that a reference leads into, where that is not in this document. */
  missingAddress(schema: JsonObject, reference: string): string | undefined {
    const [address] = splitAddress(reference, this.resourceOf(schema).address);
    return this.#named.has(address) ? undefined : address;
  }

  #find(reference: string, base: string): Json | undefined {
    const [address, fragment] = splitAddress(reference, base);
    if (/^[^/]/.test(fragment)) return this.#named.get(`${address}#${fragment}`);
    const [start, steps] = [this.#named.get(address), fromPointer(require("node:querystring").unescape(fragment))];
    // Ajv takes `#/` for `#`, and so servers get away with it.
    const target = steps.reduce<Json | undefined>(member, start) ?? (fragment === "/" ? start : undefined);
    const place = start && this.#places.get(start);
    if (place) this.#index(target, [...place.path, ...steps], place.resource);
    return target;
  }

  #index(schema: Json | undefined, path: JsonPath, outer: Resource): void {
    if (!isObject(schema) || this.#places.has(schema)) return;
    const id = outer.draft <= 4 ? (schema.id ?? schema.$id) : schema.$id;
    const isIgnored = path.length > 0 && ignoresSiblings(schema, outer.draft);
    // Draft 07 writes an anchor as `$id: "#name"`.
    const [address, oldAnchor] = splitAddress(typeof id === "string" && !isIgnored ? id : "", outer.address);
    const dialect = (id === undefined ? undefined : schema.$schema) ?? outer.dialect;
    const resource = address === outer.address && dialect === outer.dialect ? outer : newResource(address, dialect);
    this.#places.set(schema, { path, resource });
    const isTop = this.#named.getOrInsert(address, schema) === schema;
    for (const anchor of [oldAnchor, schema.$anchor, schema.$dynamicAnchor])
      if (typeof anchor === "string" && anchor !== "") this.#named.set(`${address}#${anchor}`, schema);
    if (typeof schema.$dynamicAnchor === "string") resource.dynamicAnchors.set(schema.$dynamicAnchor, schema);
    if (isTop && schema.$recursiveAnchor === true) resource.dynamicAnchors.set("", schema);
    for (const [steps, inner] of subschemasOf(schema)) this.#index(inner, [...path, ...steps], resource);
  }
}
