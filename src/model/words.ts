import { distance } from "fastest-levenshtein";

/** The candidate that `name` is most likely a misspelling of. */
export function nearest(name: string, candidates: Iterable<string>): string | undefined {
  let best: string | undefined;
  let bestDistance = Math.max(name.length > 3 ? 2 : 1, Math.floor(name.length / 3)) + 1;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - name.length) >= bestDistance) continue;
    const apart = distance(name.toLowerCase(), candidate.toLowerCase());
    if (apart < bestDistance && apart < name.length) [best, bestDistance] = [candidate, apart];
  }
  return best;
}

/** A hint for a wrong name: the nearest candidate, or else the candidates. */
export function suggest(name: string, candidates: readonly string[], plural: string): string {
  const near = nearest(name, candidates);
  if (near !== undefined) return `did you mean "${near}"?`;
  return candidates.length === 0 ? `there are no ${plural}` : `the ${plural} are ${listed(candidates)}`;
}

/** `a, b and c`, with a long list cut short. */
export function listed(items: readonly string[], conjunction = "and"): string {
  const most = 24;
  const shown = items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items;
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

/** The text, cut visibly after `most` characters. */
export function clip(text: string, most: number): string {
  if (text.length <= most) return text;
  const kept = text.slice(0, most).replace(/[\ud800-\udbff]$/, "");
  return `${kept}… (${counted(text.length - kept.length, "more character")})`;
}

/** Names compare like this when they do not match exactly. */
export function looseName(name: string): string {
  return name.trim().toLowerCase().normalize();
}

/** Gives each name back as it is the first time, and then as `name (2)`, `name (3)`. */
export function uniqueNames(): (name: string) => string {
  const uses = new Map<string, number>();
  return function unique(name: string): string {
    const count = (uses.get(name) ?? 0) + 1;
    uses.set(name, count);
    return count === 1 ? name : unique(`${name} (${count})`);
  };
}

/** An order that is the same in every locale, for files that are committed. */
export function compareTexts(left: string, right: string): number {
  return left < right ? -1 : Number(left > right);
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
