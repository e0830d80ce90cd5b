import { existsSync } from "node:fs";
import { addNew } from "../../base/collections.ts";
import type { Notify } from "../../base/event.ts";
import { reviewableJson } from "../../base/json.ts";
import { lazy } from "../../base/lazy.ts";
import type { Problem } from "../../base/problem.ts";
import type { Row } from "../../base/row.ts";
import type { Secrets } from "../../base/secrets/secrets.ts";
import { withFileLock } from "../../base/system/files/file-lock.ts";
import type { Source } from "../../language/yaml/source.ts";
import { childrenOf, stepsOf } from "../../rondo/analysis/walk.ts";
import type { ActionStep, Step } from "../../rondo/plan.ts";
import type { Rondo } from "../../rondo/rondo.ts";
import type { Scanner } from "../../rondo/scan.ts";
import { CaseKeys } from "./case-keys.ts";
import { inlineEdit, writeInline } from "./inline.ts";
import { withLateSecretsNamed } from "./normalise.ts";
import { Orphans } from "./orphans.ts";
import { asData } from "./output.ts";
import { readSnap, type Snap, writeSnap } from "./snap-file.ts";

/** Where in a run a step stands. */
export interface StepKey {
  /** Absent without a table, and in `before` and `after`. */
  readonly row?: Row;
  /** The ids of the step and of those around it, outermost first. Empty for a whole row. */
  readonly path: readonly string[];
  /** Set in a loop. An item that comes again is numbered: `a`, `a (2)`. */
  readonly item?: string;
}

/** Where one call's baseline belongs. */
export interface BaselineAddress {
  readonly case: string;
  readonly step: string;
  /** Set for a plain step, whose baseline may stand in the rondo itself. */
  readonly offset?: number;
  readonly hasResult?: boolean;
}

export interface BaselineChange extends BaselineAddress {
  readonly text: string;
  /** A baseline that matches is `restated` where it shows a secret, or does not name one. */
  readonly kind: "added" | "changed" | "restated";
  readonly row?: number;
}

/** What stands for a step under the empty key. */
export const TOKEN_REQUESTS = "> token requests";

/** In characters. A longer baseline would bury the steps around it. */
const LONGEST_NEW_RESULT = 2000;

/** The heap may grow to a multiple of what it last held. So what a pass over many cases has left is collected at once. */
function collectAfter(cases: number): void {
  if (cases > 20_000) Bun.gc(true);
}

function spreadOut(text: string): string {
  const data = asData(text);
  return data === undefined ? text : reviewableJson(data);
}

export function* actionPaths(steps: readonly Step[], around: readonly string[] = []): Generator<readonly string[]> {
  for (const step of steps) {
    const path = [...around, step.id];
    if (step.kind === "action") yield path;
    else yield* actionPaths(childrenOf(step), path);
  }
}

/** A set of steps, each with its loop's items and the steps in it. An empty step stands for its whole case. */
class Subtrees {
  readonly #byCase = new Map<string, Set<string>>();

  add(address: BaselineAddress): void {
    this.#byCase.getOrInsertComputed(address.case, () => new Set()).add(address.step);
  }

  delete(address: BaselineAddress): void {
    const steps = this.#byCase.get(address.case);
    if (steps?.delete(address.step) && steps.size === 0) this.#byCase.delete(address.case);
  }

  has({ case: label, step }: BaselineAddress): boolean {
    const steps = this.#byCase.get(label);
    if (!steps) return false;
    const parents = step.matchAll(/ > | \[/g).map(({ index }) => step.slice(0, index));
    return steps.has("") || steps.has(step) || parents.some((parent) => steps.has(parent));
  }
}

/** One rondo's baselines: those in its `.snap` file, and the changes that wait to be written. */
export class Store {
  readonly file: string;
  readonly keys: CaseKeys;
  readonly #snap: Snap;
  readonly #orphans: Orphans;
  /** The cases by step, since a set for each of many cases would take more memory than its baseline. */
  readonly #used = new Map<string, Set<string>>();
  readonly #kept = new Subtrees();
  readonly #discarded = new Subtrees();
  readonly #changes: BaselineChange[] = [];
  readonly #steps = lazy(() => {
    const steps = new Subtrees();
    for (const path of actionPaths(this.rondo.plan.steps)) steps.add(this.#keysOf({ path }));
    for (const step of ["before", "after", TOKEN_REQUESTS]) steps.add({ case: "", step });
    return steps;
  });
  readonly #bracketed = lazy(() => stepsOf(this.rondo.plan).filter(({ id }) => id.includes(" [")));

