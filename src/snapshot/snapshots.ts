import { callOutputOf } from "../action/call-output.ts";
import type { Notify } from "../model/event.ts";
import { asFatal, FatalError } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import type { Secrets } from "../model/secrets.ts";
import { counted, listed } from "../model/words.ts";
import type { Rondo } from "../rondo/prepare.ts";
import type { Baselines, Comparison, Snapshot, SnapshotKey } from "./baselines.ts";
import { drift, sameOutput } from "./drift.ts";
import { refuseSharedLabels } from "./labels.ts";
import { applyMasks, MaskUse, whyUnmasked } from "./masks.ts";
import { normalise } from "./normalise.ts";
import { snapshotOutput, storedOutput } from "./output.ts";
import { Store } from "./store.ts";

const NOT_COMPARED: Comparison = { problems: [], compared: false };
const MATCHED: Comparison = { problems: [], compared: true };

const failed = (problem: Problem): Comparison => ({ problems: [problem], compared: false });

export interface SaveOptions {
  /** Whether every row and step was played, and passed. Only then is it known which baselines are unused. */
  readonly isComplete: boolean;
  readonly prune: boolean;
}

/** Holds each call to its baseline or, when updating, collects new baselines. */
export class Snapshots implements Baselines {
  readonly #stores = new Map<Rondo, Store>();
  readonly #maskUse = new MaskUse();

  private constructor(
    private readonly updates: boolean,
    private readonly secrets: Secrets,
  ) {}

  /** Reads every `.snap` file, so that a damaged one stops the run before any call. */
  static async open(rondos: readonly Rondo[], updates: boolean, secrets: Secrets): Promise<Snapshots> {
    const snapshots = new Snapshots(updates, secrets);
    for (const rondo of rondos) {
      snapshots.#stores.set(rondo, new Store(rondo, secrets));
      await refuseSharedLabels(rondo, secrets);
    }
    return snapshots;
  }

  judge(snapshot: Snapshot): Comparison {
    const { step, response, modifiers } = snapshot;
    const updates = this.updates && !snapshot.isKnownBug;
    if (!step.snapshot.enabled || (updates && !snapshot.passing)) return NOT_COMPARED;
    const store = this.#stores.get(snapshot.rondo) as Store;
    const address = store.addressOf(snapshot);
    const isRepeat = store.use(address);
    const unmaskedOutput = normalise(snapshotOutput(step.action, response, modifiers.parse), snapshot, this.secrets);
    const blocks = (): readonly string[] => callOutputOf(step.action, response, 0).blocks;
    this.#maskUse.note(modifiers.masks, unmaskedOutput, blocks);
    const output = applyMasks(unmaskedOutput, modifiers.masks);
    const { baseline, matches } = this.#compare(snapshot, store.get(address), output);
    if (matches) return updates ? NOT_COMPARED : MATCHED;
    if (updates && !isRepeat) {
      store.set(address, output);
      return NOT_COMPARED;
    }
    if (baseline === undefined && snapshot.isKnownBug) return NOT_COMPARED;
    if (baseline === undefined)
      return failed({
        message: "this call has no baseline",
        actual: output,
        hint: "run with --update to write it",
        inexcusable: snapshot.passing,
      });
    const diff = drift(baseline, output, modifiers);
    const unmasked = modifiers.masks.map((mask) => whyUnmasked(mask, unmaskedOutput, blocks())).find(Boolean);
    return updates
      ? failed({
          message: "the same call gave two different outputs",
          diff,
          hint: unmasked ?? "mask what changes, or set snapshot: false",
        })
      : failed({
          message: "the output differs from its baseline",
          diff,
          hint: ["if the change is intended, run with --update", ...(unmasked ? [unmasked] : [])].join("; "),
        });
  }

  #compare(snapshot: Snapshot, stored: string | undefined, output: string): { baseline?: string; matches: boolean } {
    const { step, modifiers } = snapshot;
    const blocks = stored === undefined ? step.snapshot.baseline : [stored];
    const text = blocks && storedOutput(blocks, output, modifiers.parse);
    if (text === undefined) return { matches: false };
    if (sameOutput(text, output, {})) return { baseline: text, matches: true };
    // A recording, or a baseline from before a mask was added, has not been normalised yet.
    const baseline = applyMasks(normalise(text, snapshot, this.secrets), modifiers.masks);
    // Comparing a large output is slow, so it is not done twice in the same way.
    const mayMatchNow = baseline !== text || modifiers.unordered !== undefined || modifiers.tolerance !== undefined;
    return { baseline, matches: mayMatchNow && sameOutput(baseline, output, modifiers) };
  }

  /** Only a run of every row and step can tell that a mask never matches. */
  get idleMasks(): Problem[] {
    return this.#maskUse.warnings;
  }

  keep(key: SnapshotKey): void {
    if (this.updates) this.#stores.get(key.rondo)?.keep(key);
  }

  /** Writes what `--update` has collected, also after a run that ended early. */
  async save(options: SaveOptions, notify: Notify): Promise<void> {
    const failures: FatalError[] = [];
    // A file that cannot be written must not cost the other rondos their baselines.
    for (const store of this.updates ? this.#stores.values() : [])
      await saveStore(store, options, notify).catch((error) => failures.push(asFatal(error)));
    if (options.prune && !options.isComplete)
      notify("warning", { message: "nothing was pruned, because the run did not pass" });
    if (failures[0])
      throw new FatalError(
        failures[0].exitCode,
        failures.flatMap(({ problems }) => problems),
      );
  }
}

async function saveStore(store: Store, { isComplete, prune }: SaveOptions, notify: Notify): Promise<void> {
  const unused = isComplete ? store.unused() : [];
  const files = await store.save(prune ? unused : [], notify);
  if (store.changed > 0) notify("note", { message: `wrote ${counted(store.changed, "baseline")} to ${listed(files)}` });
  if (unused.length === 0) return;
  const amount = counted(unused.length, "unused baseline");
  notify(
    "note",
    prune
      ? { message: `dropped ${amount} from ${store.file}` }
      : { message: `${store.file} has ${amount}`, hint: "--update --prune drops those" },
  );
}
