// Changes to the code that Ajv generates for its own keywords.
import type { Ajv, Code, CodeKeywordDefinition, KeywordCxt } from "ajv";
import { member } from "../../base/json.ts";
import { CELLS, COMPARED, KEYWORDS } from "./keywords.ts";

type Amendment = (context: KeywordCxt, generate: () => void) => void;

/** Thrown out of a validation that can say neither yes nor no. */
export class Undecided extends Error {}

const codegen = (): typeof import("ajv") => require("ajv");

function amend(ajv: Ajv, keywords: readonly string[], amendment: Amendment): void {
  for (const keyword of keywords) {
    // Each Ajv has its own copy of a keyword's definition, so the change reaches no other.
    const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition | false;
    if (!definition) continue;
    // A keyword that is a function, as ours are, gets the code that calls it.
    const { code = (context) => require("ajv/dist/compile/validate/keyword").funcKeywordCode(context, definition) } =
      definition;
    definition.code = (context, ruleType) => amendment(context, () => code(context, ruleType));
  }
}

/** Has each reference spend from `this.budget`. */
export function countReferences(ajv: Ajv): void {
  amend(ajv, ["$ref"], ({ gen }, generate) => {
    gen.code(codegen()._`this.budget.spend()`);
    generate();
  });
}

/** Where a list is too short for an item to be tested, Ajv goes by the verdict on an earlier list, or on none. */
export function mendShortLists(ajv: Ajv): void {
  const { _ } = codegen();
  amend(ajv, ["prefixItems", "items"], (context, generate) => {
    // The verdict serves only to skip the remaining keywords.
    if (Array.isArray(context.schema)) context.ok = () => {};
    generate();
  });
  amend(ajv, ["contains"], (context, generate) => {
    const result = context.result.bind(context);
    context.result = (valid, ...actions) =>
      result(_`(${context.data}.length > 0 ? ${valid} : ${context.params.min === 0})`, ...actions);
    generate();
  });
}

/**
 * Mends Ajv's record of the fields and items that have been evaluated. It shares that record with choices that fail
 * and with earlier values, and takes an inherited name such as `constructor` for evaluated.
 */
export function mendUnevaluated(ajv: Ajv, draft: number): void {
  const { _, Name } = codegen();
  const startRecord = (context: KeywordCxt): void => {
    const { gen, it } = context;
    const known = { ...it };
    it.props = gen.var("props", _`Object.create(null)`);
    it.items = gen.var("items", 0);
    context.mergeEvaluated(known);
  };
  amend(ajv, ["$ref"], (context, generate) => {
    generate();
    if (context.it.props instanceof Name) startRecord(context);
  });
  amend(ajv, ["if"], (context, generate) => {
    const subschema = context.subschema.bind(context);
    context.subschema = (applied, valid) => {
      const inner = subschema(applied, valid);
      context.mergeValidEvaluated(inner, valid);
      return { ...inner, props: undefined, items: undefined };
    };
    generate();
  });
  amend(ajv, ["anyOf", "oneOf", "if"], (context, generate) => {
    startRecord(context);
    generate();
  });
  // The code of these runs for objects alone, so what it says of items does not count.
  amend(ajv, ["dependencies", "dependentSchemas", "patternProperties"], (context, generate) => {
    const { items } = context.it;
    if (context.it.props !== true) startRecord(context);
    context.it.items = true;
    generate();
    context.it.items = items;
  });
  amend(ajv, ["contains"], ({ gen, it, data }, generate) => {
    const { items } = it;
    if (draft === 2020) gen.code(_`(this.searched ??= new Set()).add(${data})`);
    generate();
    it.items = items;
  });
  // The record of items is only a count, which cannot tell those that fit a `contains`.
  amend(ajv, ["unevaluatedItems"], ({ gen, it, data }, generate) => {
    const count: Code = _`${it.items ?? 0}`;
    it.items = gen.var("items", _`${count} === true ? Infinity : ${count} ?? 0`);
    const undecided = gen.scopeValue("obj", { ref: new Undecided('"unevaluatedItems" depends on a "contains"') });
    gen.if(_`${data}.length > ${it.items} && this.searched?.has(${data})`, () => gen.throw(undecided));
    generate();
  });
}

/** Has a keyword that is named under CELLS take its value from `this.cells`, as Ajv's `$data` takes one from the data. */
export function readCells(ajv: Ajv): void {
  const { _ } = codegen();
  const keywords = KEYWORDS.filter((keyword) => COMPARED.test(keyword));
  amend(ajv, keywords, (context, generate) => {
    const { gen, keyword, parentSchema, data, it } = context;
    const index = member(parentSchema[CELLS], keyword);
    if (typeof index !== "number") return generate();
    const cell = gen.const("cell", _`this.cells[${index}]`);
    Object.assign(context, { schemaCode: cell, schemaValue: cell, $data: keyword === "required" });
    if (keyword !== "pattern") return generate();
    // Under `$data`, Ajv would take a pattern that gives up for a mismatch.
    context.pass(_`${gen.scopeValue("func", { ref: it.opts.code.regExp })}(${cell}).test(${data})`);
  });
}
