import { distinctBy } from "../../../base/collections.ts";
/** One piece of noise, as the key of a step that would ignore it. Under `none`, the value says what no key ignores. */
export interface Remedy {
  readonly key: "mask" | "unordered" | "none";
  /** A path is relative to the value that it is about, and so empty for that value itself. */
  readonly value: string;
}

/** What differs between two copies of one output, or of a part of it. */
export interface Noise<T> {
  /** Whether anything is left to compare. */
  readonly hasStablePart: boolean;
  readonly remedies: readonly Remedy[];
  /** Another output, with the first copy's noise in place of its own. What differs then is a real difference. */
  removeFrom(output: T): T;
}

export const MASK_ALL: Remedy = { key: "mask", value: "" };

export function remedyId({ key, value }: Remedy): string {
  return `${key} ${value}`;
}

export function distinctRemedies(remedies: readonly Remedy[]): Remedy[] {
  return distinctBy(remedies, remedyId);
}

/** A part's remedy, as seen from the value that holds it. */
export function under(segment: string, remedy: Remedy): Remedy {
  const { key, value } = remedy;
  if (key === "none" || value.startsWith("/")) return remedy;
  // No path can name an empty key, and at the end of a path `#` is a list's length.
  if (segment === "" || (segment === "#" && value === "")) return key === "mask" ? MASK_ALL : { key, value: "**" };
  return { key, value: value === "" ? segment : `${segment}.${value}` };
}

export function underKey(key: string, remedy: Remedy): Remedy {
  return under(key.replace(/[^\p{L}\p{N}_-]/gu, "\\$&"), remedy);
}
