import { distance } from "fastest-levenshtein";
import { HashCounter } from "./collections.ts";
import { lazy } from "./lazy.ts";

/** `isError`, `is-error` and `is_error` are one name to somebody who types it. */
function bare(name: string): string {
  return name.toLowerCase().replace(/(?<=.)[-_ ]/g, "");
}

/** Whether no more than this many slips lead from one to the other. Two letters that changed places are one slip. */
function isWithin(slips: number, typed: string, meant: string): boolean {
  const apart = distance(typed, meant);
  if (apart !== slips + 1) return apart <= slips;
  const swapped = (at: number): string => typed.slice(0, at) + typed[at + 1] + typed[at] + typed.slice(at + 2);
  return Array.from({ length: typed.length - 1 }, (_, at) => swapped(at)).some((text) => distance(text, meant) < slips);
}

/** The candidate that `name` is a misspelling of: one slip in about four letters, and three at most. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  const all = [...candidates];
  if (all.includes(name)) return name;
  const typed = bare(name);
  const bareNames = all.map(bare);
  for (let slips = 0; slips <= 3; slips++) {
    const found = bareNames.findIndex((meant) => {
      const allowed = (Math.max(typed.length, meant.length) + 1) / 4;
      return slips <= allowed && Math.abs(typed.length - meant.length) <= slips && isWithin(slips, typed, meant);
    });
    if (found >= 0) return all[found];
  }
  return undefined;
}

/** A hint for a wrong name: the nearest candidate, or else the candidates. A list that is cut keeps the likeliest. */
export function suggest(name: string, candidates: readonly string[], plural: string): string {
  const near = nearest(name, candidates);
  if (near !== undefined) return `did you mean "${near}"?`;
  if (candidates.length === 0) return `there are no ${plural}`;
  return `the ${plural} are ${listed(countListed(candidates) < candidates.length ? byLikeness(name, candidates) : candidates)}`;
}

function byLikeness(name: string, candidates: readonly string[]): string[] {
  const measured = candidates.map((candidate) => ({ candidate, apart: distance(name, candidate) }));
  return measured.sort((a, b) => a.apart - b.apart).map(({ candidate }) => candidate);
}

/** Room for every key, filter and keyword that Refrain has, within the length at which a report cuts a hint. */
const LONGEST_LIST = 800;

function countListed(items: readonly string[]): number {
  let length = 0;
  const over = items.findIndex((item) => {
    length += item.length + 2;
    return length > LONGEST_LIST;
  });
  return over < 0 ? items.length : Math.max(1, over);
}

/** `a, b and c`, with a long list cut short. */
export function listed(items: readonly string[], conjunction = "and"): string {
  const most = countListed(items);
  const shown = items.length > most ? [...items.slice(0, most), `${grouped(items.length - most)} more`] : items;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} ${conjunction} ${shown.at(-1)}`;
}

/** `1 row`, `20,000 rows`. */
export function counted(count: number, singular: string, plural = `${singular}s`): string {
  return `${grouped(count)} ${count === 1 ? singular : plural}`;
}

/** `20,000`. Not `toLocaleString`, whose first call takes milliseconds. */
export function grouped(count: number | bigint): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

const CUT = /… \(([1-9][\d,]{0,14}) more characters?\)/g;

/** The text, cut visibly after `most` characters. What earlier cuts took from the rest is counted with it. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  let [end, length] = [most, text.length];
  for (const { 0: mark, 1: count = "", index } of text.matchAll(CUT)) {
    if (index + mark.length <= most) continue;
    end = Math.min(end, index);
    length += Number(count.replaceAll(",", "")) - mark.length;
  }
  const kept = text.slice(0, end).replace(/[\ud800-\udbff]$/, "");
  return `${kept}… (${counted(length - kept.length, "more character")})`;
}

/** Cuts each line by itself. A request's line keeps the answer at its end, as in `→ 404`. */
export function clipLines(text: string, most: number): string {
  const cut = (line: string): string => {
    const [answer = ""] = / → \w{1,20}$/.exec(line) ?? [];
    return clip(line.slice(0, line.length - answer.length), most) + answer;
  };
  return text.split("\n").map(cut).join("\n");
}

/** Names compare like this when they do not match exactly. */
export function looseName(name: string): string {
  return name.trim().toLowerCase().normalize();
}

/** Stands for a text in a map that would otherwise hold one for each row. */
export const textHash = (text: string): number => Number(Bun.hash(text) >> 11n);

/** Gives each name back as it is the first time, and then as `name (2)`, `name (3)`. */
export function uniqueNames(): (name: string) => string {
  const uses = new HashCounter();
  return function unique(name: string): string {
    const count = uses.add(textHash(name));
    return count === 1 ? name : unique(`${name} (${count})`);
  };
}

/** An order that is the same in every locale, for files that are committed. */
export function compareTexts(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
}

export function sortedByKey<E extends readonly [string, unknown]>(entries: Iterable<E>): E[] {
  return [...entries].sort(([a], [b]) => compareTexts(a, b));
}

export function unicodeEscape(char: string): string {
  return `\\u${char.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/** How many characters two texts share at their start. */
export function commonStart(left: string, right: string): number {
  let length = 0;
  while (length < left.length && left[length] === right[length]) length++;
  return length;
}

/** Not RegExp.escape, whose \uXXXX is not RE2. */
export function quotePattern(text: string): string {
  return text.replace(/[\\.+*?()|[\]{}^$-]/g, "\\$&");
}

/** A JSON type's name as it stands in a sentence: `an array`, `a string`, `null`. */
export function withArticle(type: string): string {
  return type === "null" ? type : `${/^[aeiou]/.test(type) ? "an" : "a"} ${type}`;
}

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

/** The words of a name such as `noteId` or `note_id`, in lower case. */
export function wordsOfName(name: string): string[] {
  return name.split(/(?<=[a-z])(?=[A-Z])|[\s_.-]+/).flatMap((word) => word.toLowerCase() || []);
}
