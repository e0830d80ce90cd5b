import { formatPlace } from "../../base/problem.ts";
import { type CaseResult, isFailure, isFlaky, type RowValues, type Suite } from "../../base/result.ts";
import { firstFailure, headline } from "../outcome.ts";
import { blameFinder, sentence } from "./blame.ts";
import { ValueCounts, ValueIds } from "./values.ts";

const GAP = "…";
const LONGEST_CAUSE = 160;
/** Only so much of a message is looked at, so that a huge one costs no more than a short one. */
const LOOKED_AT = 600;

const WORD = /[\p{L}\p{N}]/u;
const QUOTED = /"(?:[^"\\]|\\.)*(?:"|$)|(?<!\w)'[^']*'(?!\w)|`[^`]*`/g;
/** Numbers, and words with a digit in them: ids, hashes, times and temporary paths. */
const NUMBERED = /(?<![\w./+-])[\w./+-]*\d(?:[\w.:/+-]*\w)?/g;
const GAPS = /…(?:[\s,.:/+-]*…)+/g;

function isWordAt(text: string, index: number): boolean {
  return WORD.test(text[index] ?? "");
}

/** The text with a gap wherever the value stands as a word of its own. */
function withGaps(text: string, value: string): string {
  let kept = "";
  let from = 0;
  for (let at = text.indexOf(value); at >= 0; at = text.indexOf(value, Math.max(at + 1, from))) {
    if (isWordAt(text, at - 1) || isWordAt(text, at + value.length)) continue;
    kept += text.slice(from, at) + GAP;
    from = at + value.length;
  }
  return kept + text.slice(from);
}

/** A message withGaps what changes from row to row. */
function generalised(message: string, values: readonly string[]): string {
  const present = values.filter((value) => WORD.test(value) && message.includes(value));
  const unquoted = message.replace(QUOTED, GAP);
  const text = present.sort((a, b) => b.length - a.length).reduce(withGaps, unquoted);
  const general = text.slice(0, LOOKED_AT).replace(NUMBERED, GAP).replace(GAPS, GAP).replace(/\s+/g, " ").trim();
  return general.length > LONGEST_CAUSE ? `${general.slice(0, LONGEST_CAUSE).toWellFormed()}${GAP}` : general;
}

interface CauseName {
  /** Rows with the same key failed in the same way. */
  readonly key: string;
  readonly text: string;
  /** The text with the step's place, for when another step's cause reads the same. */
  readonly placedText?: string;
}

/** A step is known by its line and column, as its name may hold a value, or be that of another step. */
function causeOf(result: CaseResult): CauseName {
  const { step, problem } = firstFailure(result);
  const general = generalised(problem?.message ?? result.status, result.row?.values ?? []);
  const message = isFlaky(result) ? `flaky: ${general}` : general;
  if (!step) return { key: message, text: message };
  const place = step.at && formatPlace(step.at);
  return {
    key: `${place ?? step.name}\n${message}`,
    text: `${step.name}: ${message}`,
    placedText: place && `${step.name} (${place}): ${message}`,
  };
}

const MOST_CAUSES = 20;
const OTHER_CAUSES: CauseName = { key: "", text: "other causes" };
const EXAMPLE_ROWS = 5;
const SAMPLE_SIZE = 1024;

/** The rows of one suite that failed for one cause. */
export interface Suspect {
  /** Unique within the run. */
  readonly id: number;
  readonly suite: string;
  readonly rondo: string;
  /** The step, and its message without what changes from row to row. No two of a suite read alike. */
  readonly cause: string;
  /** The whole message of the first of these rows. */
  readonly example: string;
  readonly count: number;
  /** The numbers of the first few rows. */
  readonly rows: readonly number[];
  /** Sentences. Empty where no value separates these rows from the passing ones. */
  readonly findings: readonly string[];
  /** The figures behind each finding: how many `rows` have these `values`, and how many of those `failed`. */
  readonly groups: readonly { values: Record<string, string>; rows: number; failed: number }[];
}

/** A failed row's cause, and how many of its suite's rows have had it so far. */
export interface CauseCount {
  /** The id of the cause's suspect. */
  readonly id: number;
  readonly seen: number;
}

class Cause {
  readonly tally = new ValueCounts();
  readonly rows: number[] = [];
  readonly sample: Int16Array[] = [];

  constructor(
    readonly id: number,
    readonly name: CauseName,
    readonly example: string,
  ) {}

  add(rowNumber: number, ids: Int16Array): void {
    this.tally.add(ids);
    if (this.rows.length < EXAMPLE_ROWS) this.rows.push(rowNumber);
    // Reservoir sampling, with a hash in place of random numbers, so that the same run names the same suspects.
    const seen = this.tally.rows;
    const slot = seen <= SAMPLE_SIZE ? seen - 1 : Bun.hash.murmur32v3(String(seen)) % seen;
    if (slot < SAMPLE_SIZE) this.sample[slot] = ids.slice();
  }
}

class SuiteSuspects {
  readonly #passed = new ValueCounts();
  readonly #causes = new Map<string, Cause>();
  readonly #ids: ValueIds;

  constructor(
    readonly suite: Suite,
    private readonly nextId: () => number,
  ) {
    this.#ids = new ValueIds(suite.columns.length, (id) => {
      this.#passed.forget(id);
      for (const cause of this.#causes.values()) cause.tally.forget(id);
    });
  }

  addPass(row: RowValues): void {
    this.#passed.add(this.#ids.of(row.values));
  }

  addFailure(result: CaseResult, row: RowValues): Cause {
    const own = causeOf(result);
    const name = this.#causes.has(own.key) || this.#causes.size < MOST_CAUSES ? own : OTHER_CAUSES;
    const cause = this.#causes.getOrInsertComputed(name.key, () => new Cause(this.nextId(), name, headline(result)));
    cause.add(row.number, this.#ids.of(row.values));
    return cause;
  }

  list(): Suspect[] {
    const causes = [...this.#causes.values()].sort((a, b) => b.tally.rows - a.tally.rows);
    const tallies = causes.map((cause) => cause.tally);
    const inAll = tallies.reduce((sum, tally) => sum + tally.rows, 0);
    if (inAll < 2) return [];
    const blame = blameFinder(this.#ids.varying(), this.#passed, tallies);
    const { name, file, columns } = this.suite;
    const byText = Map.groupBy(causes, (cause) => cause.name.text);
    return causes.map((cause) => {
      const { text, placedText = text } = cause.name;
      const blamed = blame(cause);
      const failures = blamed.length === 1 ? { inAll, thisWay: cause.tally.rows } : undefined;
      return {
        id: cause.id,
        suite: name,
        rondo: file,
        cause: byText.get(text)?.length === 1 ? text : placedText,
        example: cause.example,
        count: cause.tally.rows,
        rows: cause.rows,
        findings: blamed.map((group) => sentence(group, columns, failures)),
        groups: blamed.map(({ values, rows, failed }) => ({
          values: Object.fromEntries(values.map(({ column, text }) => [columns[column], text])),
          rows,
          failed,
        })),
      };
    });
  }
}

/** Groups failed rows by cause, and names the values that set them apart. The memory that this takes does not grow with the rows. */
export class Suspects {
  readonly #finished: Suspect[] = [];
  #current?: SuiteSuspects;
  #causes = 0;

  /** Takes every case. For a failed row, gives its cause. */
  add(result: CaseResult): CauseCount | undefined {
    const { row } = result;
    if (!row || result.status === "skipped") return undefined;
    const suspects = this.#of(result.suite);
    if (!isFailure(result)) return void suspects.addPass(row);
    const cause = suspects.addFailure(result, row);
    return { id: cause.id, seen: cause.tally.rows };
  }

  /** By suite, the commonest cause first. A suite in which just one row failed has none. */
  list(): Suspect[] {
    return [...this.#finished, ...(this.#current?.list() ?? [])];
  }

  #of(suite: Suite): SuiteSuspects {
    const current = this.#current;
    if (current && (current.suite === suite || Bun.deepEquals(current.suite, suite))) return current;
    this.#finished.push(...(current?.list() ?? []));
    this.#current = new SuiteSuspects(suite, () => ++this.#causes);
    return this.#current;
  }
}