  constructor(
    private readonly rondo: Rondo,
    private readonly secrets: Secrets,
    table: string,
  ) {
    this.file = `${rondo.plan.file}.snap`;
    this.#orphans = new Orphans(table);
    this.keys = new CaseKeys(rondo, secrets, this.#orphans);
    this.#snap = readSnap(this.file);
    collectAfter(this.#snap.size);
  }

  /** Reads the table's labels. `needsAll` says that every row is to have baselines of its own. */
  scanner(needsAll: boolean): Scanner {
    const { visit, end } = this.keys.scanner(this.#snap, needsAll);
    return {
      visit,
      end: (): void => {
        end?.();
        collectAfter(this.#snap.size);
      },
    };
  }

  /** The other tables that keep baselines in the file. */
  get otherTables(): string[] {
    return [...this.#snap.tables.keys()].filter((name) => name !== this.#orphans.table);
  }

  /** Whether the file has rows, and none of them is this table's. */
  get isOfOtherRows(): boolean {
    return this.#orphans.isStranger;
  }

  /** Why the row of this call may not be held to its own baselines. */
  doubtOf({ case: label }: BaselineAddress): Problem | undefined {
    return this.#orphans.doubtOf(label, this.#snap);
  }

  /** A step that has baselines in this case, and that the rondo lacks. */
  lostStepOf({ case: label }: BaselineAddress): string | undefined {
    return this.#snap.stepsOf(label).find((step) => !this.#steps().has({ case: "", step }));
  }

  /** The changes that belong to cases which have not failed. */
  get changes(): BaselineChange[] {
    return this.#changes.filter((change) => !this.#discarded.has(change));
  }

  addressOf(key: StepKey, { loop, at, snapshot }: ActionStep): BaselineAddress {
    const { table, plan } = this.rondo;
    const address = this.#keysOf(key);
    if (table || loop || at.file !== plan.file) return address;
    return { ...address, offset: snapshot.offset, hasResult: snapshot.baseline !== undefined };
  }

  /** Spares a step's baselines from `--prune`, until they are released. */
  keep(key: StepKey): void {
    this.#kept.add(this.#keysOf(key));
  }

  release(key: StepKey): void {
    this.#kept.delete(this.#keysOf(key));
  }

  /** For what has failed, so that its baselines stay as they were. */
  discard(key: StepKey): void {
    this.#discarded.add(this.#keysOf(key));
  }

  /** The items that have a baseline under this loop, and did not come. */
  missingItems(loop: StepKey, items: ReadonlySet<string>): string[] {
    const { case: label, step } = this.#keysOf(loop);
    const came = new Set([...items].map((item) => this.#keysOf({ ...loop, item }).step));
    // Another step's name may look like this one's with an item.
    const namesakes = new Subtrees();
    for (const { id } of this.#bracketed().filter(({ id }) => id.startsWith(`${loop.path.at(-1)} [`)))
      namesakes.add(this.#keysOf({ ...loop, path: loop.path.with(-1, id) }));
    return this.#snap
      .stepsOf(label)
      .filter(
        (key) =>
          key.startsWith(`${step} [`) &&
          key.endsWith("]") &&
          !came.has(key) &&
          !namesakes.has({ case: label, step: key }),
      )
      .map((key) => key.slice(step.length + 2, -1));
  }

  #keysOf({ row, path, item }: StepKey): BaselineAddress {
    const step = path.join(" > ") + (item === undefined ? "" : ` [${item}]`);
    return { case: this.keys.of(row), step: this.secrets.mask(step) };
  }

  #isWanted(label: string, step: string): boolean {
    const address = { case: label, step };
    return this.#used.get(step)?.has(label) || this.#kept.has(address) || this.#discarded.has(address);
  }

  /** Marks it as used, and says whether it had been before. */
  use(address: BaselineAddress): boolean {
    const cases = this.#used.getOrInsertComputed(address.step, () => new Set());
    return !addNew(cases, address.case);
  }

  get(address: BaselineAddress): string | undefined {
    return this.#snap.get(address.case)?.[address.step];
  }

  set(address: BaselineAddress, text: string, kind: BaselineChange["kind"], row: Row | undefined): void {
    // A baseline that is in the file stays there, since it would hide one in the rondo.
    const isForFile = this.get(address) !== undefined || (!address.hasResult && text.length > LONGEST_NEW_RESULT);
    const offset = isForFile ? undefined : address.offset;
    this.#changes.push({ case: address.case, step: address.step, offset, text, kind, row: row?.number });
    this.#snap.put(address.case, address.step, text);
  }

  unused(): BaselineAddress[] {
    return [...this.#snap].flatMap(([label, steps]) =>
      Object.keys(steps)
        .filter((step) => !this.#isWanted(label, step))
        .map((step) => ({ case: label, step })),
    );
  }

  /** Writes the changes and drops the given baselines. Resolves to the files that it changed. It ends the use of baselines. */
  async save(dropped: readonly BaselineAddress[], isComplete: boolean, notify: Notify): Promise<string[]> {
    const locked = (file: string, write: () => void): Promise<void> =>
      withFileLock(file, write, () => notify("note", { message: `waiting for another run, to write ${file}` }));
    const source = this.rondo.plan.sources[0] as Source;
    const changes = this.changes.map((change) => {
      const text = withLateSecretsNamed(change.text, this.secrets);
      return text === change.text ? change : { ...change, text };
    });
    const plain = changes.flatMap(({ offset, text }) => (offset === undefined ? [] : [[offset, text] as const]));
    const edit = inlineEdit(source, new Map(plain));
    const rest = changes.filter(({ offset }) => offset === undefined || !edit?.offsets.has(offset));
    const [orphans, snap] = [this.#orphans, this.#snap];
    const hasNewCount = existsSync(this.file) && orphans.countFor(snap, isComplete) !== snap.tables.get(orphans.table);
    const changesSnap = rest.length + dropped.length + this.keys.former.size > 0 || hasNewCount;
    // The file is read anew, and would be held twice.
    const { size } = snap;
    snap.clear();
    collectAfter(size);
    // This file goes first, since writing the rondo fails where another run has changed it.
    if (changesSnap) await locked(this.file, () => this.#mergeIntoFile(rest, dropped, isComplete));
    if (edit) await locked(source.file, () => writeInline(source, edit));
    return [...(edit ? [source.file] : []), ...(changesSnap ? [this.file] : [])];
  }

  /** Reads the file again, so as to keep what other runs wrote meanwhile. */
  #mergeIntoFile(changes: readonly BaselineChange[], dropped: readonly BaselineAddress[], isComplete: boolean): void {
    const snap = readSnap(this.file);
    this.keys.migrate(snap);
    const changed = new Map<string, Set<string>>();
    for (const { case: label, step, text } of changes) {
      snap.put(label, step, text);
      changed.getOrInsertComputed(step, () => new Set()).add(label);
    }
    for (const address of dropped) delete snap.get(address.case)?.[address.step];
    // Pruning leaves only this table's baselines.
    if (dropped.length > 0) snap.tables.clear();
    const count = this.#orphans.countFor(snap, isComplete);
    if (count) snap.tables.set(this.#orphans.table, count);
    else snap.tables.delete(this.#orphans.table);
    writeSnap(this.file, snap, (label, step, text) => (changed.get(step)?.has(label) ? spreadOut(text) : text));
  }
}
