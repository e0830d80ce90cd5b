import {
  isList,
  isObject,
  type Json,
  type JsonObject,
  member,
  sameJson,
  sortedJson,
  typeOf,
} from "../../../base/json.ts";
import { type BudgetedWork, withTimeBudget } from "../../../base/time-budget.ts";
import { JsonMatcher } from "../../../steps/checks/json-match.ts";
import type { Tolerance } from "../../../steps/checks/tolerance.ts";
import { asData } from "../../snapshots/output.ts";
import { alignedTo, unshuffled } from "./align.ts";
import { distinctRemedies, MASK_ALL, type Noise, type Remedy, remedyId, under, underKey } from "./remedy.ts";
import { textNoise } from "./text.ts";

const NO_NOISE: Noise<Json> = { hasStablePart: true, remedies: [], removeFrom: (value) => value };

const isStable = ({ hasStablePart }: Noise<unknown>): boolean => hasStablePart;
const keysOnlyIn = (object: JsonObject, other: JsonObject): string[] =>
  Object.keys(object).filter((key) => !Object.hasOwn(other, key));
const fieldsAt = (object: JsonObject, keys: readonly string[]): JsonObject =>
  Object.fromEntries(keys.map((key) => [key, object[key] as Json]));

/** A value that is noise as a whole must still be there, and of a type that one of the copies had. */
function noisyValue(first: Json, second: Json): Noise<Json> {
  const types = [typeOf(first), typeOf(second)];
  return {
    hasStablePart: false,
    remedies: [MASK_ALL],
    removeFrom: (value) => (types.includes(typeOf(value)) ? first : value),
  };
}

export function inString(noise: Noise<string>): Noise<Json> {
  return { ...noise, removeFrom: (value) => (typeof value === "string" ? noise.removeFrom(value) : value) };
}

function listNoise(first: readonly Json[], second: readonly Json[], matcher: JsonMatcher): Noise<Json> {
  const reordered = unshuffled(first, second);
  const items = first.map((item, index) => dataNoise(item, (reordered ?? second)[index] as Json, matcher));
  const uses = Map.groupBy(
    items.flatMap(({ remedies }) => remedies),
    remedyId,
  );
  const isInAll = (remedy: Remedy): boolean =>
    reordered !== undefined || uses.get(remedyId(remedy))?.length === items.length;
  const remedies = items.flatMap((item, index) =>
    item.remedies.map((remedy) => under(isInAll(remedy) ? "#" : `${index}`, remedy)),
  );
  return {
    hasStablePart: items.some(isStable),
    remedies: distinctRemedies(reordered ? [{ key: "unordered", value: "" }, ...remedies] : remedies),
    removeFrom(value) {
      if (!isList(value)) return value;
      const aligned = reordered ? alignedTo(first, value) : value;
      return aligned.map((item, index) => (items[index] ?? NO_NOISE).removeFrom(item));
    },
  };
}

/** Each copy has as many fields of its own, so their keys are ids. What stands under those is still compared. */
function keyedByIds(first: JsonObject, second: JsonObject, matcher: JsonMatcher): Noise<JsonObject> {
  const [ids, values] = [Object.keys(first), Object.values(first)];
  const noise = dataNoise(values, alignedTo(values, Object.values(second)), matcher);
  return {
    hasStablePart: noise.hasStablePart,
    remedies: [MASK_ALL],
    removeFrom(fields) {
      if (Object.keys(fields).length !== ids.length) return fields;
      const quiet = noise.removeFrom(alignedTo(values, Object.values(fields))) as readonly Json[];
      return Object.fromEntries(ids.map((id, index) => [id, quiet[index] as Json]));
    },
  };
}

/** Fields that only one of the copies has may be there or not. */
function optionalFields(first: JsonObject, second: JsonObject): Noise<JsonObject> {
  const optional = { ...first, ...second };
  return {
    hasStablePart: false,
    remedies: Object.keys(optional).map((key) => underKey(key, MASK_ALL)),
    removeFrom: (fields) => ({ ...first, ...fieldsAt(fields, keysOnlyIn(fields, optional)) }),
  };
}

function objectNoise(first: JsonObject, second: JsonObject, matcher: JsonMatcher): Noise<Json> {
  const [own, others] = [keysOnlyIn(first, second), keysOnlyIn(second, first)];
  const ofRest = own.length > 0 && own.length === others.length ? keyedByIds : optionalFields;
  const rest = ofRest(fieldsAt(first, own), fieldsAt(second, others), matcher);
  const keys = Object.keys(first).filter((key) => Object.hasOwn(second, key));
  const shared = new Map(keys.map((key) => [key, dataNoise(first[key] as Json, second[key] as Json, matcher)]));
  return {
    hasStablePart: isStable(rest) || shared.values().some(isStable),
    remedies: [
      ...[...shared].flatMap(([key, { remedies }]) => remedies.map((each) => underKey(key, each))),
      ...rest.remedies,
    ],
    removeFrom(value) {
      if (!isObject(value)) return value;
      const fields = Object.entries(value);
      const quiet = fields.flatMap(([key, field]) =>
        shared.has(key) ? [[key, shared.get(key)?.removeFrom(field)]] : [],
      );
      return {
        ...Object.fromEntries(quiet),
        ...rest.removeFrom(Object.fromEntries(fields.filter(([key]) => !shared.has(key)))),
      };
    },
  };
}

/** The noise in JSON, path by path. A string of several lines is text, and is taken word by word. */
function dataNoise(first: Json, second: Json, matcher: JsonMatcher): Noise<Json> {
  if (matcher.matches(first, second)) return NO_NOISE;
  if (isObject(first) && isObject(second)) return objectNoise(first, second, matcher);
  if (isList(first) && isList(second) && first.length === second.length) return listNoise(first, second, matcher);
  const isText = typeof first === "string" && typeof second === "string" && first.trim().includes("\n");
  return isText ? inString(textNoise(first, second)) : noisyValue(first, second);
}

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
