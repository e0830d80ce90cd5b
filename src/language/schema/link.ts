// Ajv loses its way among nested ids and guesses at dynamic references, so it gets only references that are resolved.
import { isObject, type Json, type JsonObject, listOrEmpty, member } from "../../base/json.ts";
import { quoteValue } from "../../base/quote.ts";
import { QueryError } from "../query/error.ts";
import { type DynamicScope, REFERENCES, type SchemaDocument } from "./document.ts";
import { CELLS, draftName, hasKeyword, KEYWORDS, mapSubschemas } from "./keywords.ts";
import { checkKeywords, UnsupportedSchemaError } from "./prepare.ts";

const KEPT = new Set([CELLS, ...KEYWORDS.filter((keyword) => !/^(?:\$|definitions$|default$)/.test(keyword))]);

/** Each set of dynamic anchors on the way to a schema takes a copy of it, and the sets can multiply. */
const MOST_COPIES = 100;

/**
 * The rules of a prepared schema, with each reference a plain `$ref` to the root or into its `$defs`.
 * Throws a QueryError for a reference that a value can come to, and that leads to no schema.
 */
export function link(document: SchemaDocument): Json {
  const { root } = document;
  const targets: [schema: Json, scope: DynamicScope][] = [];
  const pointers = new Map<Json, Map<string, string>>();

  const pointerTo = (target: Json, outer: DynamicScope): string => {
    const scope = isObject(target) ? document.enter(target, outer) : [];
    const byScope = pointers.getOrInsert(target, new Map());
    if (byScope.size > MOST_COPIES) throw new UnsupportedSchemaError("the schema has too many dynamic anchors");
    return byScope.getOrInsertComputed(scope.map(({ address }) => address).join(" "), () =>
      targets.push([target, scope]) === 1 ? "#" : `#/$defs/${targets.length - 2}`,
    );
  };

  const copy = (written: Json, outer: DynamicScope): Json => {
    if (!isObject(written)) return written;
    // A reference may have led under a key that is no keyword, where nothing has been checked.
    checkKeywords(written, document);
    const [scope, { draft }] = [document.enter(written, outer), document.resourceOf(written)];
    const rules = Object.entries(document.inForce(written)).filter(([key]) => KEPT.has(key) && hasKeyword(draft, key));
    const [foreign] = rules.find(([keyword]) => !hasKeyword(document.draft, keyword)) ?? [];
    if (foreign)
      throw new UnsupportedSchemaError(`"${foreign}" is not supported inside a schema of ${draftName(document.draft)}`);
    const linked = mapSubschemas(Object.fromEntries(rules), (inner) => copy(inner, scope));
    const [first, ...others] = REFERENCES.filter((keyword) => keyword in written && hasKeyword(draft, keyword)).map(
      (keyword) => ({ $ref: pointerTo(targetOf(written, keyword, scope, document), scope) }),
    );
    return { ...linked, ...first, ...(others.length > 0 && { allOf: [...listOrEmpty(linked.allOf), ...others] }) };
  };

  pointerTo(root, []);
  const copies: Json[] = [];
  for (const [target, scope] of targets) copies.push(copy(target, scope));
  const [top, ...definitions] = copies;
  if (!isObject(top)) return root;
  const $schema = member(root, "$schema");
  return { ...top, ...($schema !== undefined && { $schema }), $defs: Object.fromEntries(definitions.entries()) };
}

function targetOf(schema: JsonObject, keyword: string, scope: DynamicScope, document: SchemaDocument): Json {
  const reference = schema[keyword] as string;
  const missing = document.missingAddress(schema, reference);
  if (missing !== undefined) document.add(metaSchemaAt(missing, reference));
  const target = document.resolve(schema, keyword, scope);
  if (typeof target === "boolean" || isObject(target)) return target;
  const what = target === undefined ? "nothing" : `${quoteValue(target)}, which is no schema`;
  throw new QueryError(`invalid schema: ${keyword} ${reference} points at ${what}`);
}

/** The standard's own schemas need no fetching, since Ajv carries them. */
function metaSchemaAt(address: string, reference: string): Json {
  const known = [require("ajv").Ajv, require("ajv/dist/2019").Ajv2019, require("ajv/dist/2020").Ajv2020]
    .flatMap((Ajv) => Object.values<{ schema: JsonObject }>(new Ajv().schemas).map(({ schema }) => schema))
    .concat(require("ajv/dist/refs/json-schema-draft-06.json"));
  const found = known.find(({ $id }) => $id === address || $id === `${address}#`);
  if (found) return found;
  const hint = "nothing is fetched: put that schema under $defs";
  throw new UnsupportedSchemaError(`the schema has a remote $ref, ${reference}`, { hint });
}
