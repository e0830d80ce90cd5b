import { JsonMatcher } from "../../check/json-match.ts";
import type { Tolerance } from "../../check/tolerance.ts";
import { isObject, type Json, type JsonObject, member, sameJson, sortedJson } from "../../model/json.ts";
import { type BudgetedWork, withTimeBudget } from "../../model/time-budget.ts";
import { asData } from "../output.ts";
import { dataNoise, inString } from "./data.ts";
import { distinctRemedies, type Noise, type Remedy } from "./remedy.ts";
import { textNoise } from "./text.ts";

/** Many servers wrap their text as {"content": …}. By its path, all of that would be noise. */
function wrappedNoise(first: Json, second: Json, tolerance: Tolerance | undefined): Noise<Json> | undefined {
  const [[key, own] = [], [otherKey, other] = [], ...more] = [first, second].flatMap((value) =>
    isObject(value) ? Object.entries(value) : [],
  );
  const isWrapped = key !== undefined && key === otherKey && more.length === 0;
  // One word, such as an id, is a value like any other.
  if (!isWrapped || typeof own !== "string" || typeof other !== "string" || !/[\s{[]/.test(own)) return undefined;
  const noise = inString(outputNoise(own, other, tolerance));
  return {
    hasStablePart: noise.hasStablePart,
    remedies: noise.remedies.map((remedy) =>
      remedy.key === "unordered" ? { key: "none", value: "the order of a list in its text changes" } : remedy,
    ),
    removeFrom(value) {
      const text = member(value, key);
      return text === undefined ? value : { ...(value as JsonObject), [key]: noise.removeFrom(text) };
    },
  };
}

function atRoot(remedy: Remedy): Remedy {
  if (remedy.value !== "") return remedy;
  return remedy.key === "mask" ? { key: "none", value: "a mask would hide all of it" } : { ...remedy, value: "." };
}

function outputNoise(first: string, second: string, tolerance: Tolerance | undefined): Noise<string> {
  const [own, other] = [asData(first), asData(second)];
  if (own === undefined || other === undefined) return textNoise(first, second);
  const noise =
    wrappedNoise(own, other, tolerance) ?? dataNoise(own, other, new JsonMatcher({ tolerance, allFields: true }));
  return {
    hasStablePart: noise.hasStablePart,
    remedies: distinctRemedies(noise.remedies.map(atRoot)),
    removeFrom(text) {
      const data = asData(text);
      if (data === undefined) return text;
      const quiet = noise.removeFrom(data);
      // JSON in a wrapper is compared letter by letter, so it needs the first copy's layout too.
      return sameJson(quiet, own) ? first : sortedJson(quiet);
    },
  };
}

const SEARCH: BudgetedWork = {
  name: "the search for noise in the reference's output",
  hint: "mask what changes from call to call, or set snapshot: false",
};

/**
 * The noise in an output that two copies gave differently: by path in JSON, and by word in text. Finding it and
 * removing it each throw a ProblemError once they run out of time.
 */
export function noiseOf(first: string, second: string, tolerance?: Tolerance): Noise<string> {
  const noise = withTimeBudget(SEARCH, () => outputNoise(first, second, tolerance));
  return { ...noise, removeFrom: (output) => withTimeBudget(SEARCH, () => noise.removeFrom(output)) };
}
