import type { PageCase, PageRun, PageSuite } from "../data.ts";

export interface Case extends Omit<PageCase, "suite" | "details"> {
  /** The case's place in the page, from 1, by which the address names it. */
  readonly id: number;
  readonly suite: PageSuite;
  readonly details: string;
}

export interface ShownRun extends PageRun {
  readonly cases: readonly Case[];
}

export function isFailure({ status }: Case): boolean {
  return status === "failed" || status === "errored";
}

/** The run, from the data that the page carries. */
export function runOf(run: PageRun, carried: readonly PageCase[]): ShownRun {
  let details = "";
  const cases = carried.map((one, at): Case => {
    details = one.details ?? details;
    return { ...one, id: at + 1, suite: run.suites[one.suite] as PageSuite, details };
  });
  return { ...run, cases };
}

/** `column=value` for each cell of a case's row. */
export function cellsOf({ suite, values = [] }: Case): string[] {
  return values.map((value, at) => `${suite.columns[at]}=${value}`);
}

/** Anything up to a space, but for the spaces within quotes. A quote that is still open runs to the end. */
const TERM = /(?:"[^"]*"?|[^\s"])+/g;
const QUOTED = /"((?:[^"]|"")*)"?/g;
const COLOURS = /\p{Cc}\[\d+m/gu;

/** The values of which a row must hold one, in the column of this name. */
interface Wanted {
  readonly column: string;
  readonly values: Set<string>;
}

export interface Query {
  matches(one: Case): boolean;
  /** The query's terms of the form `column=value` that no row of the run has. */
  readonly absent: readonly string[];
}

const unquoted = (text: string): string => text.replace(QUOTED, (_, inner: string) => inner.replaceAll('""', '"'));
const quoted = (text: string): string => (/^[^\s"=]+$/.test(text) ? text : `"${text.replaceAll('"', '""')}"`);

/** The term that keeps just the rows with this value. */
export function termFor(column: string, value: string): string {
  return `${quoted(column)}=${quoted(value)}`;
}

/** The candidates that are spelled as typed or, failing that, those that differ only in case. */
function meant(typed: string, candidates: ReadonlySet<string>): string[] {
  if (candidates.has(typed)) return [typed];
  return [...candidates].filter((candidate) => candidate.toLowerCase() === typed.toLowerCase());
}

function valueIn({ suite, values }: Case, column: string): string | undefined {
  return values?.[suite.columns.indexOf(column)];
}

/** Reads what is typed into the filter. What it learns of the run's cases is kept for the next key. */
export class Queries {
  readonly #columns: ReadonlySet<string>;
  readonly #values = new Map<string, Set<string>>();
  readonly #texts: string[] = [];

  constructor(private readonly run: Pick<ShownRun, "cases" | "suites" | "traits">) {
    this.#columns = new Set(run.suites.flatMap(({ columns }) => columns));
  }

  parse(text: string): Query {
    const words: string[] = [];
    const absent: string[] = [];
    const wanted = new Map<string, Wanted>();
    for (const term of text.match(TERM) ?? []) {
      const [, left, right = ""] = /^((?:"[^"]*"|[^"=])*)=(.*)/s.exec(term) ?? [];
      const [column] = left === undefined ? [] : meant(unquoted(left), this.#columns);
      if (column === undefined) {
        // A quote may also be part of what is sought, as in a piece of JSON.
        words.push((/^"(?:[^"]|"")*"?$/.test(term) ? unquoted(term) : term).toLowerCase());
        continue;
      }
      const values = this.#valuesFor(column, right);
      if (values.length === 0) absent.push(term);
      wanted.set(column, { column, values: new Set([...(wanted.get(column)?.values ?? []), ...values]) });
    }
    const cells = [...wanted.values()];
    const hasCell = (one: Case, { column, values }: Wanted): boolean => values.has(valueIn(one, column) as string);
    return {
      absent,
      matches: (one) =>
        cells.every((cell) => hasCell(one, cell)) && words.every((word) => this.#textOf(one).includes(word)),
    };
  }

  /** A cell of JSON may be pasted as it is shown, with its own quotes. */
  #valuesFor(column: string, typed: string): string[] {
    const known = this.#values.get(column) ?? new Set(this.run.cases.flatMap((one) => valueIn(one, column) ?? []));
    this.#values.set(column, known);
    const values = meant(unquoted(typed), known);
    return values.length > 0 ? values : meant(typed, known);
  }

  #textOf(one: Case): string {
    const { id, suite, name, message, source, details, rerun, traits = [] } = one;
    this.#texts[id] ??= [suite.name, name, message, source, ...cellsOf(one), details.replace(COLOURS, ""), rerun]
      .concat(traits.map((trait) => this.run.traits[trait]))
      .join("\n")
      .toLowerCase();
    return this.#texts[id];
  }
}
