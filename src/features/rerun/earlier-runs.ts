// What the TAP reports of `--rerun` show, kept until the rerun has carried it over.

import { Database } from "bun:sqlite";
import { resolve } from "node:path";
import type { Summary, TentativeWarnings } from "../../base/event.ts";
import { type CaseOrigin, type CaseResult, hasChecked, type RowValues, type Suite } from "../../base/result.ts";
import { showsFailure } from "../../report/outcome.ts";
import { readTap } from "../../report/read/read-tap.ts";
import { Tested } from "../../report/tested.ts";

export type CarriedCase = Pick<CaseResult, "status" | "durationMs" | "steps" | "carriedOver">;

/** What a case is good for. Only one that has checked something can stand in for a play. */
const WORTH = { failed: 0, leadsIn: 1, checked: 2 } as const;

function worthOf(result: CaseResult): number {
  if (showsFailure(result)) return WORTH.failed;
  return result.status === "passed" && !result.isUnchecked ? WORTH.checked : WORTH.leadsIn;
}

/** TAP does not hold what each step rested on, and the verdict needs to see that this case has checked something. */
function carried(result: CaseResult, carriedOver: CaseOrigin | undefined): CarriedCase {
  const { status, durationMs } = result;
  const basis = worthOf(result) === WORTH.checked ? "response" : undefined;
  // A report that is cut off lacks the steps of its last cases.
  const steps =
    result.steps.length > 0 ? result.steps : [{ name: "steps", status, durationMs, problems: [], notes: [] }];
  // The spans belong to the earlier run's trace.
  return { status, durationMs, steps: steps.map((step) => ({ ...step, basis, span: undefined })), carriedOver };
}

const keyOf = ({ file, columns }: Suite): string => `${columns.length > 0}:${resolve(file)}`;

/** The same for the same values, in whichever order the columns stand. */
function fingerprint(rondo: EarlierRondo, { values, digest = "" }: RowValues, columns: readonly string[]): bigint {
  const cells = columns.map((column, index) => JSON.stringify([column, values[index]]));
  return BigInt.asIntN(64, Bun.hash.wyhash(cells.sort().join() + digest, rondo.seed));
}

/** What the reports show of one rondo, apart from its rows. */
export interface EarlierRondo {
  /** Keeps its rows apart from those of other rondos. */
  readonly seed: bigint;
  /** Undefined where the reports differ in it. */
  digest?: string;
  /** The cases of a rondo without a table. */
  steps: (CarriedCase & Pick<CaseResult, "name">)[];
  /** A case without a row failed: a step of a rondo without a table, the `after` steps or a strict warning. */
  hasFailedStep?: boolean;
  /** A report that ends inside it, and whether that is cut off or its run stopped. */
  endsEarly?: { readonly file: string; readonly isCutOff: boolean };
  readonly tentative: TentativeWarnings[];
}

/** Whether a rondo without a table ran to its end, checked something and had no failure. */
export function hasPassedWhole({ steps, endsEarly, hasFailedStep }: EarlierRondo): boolean {
  return !endsEarly && !hasFailedStep && steps.some((one) => one.steps.some(hasChecked));
}

export class EarlierRuns {
  /** By file. A report that is cut off has none. */
  readonly summaries = new Map<string, Summary>();
  readonly #rondos = new Map<string, EarlierRondo>();
  readonly #origins: CaseOrigin[] = [];
  readonly #originIds = new Map<unknown, number>();
  /** A database without a name spills to a temporary file, so memory does not grow with the rows. */
  readonly #rows = new Database("");

  constructor() {
    this.#rows.run("CREATE TABLE rows (hash INTEGER UNIQUE, worth INTEGER, origin INTEGER, result TEXT); BEGIN");
  }

  /** Takes in a report, which may be cut off. */
  async read(file: string): Promise<void> {
    // Of several rows with the same values, the worst counts.
    const insert = this.#rows.query(
      `INSERT INTO rows VALUES (?1, ?2, ?3, ?4)
       ON CONFLICT DO UPDATE SET worth = ?2, origin = ?3, result = ?4 WHERE ?2 < worth`,
    );
    const tested = new Tested();
    let rondo: EarlierRondo | undefined;
    let [suite, origin]: [Suite?, CaseOrigin?] = [];
    for await (const event of readTap(file)) {
      // A dry run passes its rows without playing them, and so does `validate`.
      if (event.type === "start" && (event.run.dryRun || event.run.validates)) return;
      if (event.type === "end") this.summaries.set(file, event.summary);
      else if (event.type === "tentative") rondo?.tentative.push(event);
      else if (event.type !== "case") tested.observe(event);
      else {
        const { result } = event;
        if (!rondo || !origin || suite !== result.suite) {
          [suite, rondo] = [result.suite, this.#opened(result.suite)];
          origin = { startedAt: tested.run.startedAt ?? "", servers: tested.ofSuite };
        }
        const { name, row, carriedOver } = result;
        if (row) {
          const worth = worthOf(result);
          const kept = worth === WORTH.failed ? null : JSON.stringify(carried(result, undefined));
          // The run's own list of servers may yet grow, so it is known by its identity.
          const id = this.#idOf(carriedOver ?? origin, carriedOver ? JSON.stringify(carriedOver) : origin);
          insert.run(fingerprint(rondo, row, result.suite.columns), worth, id, kept);
        } else if (showsFailure(result)) rondo.hasFailedStep = true;
        else rondo.steps.push({ name, ...carried(result, carriedOver ?? origin) });
      }
    }
    const summary = this.summaries.get(file);
    if (rondo && summary?.stopped.length !== 0 && !rondo.endsEarly?.isCutOff)
      rondo.endsEarly = { file, isCutOff: !summary };
  }

  /** Undefined where no report has a case of this rondo. */
  of(suite: Suite): EarlierRondo | undefined {
    return this.#rondos.get(keyOf(suite));
  }

  /**
   * The id of the case that these values had, or 0 where they had none or it failed. It is negative for a case that
   * checked nothing, which is carried over only as it leads up to a later row of its scenario.
   */
  find(rondo: EarlierRondo, row: RowValues, columns: readonly string[]): number {
    if (rondo.hasFailedStep) return 0;
    const found = this.#rows
      .query<{ id: number; worth: number }, [bigint]>(
        "SELECT rowid AS id, worth FROM rows WHERE hash = ? AND worth > 0",
      )
      .get(fingerprint(rondo, row, columns));
    return !found ? 0 : found.worth === WORTH.checked ? found.id : -found.id;
  }

  caseOf(id: number): CarriedCase | undefined {
    const found = this.#rows
      .query<{ origin: number; result: string }, [number]>("SELECT origin, result FROM rows WHERE rowid = ?")
      .get(Math.abs(id));
    return found ? { ...JSON.parse(found.result), carriedOver: this.#origins[found.origin] } : undefined;
  }

  close(): void {
    this.#rows.close();
  }

  #opened(suite: Suite): EarlierRondo {
    const first = { seed: BigInt(this.#rondos.size), digest: suite.digest, steps: [], tentative: [] };
    const rondo = this.#rondos.getOrInsert(keyOf(suite), first);
    if (rondo.digest !== suite.digest) rondo.digest = undefined;
    rondo.steps = [];
    return rondo;
  }

  #idOf(origin: CaseOrigin, key: unknown): number {
    return this.#originIds.getOrInsertComputed(key, () => this.#origins.push(origin) - 1);
  }
}
