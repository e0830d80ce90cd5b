import { addNew } from "../model/collections.ts";
import type { Notify } from "../model/event.ts";
import { reviewableJson } from "../model/json.ts";
import type { Secrets } from "../model/secrets.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { withFileLock } from "../system/files/file-lock.ts";
import type { Source } from "../yaml/source.ts";
import type { Snapshot, SnapshotKey } from "./baselines.ts";
import { inlineEdit, writeInline } from "./inline.ts";
import { caseKey } from "./labels.ts";
import { asData } from "./output.ts";
import { readSnap, type Snap, writeSnap } from "./snap-file.ts";

/** Where one call's baseline belongs. */
export interface Address {
  readonly case: string;
  readonly step: string;
  /** Set for a plain step, whose baseline may stand in the rondo itself. */
  readonly offset?: number;
}

type Change = Address & { readonly text: string };

function spreadOut(text: string): string {
  const data = asData(text);
  return data === undefined ? text : reviewableJson(data);
}

/** One rondo's baselines: those in its `.snap` file, and the changes that wait to be written. */
export class Store {
  readonly file: string;
  readonly #snap: Snap;
  readonly #used = new Map<string, Set<string>>();
  readonly #kept = new Map<string, string[]>();
  readonly #changes: Change[] = [];

  constructor(
    private readonly rondo: Rondo,
    private readonly secrets: Secrets,
  ) {
    this.file = `${rondo.plan.file}.snap`;
    this.#snap = readSnap(this.file);
  }

  get changed(): number {
    return this.#changes.length;
  }

  addressOf(snapshot: Snapshot): Address {
    const { table, plan } = this.rondo;
    const { loop, at, snapshot: settings } = snapshot.step;
    return {
      ...this.#keysOf(snapshot),
      offset: !table && !loop && at.file === plan.file ? settings.offset : undefined,
    };
  }

  keep(key: SnapshotKey): void {
    const address = this.#keysOf(key);
    this.#kept.getOrInsert(address.case, []).push(address.step);
  }

  #keysOf({ row, path, item }: SnapshotKey): Address {
    const step = path.join(" > ") + (item === undefined ? "" : ` [${item}]`);
    return { case: caseKey(this.rondo, row, this.secrets), step: this.secrets.mask(step) };
  }

  #isWanted(label: string, step: string): boolean {
    const covers = (kept: string): boolean =>
      step === kept || step.startsWith(`${kept} > `) || step.startsWith(`${kept} [`);
    return Boolean(this.#used.get(label)?.has(step) || this.#kept.get(label)?.some(covers));
  }

  /** Marks it as used, and says whether it had been before. */
  use(address: Address): boolean {
    const steps = this.#used.getOrInsertComputed(address.case, () => new Set());
    return !addNew(steps, address.step);
  }

  get(address: Address): string | undefined {
    return this.#snap.get(address.case)?.get(address.step);
  }

  set(address: Address, text: string): void {
    // A baseline that is in the file stays there, since it would hide one in the rondo.
    this.#changes.push({ ...address, text, offset: this.get(address) === undefined ? address.offset : undefined });
    this.#snap.getOrInsertComputed(address.case, () => new Map()).set(address.step, text);
  }

  unused(): Address[] {
    return [...this.#snap].flatMap(([label, steps]) =>
      [...steps.keys()].filter((step) => !this.#isWanted(label, step)).map((step) => ({ case: label, step })),
    );
  }

  /** Writes the changes and drops the given baselines. Resolves to the files that it changed. */
  async save(dropped: readonly Address[], notify: Notify): Promise<string[]> {
    const locked = (file: string, write: () => void): Promise<void> =>
      withFileLock(file, write, () => notify("note", { message: `waiting for another run, to write ${file}` }));
    const source = this.rondo.plan.sources[0] as Source;
    const plain = this.#changes.flatMap(({ offset, text }) => (offset === undefined ? [] : [[offset, text] as const]));
    const edit = inlineEdit(source, new Map(plain));
    const rest = this.#changes.filter(({ offset }) => offset === undefined || !edit?.offsets.has(offset));
    const changesSnap = rest.length + dropped.length > 0;
    // This file goes first, since writing the rondo fails where another run has changed it.
    if (changesSnap) await locked(this.file, () => this.#mergeIntoFile(rest, dropped));
    if (edit) await locked(source.file, () => writeInline(source, edit));
    return [...(edit ? [source.file] : []), ...(changesSnap ? [this.file] : [])];
  }

  /** Reads the file again, so as to keep what other runs wrote meanwhile. */
  #mergeIntoFile(changes: readonly Change[], dropped: readonly Address[]): void {
    const snap = readSnap(this.file);
    for (const change of changes)
      snap.getOrInsertComputed(change.case, () => new Map()).set(change.step, spreadOut(change.text));
    for (const address of dropped) snap.get(address.case)?.delete(address.step);
    writeSnap(this.file, snap);
  }
}
