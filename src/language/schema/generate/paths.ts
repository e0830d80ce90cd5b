import { isList, isObject, type Json, type JsonObject, type JsonPath, member, sameJson } from "../../../base/json.ts";

export function valueAt(root: Json | undefined, path: JsonPath): Json | undefined {
  return path.reduce((value, key) => member(value, String(key)), root);
}

/** A copy with another value at a path. Undefined takes the field or the item out. */
export function withValue<T extends Json>(root: T, [key, ...rest]: JsonPath, value: Json | undefined): T {
  if (key === undefined) return value as T;
  const old = member(root, String(key));
  if (old === undefined && value === undefined) return root;
  const inner = rest.length === 0 ? value : withValue(old ?? {}, rest, value);
  if (isList(root)) return root.toSpliced(Number(key), 1, ...(inner === undefined ? [] : [inner])) as Json as T;
  if (!isObject(root)) return root;
  const { [key]: _dropped, ...others } = root as JsonObject;
  return (inner === undefined ? others : { ...(root as JsonObject), [key]: inner }) as Json as T;
}

export function isSameAt(left: Json, right: Json, path: JsonPath): boolean {
  const [a, b] = [valueAt(left, path), valueAt(right, path)];
  return a === undefined || b === undefined ? a === b : sameJson(a, b);
}

/** A copy that has the values of `source` at these paths. */
export function restored(value: JsonObject, source: JsonObject, paths: readonly JsonPath[]): JsonObject {
  return paths.reduce((copy, path) => withValue(copy, path, valueAt(source, path)), value);
}

/** Every value that holds no other, with its path. */
export function* leavesOf(value: Json, path: JsonPath = []): Generator<[JsonPath, Json]> {
  if (isList(value)) for (const [index, item] of value.entries()) yield* leavesOf(item, [...path, index]);
  else if (isObject(value)) for (const [key, item] of Object.entries(value)) yield* leavesOf(item, [...path, key]);
  else yield [path, value];
}

/** Whether two paths are the same, or one leads into the other. */
export function overlap(left: JsonPath, right: JsonPath): boolean {
  return left.every((key, index) => index >= right.length || key === right[index]);
}
