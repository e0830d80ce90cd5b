import { type CaseResult, isFailure, type RowValues, type Suite } from "../model/result.ts";
import { headline } from "./outcome.ts";
import { blameFinder } from "./suspects/blame.ts";
import { type CauseName, causeOf } from "./suspects/cause.ts";
import { sentence } from "./suspects/sentence.ts";
import { ValueCounts, ValueIds } from "./suspects/values.ts";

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
