// Reads the filter. The page prints values without quotes, so the run's own columns and values say where each ends.

import { type Case, cellsOf, type ShownRun, titleOf } from "./run.ts";
import { QUOTED, quoted, unquoted } from "./terms.ts";

/** Anything up to a space, but for the spaces within quotes. */
const WORD = /^(?:"[^"]*"?|[^\s"])+/;
/** What stands between two pairs in a row's name, among its values, or in a suspect's sentence. */
const JOINT = /^[\s,;`|]*(?:and\s+`?)?/;
const AFTER_VALUE = /^[,;`)]*(?:\s+|$)/;
/** The end of a value that was cut. */
const CUT = /(?:…|\.{3})(?: \(([\d,]+) more characters?\))?$/;
/** A suspect's whole sentence, which stands for the values in it. */
const SUSPECT =
  /^\s*(?:all|both|[\d,]+ of)(?: [\d,]+)? rows with (.+?)(?: \(the same rows have .+\))? failed(?:; [^=]*)?\s*$/;
const COLOURS = /\p{Cc}\[\d+m/gu;

/** Texts, which are found by how they were typed. */
class Spellings {
  readonly #byLowerCase: ReadonlyMap<string, readonly string[]>;

  constructor(private readonly all: readonly string[]) {
    this.#byLowerCase = Map.groupBy(all, (text) => text.toLowerCase());
  }

  /** The one that is spelled so or, failing that, those that differ only in capitals, or that it is the start of. */
  meant(typed: string): readonly string[] {
    const alike = this.#byLowerCase.get(typed.toLowerCase());
    if (alike) return alike.includes(typed) ? [typed] : alike;
    if (typed === "(empty)") return this.meant("");
    const cut = CUT.exec(typed);
    if (!cut) return [];
    const start = typed.slice(0, cut.index);
    const begun = this.all.filter((text) => text.startsWith(start));
    const asLong = begun.filter(({ length }) => length - start.length === Number(cut[1]?.replaceAll(",", "")));
    return asLong.length > 0 ? asLong : begun;
  }

  /** The same for a text that may be in quotes. Quotes that it has no need of may be its own, as in JSON. */
  read(typed: string): readonly string[] {
    const inner = unquoted(typed);
    const readings = inner === undefined ? [typed] : quoted(inner) === typed ? [inner, typed] : [typed, inner];
    return readings.map((text) => this.meant(text)).find(({ length }) => length > 0) ?? [];
  }
}

/** The start of a text, as `column=value`. It has no `values` where no row has this one. */
interface Pair {
  readonly column: string;
  readonly values: readonly string[];
  readonly length: number;
}

export interface Query {
  matches(one: Case): boolean;
  /** Sentences on what may not have been read as it was meant. */
  readonly remarks: readonly string[];
}

function valueIn({ suite, values }: Case, column: string): string | undefined {
  return values?.[suite.columns.indexOf(column)];
}

const folded = (text: string): string => text.replace(/[ \t]+/g, " ").toLowerCase();

/** `amount=1` is not found in `amount=10`. */
function hasPhrase(text: string, phrase: string): boolean {
  const [, ...behind] = text.split(phrase);
  return behind.some((rest) => /^(?:[,;]? |\n|$)/.test(rest));
}

/** What it learns of the run's cases is kept for the next key. */
export class Queries {
  readonly #columns: Spellings;
  readonly #values = new Map<string, Spellings>();
  readonly #texts: string[] = [];

  constructor(private readonly run: Omit<ShownRun, "marks">) {
    this.#columns = new Spellings([...new Set(run.suites.flatMap(({ columns }) => columns))]);
  }

  parse(text: string): Query {
    const words: string[] = [];
    const absent: string[] = [];
    const wanted = new Map<string, Set<string | undefined>>();
    for (let rest = text.replace(SUSPECT, "$1").trimStart(); rest !== ""; rest = rest.trimStart()) {
      rest = rest.slice(this.#jointAt(rest, wanted.size > 0) ?? 0);
      const pair = this.#pairAt(rest);
      const term = rest.slice(0, pair?.length ?? WORD.exec(rest)?.[0].length);
      rest = rest.slice(term.length);
      if (pair) {
        wanted.set(pair.column, new Set([...(wanted.get(pair.column) ?? []), ...pair.values]));
        if (pair.values.length === 0) absent.push(term);
        rest = rest.replace(AFTER_VALUE, "");
        // A quote may also be part of what is sought, as in a piece of JSON.
      } else words.push(unquoted(term) ?? term);
    }
    const [cells, sought] = [[...wanted], words.map(folded)];
    // A name or a message that is pasted whole may hold what only looks like a column's value.
    const phrase = words.length > 0 && cells.length > 0 ? folded(text.trim()) : undefined;
    const isPasted = (one: Case): boolean => phrase !== undefined && hasPhrase(this.#textOf(one), phrase);
    const hasTerms = (one: Case): boolean =>
      cells.every(([column, values]) => values.has(valueIn(one, column))) &&
      sought.every((word) => this.#textOf(one).includes(word));
    const strays = words.join(" ").match(/(?<!\S)[\p{L}\p{N}_.-]+(?= ?=(?!=))/gu) ?? [];
    const remarks = [
      ...absent.map((term) => `No row has ${term}. A value must be whole, or end in … to give its start.`),
      ...strays
        .filter((name) => this.#columns.meant(name).length === 0)
        .map((name) => `No column is named ${name}, so it is sought as text.`),
    ];
    return {
      matches: (one) => hasTerms(one) || isPasted(one),
      remarks: remarks.length > 0 && this.run.cases.some(isPasted) ? [] : [...new Set(remarks)],
    };
  }

  /** How much of the text leads up to a pair. Undefined where none follows. */
  #jointAt(text: string, followsPair: boolean): number | undefined {
    const { length } = (followsPair ? JOINT : /^`?/).exec(text)?.[0] ?? "";
    return [0, length].find((at) => this.#columnAt(text.slice(at)));
  }

  /** The column that the text starts with, and the length of `column=`. A column's name may hold a `=` too. */
  #columnAt(text: string): { column: string; length: number } | undefined {
    for (const { 0: sign, index } of [...text.matchAll(/\s*=/g)].reverse()) {
      const names = [text.slice(0, index + sign.length - 1), text.slice(0, index)];
      const [column] = names.flatMap((name) => this.#columns.read(name));
      if (column !== undefined) return { column, length: index + sign.length };
    }
    return undefined;
  }

  /** Takes the longest value that the column has. One that it lacks runs up to the next pair. */
  #pairAt(text: string): Pair | undefined {
    const start = this.#columnAt(text);
    if (!start) return undefined;
    const { column, length } = start;
    const rest = text.slice(length);
    const known = this.#valuesOf(column);
    const gap = rest.length - rest.trimStart().length;
    const isBeforePair = (at: number): boolean => this.#jointAt(rest.slice(at), true) !== undefined;
    const ends = [...rest.matchAll(/[\s,;`)]|$/g)]
      .map(({ index }) => index)
      .filter((at) => AFTER_VALUE.test(rest.slice(at)) || isBeforePair(at));
    // `note= late` is an empty cell and a word, which `note = late` is not.
    const mayBeEmpty = !/\s=$/.test(text.slice(0, length)) || gap === rest.length || isBeforePair(gap);
    const valuesTo = (end: number): readonly string[] | undefined =>
      [0, gap].map((from) => known.read(rest.slice(from, end))).find(({ length }) => length > 0);
    for (const end of ends.filter((at) => mayBeEmpty || at > gap).reverse()) {
      // A comma before the next pair is the value's only where it has to be.
      const values = (rest[end - 1] === "," && isBeforePair(end) ? valuesTo(end - 1) : undefined) ?? valuesTo(end);
      if (values) return { column, values, length: length + end };
    }
    const inQuotes = QUOTED.exec(rest.slice(gap))?.[0].length;
    return {
      column,
      values: [],
      length: length + (inQuotes ? gap + inQuotes : (ends.find(isBeforePair) ?? rest.length)),
    };
  }

  #valuesOf(column: string): Spellings {
    const known =
      this.#values.get(column) ??
      new Spellings([...new Set(this.run.cases.flatMap((one) => valueIn(one, column) ?? []))]);
    this.#values.set(column, known);
    return known;
  }

  #textOf(one: Case): string {
    const { id, suite, message, cause, source, details, rerun, traits = [] } = one;
    const { causes, traits: badges } = this.run;
    this.#texts[id] ??= folded(
      [suite.name, suite.file, titleOf(one, this.run), message, causes[cause ?? ""], source, ...cellsOf(one)]
        .concat(details.replace(COLOURS, ""), rerun, ...traits.map((trait) => badges[trait]))
        .join("\n"),
    );
    return this.#texts[id];
  }
}
