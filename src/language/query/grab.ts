import { isList, isObject, type Json, type JsonObject, member } from "../../base/json.ts";
import { parsePath, type Segment, satisfies } from "./gjson.ts";

export interface Grab {
  readonly path: string;
  /** What the path selects, or undefined if it is missing. */
  find(value: Json): Json | undefined;
  /** Every value in a place that the path selects. */
  all(value: Json): Json[];
  /** A copy with everything that the path selects replaced. A list's length is not a place, so it stays. */
  replace(value: Json, replacement: Json): Json;
}

/** Compiles a gjson path. Throws a QueryError. */
export function compileGrab(path: string): Grab {
  return grabOf(path, parsePath(path));
}

/** Compiles a path that names places rather than one value, and so may hold `**`. Throws a QueryError. */
export function compilePlaces(path: string): Grab {
  return grabOf(path, parsePath(path, true));
}

function grabOf(path: string, segments: readonly Segment[]): Grab {
  return {
    path,
    find: (value) => find(value, segments, 0),
    all(value) {
      const found: Json[] = [];
      changer(segments, (item) => {
        found.push(item);
        return item;
      })(value);
      return found;
    },
    replace: (value, replacement) => changer(segments, () => replacement)(value),
  };
}

function find(value: Json | undefined, path: readonly Segment[], depth: number): Json | undefined {
  const segment = path[depth];
  if (value === undefined || segment === undefined) return value;
  const rest = (item: Json | undefined): Json | undefined => find(item, path, depth + 1);
  if (segment.kind === "key") return rest(member(value, segment.key));
  if (!isList(value) || segment.kind === "deep") return undefined;
  if (segment.kind === "each" && depth === path.length - 1) return value.length;
  const selected = (item: Json): boolean => selects(segment, item);
  if (segment.kind === "query" && !segment.all) return rest(value.find(selected));
  const found = value.filter(selected).map(rest);
  return found.filter((item) => item !== undefined);
}

type Change = (old: Json) => Json;

/** Whatever is left unchanged stays the same object, so that `all` gives the value's own parts. */
function changer([segment, ...later]: readonly Segment[], changed: Change, isUnderDeep = false): Change {
  if (segment === undefined) return changed;
  const rest = changer(later, changed, isUnderDeep || segment.kind === "deep");
  if (segment.kind === "key") return (value) => changeMember(value, segment.key, rest);
  if (segment.kind === "deep") {
    const anew: Change = (value) => rest(changeChildren(value, deep));
    // An earlier `**` leads here again from every level above.
    const known = new Map<Json, Json>();
    const deep: Change = (value) =>
      isUnderDeep && (isList(value) || isObject(value)) ? known.getOrInsertComputed(value, anew) : anew(value);
    return deep;
  }
  return (value) => {
    if (!isList(value) || (segment.kind === "each" && later.length === 0)) return value;
    if (segment.kind === "each" || segment.all)
      return changeChildren(value, (item) => (selects(segment, item) ? rest(item) : item));
    return changeMember(value, String(value.findIndex((item) => selects(segment, item))), rest);
  };
}

function changeChildren(value: Json, changed: Change): Json {
  if (!isList(value) && !isObject(value)) return value;
  const before: readonly Json[] = Object.values(value);
  const after = before.map(changed);
  if (after.every((child, index) => child === before[index])) return value;
  return isList(value)
    ? after
    : Object.fromEntries(Object.keys(value).map((key, index) => [key, after[index] as Json]));
}

function changeMember(value: Json, key: string, changed: Change): Json {
  const old = member(value, key);
  const next = old === undefined ? old : changed(old);
  if (next === old || next === undefined) return value;
  return isList(value) ? value.with(Number(key), next) : { ...(value as JsonObject), [key]: next };
}

function selects(segment: Segment, item: Json): boolean {
  if (segment.kind !== "query") return true;
  const found = find(item, segment.path, 0);
  return found !== undefined && (segment.comparison === undefined || satisfies(found, segment.comparison));
}
