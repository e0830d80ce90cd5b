import type { CelEnv, CelFunc, CelValue } from "@bufbuild/cel";
import { lazy } from "../../base/lazy.ts";
import { compilePattern } from "../query/pattern.ts";
import { comparisons, orderings, setFunctions } from "./comparisons.ts";
import { cel, extensions } from "./library.ts";
import { limitFunctions, repairFunctions } from "./limits.ts";
import { listFunctions } from "./lists.ts";
import { arithmetic, mathFunctions } from "./math.ts";
import { stringFunctions } from "./strings.ts";
import { timeFunctions } from "./time.ts";
import { conversions } from "./values.ts";

/** The library's functions, and ours in place of those that would mislead or that differ from cel-go's. */
export const environment: () => CelEnv = lazy(() => {
  const { celEnv } = cel();
  const standard = celEnv();
  // Of two functions with one signature, the later is used.
  const funcs = [
    ...extensions().strings,
    ...stringFunctions(),
    ...arithmetic(),
    ...conversions(),
    ...comparisons(standard),
    ...orderings(),
    ...timeFunctions(standard),
    ...mathFunctions(),
    ...listFunctions(),
    ...setFunctions(),
    ...repairFunctions(),
    ...limitFunctions(),
    matchesFunction(),
  ];
  return celEnv({ funcs, re2: { compile: compilePattern } });
});

function matchesFunction(): CelFunc {
  const { BOOL, STRING } = cel().CelScalar;
  return cel().celFunc("matches", [STRING, STRING], BOOL, (text, pattern) => compilePattern(pattern).test(text));
}

/** What CEL's `string()` gives. */
export function spell(value: CelValue): string {
  const result = environment().funcs.find("string")?.call(0, undefined, [value]);
  if (typeof result !== "string") throw result ?? new Error("cannot make a string of the value");
  return result;
}
