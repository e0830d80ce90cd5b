import { lazy } from "./lazy.ts";
import { listed, nearest, suggest } from "./words.ts";

/** Among this many candidates a search costs next to nothing. */
const FEW_CANDIDATES = 64;
/** How many candidates are looked at, in all the searches among them together. */
const MOST_COMPARISONS = 250_000;

/** Where names and candidates are both thousands, only the first names get a search. The others get undefined. */
function rationed<T>(candidateCount: number, search: (name: string) => T): (name: string) => T | undefined {
  if (candidateCount <= FEW_CANDIDATES) return search;
  const found = new Map<string, T>();
  return (name) =>
    found.size * candidateCount < MOST_COMPARISONS ? found.getOrInsertComputed(name, search) : found.get(name);
}

/** `nearest`, for many names among the same candidates. */
export function nearestAmong(candidates: readonly string[]): (name: string) => string | undefined {
  return rationed(candidates.length, (name) => nearest(name, candidates));
}

const hintsByList = new WeakMap<object, (name: string) => string>();

/** `suggest`, for one of a server's lists, in which every row may miss a name. */
export function suggestFrom(list: ReadonlyMap<string, unknown>, name: string, plural: string): string {
  const hintFor = hintsByList.getOrInsertComputed(list, () => {
    const names = [...list.keys()];
    const search = rationed(names.length, (missed) => suggest(missed, names, plural));
    const plainHint = lazy(() => `the ${plural} are ${listed(names)}`);
    return (missed) => search(missed) ?? plainHint();
  });
  return hintFor(name);
}
