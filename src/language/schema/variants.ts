// A schema with a cell in it differs for every row, but mostly in a value that has no bearing on how it is read.
import { isList, type Json, type JsonPath, objectOrEmpty, typeOf } from "../../base/json.ts";
import { recent } from "../query/recent.ts";
import { forKeyword } from "./adapt.ts";
import type { Schema } from "./compile.ts";
import { valueAt, withValue } from "./generate/paths.ts";
import { CELLS, COMPARED, draftOf, LATEST_DRAFT, shapeOf } from "./keywords.ts";
import { readPattern } from "./patterns.ts";
import { compileStrictSchema } from "./strict.ts";

/** A keyword whose value varies, and the path of the schema that has it. */
interface Opening {
  readonly path: JsonPath;
  readonly keyword: string;
}

function valueIn(schema: Json, { path, keyword }: Opening): Json | undefined {
  return valueAt(schema, [...path, keyword]);
}

/** Whether a compiled schema can take this value as it comes. A mistake has to be compiled, to get its message. */
function isCell(keyword: string, value: Json | undefined): boolean {
  if (value === undefined || !COMPARED.test(keyword) || shapeOf(keyword)?.fits(value) === false) return false;
  return keyword !== "pattern" || readPattern(value as string) instanceof RegExp;
}

/** All that the reading of a schema depends on in the value of a keyword. A constant names its type. */
function bearingOf(keyword: string, value: Json | undefined): string {
  if (value === undefined) return "absent";
  if (/^(?:title|description|default|\$comment)$/.test(keyword)) return "present";
  if (!isCell(keyword, value)) return JSON.stringify(value);
  if (keyword === "const") return typeOf(value);
  return keyword === "enum" && isList(value) ? [...new Set(value.map(typeOf))].join() : "present";
}

/** For schemas that differ only at these openings: makes `build` run once for all that are read alike. */
export function onceForAlike<T>(openings: readonly Opening[], build: (schema: Json) => T): (schema: Json) => T {
  const slotFor = recent((): { built?: T } => ({}));
  return (schema) => {
    const slot = slotFor(openings.map((opening) => bearingOf(opening.keyword, valueIn(schema, opening))).join("\n"));
    slot.built ??= build(schema);
    return slot.built;
  };
}

/** Does what `compileStrictSchema` does, for schemas that differ only at these openings. */
export function variantCompiler(openings: readonly Opening[]): (schema: Json) => Schema {
  const compared = openings.filter(({ keyword }) => COMPARED.test(keyword));
  const modelOf = onceForAlike(openings, (first) =>
    compileStrictSchema(compared.reduce((schema, opening, index) => withCell(schema, opening, index), first)),
  );
  return (schema) => {
    // In draft 04, one keyword changes the meaning of another's value.
    if ((draftOf(schema) ?? LATEST_DRAFT) <= 4) return compileStrictSchema(schema);
    const { warnings, violations } = modelOf(schema);
    const cells = compared.map((opening) => forKeyword(opening.keyword, valueIn(schema, opening) ?? null));
    return { warnings, violations: (value) => violations(value, cells) };
  };
}

function withCell(schema: Json, opening: Opening, index: number): Json {
  if (!isCell(opening.keyword, valueIn(schema, opening))) return schema;
  const path = [...opening.path, CELLS];
  return withValue(schema, path, { ...objectOrEmpty(valueAt(schema, path)), [opening.keyword]: index });
}
