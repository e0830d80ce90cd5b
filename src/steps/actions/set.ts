import { textOf } from "../../base/json.ts";
import { sortedByKey } from "../../base/words.ts";
import type { Formula } from "../../language/template/formula.ts";
import { mistake } from "../../language/yaml/node.ts";
import { described, mapOf, mapped } from "../../language/yaml/readers.ts";
import { formula } from "../../language/yaml/template-readers.ts";
import { localAction } from "./action.ts";

type Assignments = ReadonlyMap<string, Formula>;

const assignments = mapped(mapOf(formula), (formulas, node): Assignments => {
  if (formulas.size === 0) throw mistake(node, "set has no keys");
  return formulas;
});

function inOrder(formulas: Assignments): [string, Formula][] {
  return sortedByKey(formulas);
}

export const set = localAction({
  value: described("Sets keys to the values of CEL expressions, in the keys' alphabetical order.", assignments),
  label: (formulas) => [...formulas.keys()].join(", "),
  captures: inOrder,
  resolve(formulas, _options, { scope }) {
    const ordered = inOrder(formulas);
    return {
      description: ordered.map(([key, { expression }]) => `${key} = ${expression.source}`).join("; "),
      perform({ capture }) {
        for (const [key, source] of ordered) {
          const value = source.value(scope);
          capture(key, textOf(value), value);
        }
      },
    };
  },
});
