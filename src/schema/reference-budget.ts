import type { Ajv, CodeKeywordDefinition } from "ajv";
import { isList, isObject, type Json } from "../model/json.ts";

/** How many references one check may follow: so many in any case, and so many more for each value inside. */
const MOST_REFERENCES = { base: 200_000, perValue: 200 };

export class TooManyReferences extends Error {}

function countValues(value: Json): number {
  const inner = isList(value) ? value : isObject(value) ? Object.values(value) : [];
  return inner.reduce((count: number, each) => count + countValues(each), 1);
}

/** Ends a check whose choices each refer to the same schema, and so double the work with every level of a value. */
export class ReferenceBudget {
  #left = MOST_REFERENCES.base;
  #isRaised = false;

  constructor(private readonly value: Json) {}

  spend(): void {
    if (this.#left-- > 0) return;
    if (this.#isRaised) throw new TooManyReferences();
    this.#isRaised = true;
    this.#left = countValues(this.value) * MOST_REFERENCES.perValue;
  }
}

/** Has the code that Ajv generates for each kind of reference spend from `this.budget`. */
export function countReferences(ajv: Ajv): void {
  const { _ }: typeof import("ajv") = require("ajv");
  for (const keyword of ["$ref", "$dynamicRef", "$recursiveRef"]) {
    // Each Ajv has its own copy of a keyword's definition, so the change reaches no other.
    const definition = ajv.getKeyword(keyword) as CodeKeywordDefinition | false;
    if (!definition) continue;
    const { code } = definition;
    definition.code = (context, ruleType) => {
      context.gen.code(_`this.budget.spend()`);
      code(context, ruleType);
    };
  }
}
