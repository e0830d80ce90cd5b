import { resolve } from "node:path";
import { callOutputOf } from "../action/call-output.ts";
import { addNew } from "../model/collections.ts";
import type { Notify } from "../model/event.ts";
import { asFatal, FatalError } from "../model/fatal.ts";
import type { Problem } from "../model/problem.ts";
import type { StepResult } from "../model/result.ts";
import { MASK, type Secrets } from "../model/secrets.ts";
import { counted, listed } from "../model/words.ts";
import { capturedBy, childrenOf } from "../rondo/analysis/walk.ts";
import type { Step } from "../rondo/plan.ts";
import type { Rondo } from "../rondo/prepare.ts";
import { CallArguments } from "./arguments.ts";
import type { BaselineMode, Baselines, Comparison, PlayedLoop, Snapshot, SnapshotKey } from "./baselines.ts";
import { drift, sameOutput } from "./drift.ts";
import { applyMasks, isAllMasked, MaskUse, whyUnmasked } from "./masks.ts";
import { normalise } from "./normalise.ts";
import { snapshotOutput, storedOutput } from "./output.ts";
import { placeholderOf, unnamed, withLateSecretsNamed } from "./secret-names.ts";
import { Store } from "./store.ts";

const NOT_COMPARED: Comparison = { problems: [], compared: false };
const LEFT_OUT: Comparison = { ...NOT_COMPARED, isLeftOut: true };

const failed = (problem: Problem): Comparison => ({ problems: [problem], compared: false });

export interface SaveOptions {
  /** Whether every row and step was played, and passed. Only then is it known which baselines are unused. */
  readonly isComplete: boolean;
  readonly prune: boolean;
}

interface OfRondo {
  readonly store: Store;
  readonly calls: CallArguments;
  readonly maskUse: MaskUse;
}

/** A base file or a motif may hold a mask for the sake of another rondo. */
function sharedFiles(rondos: readonly Rondo[]): Set<string> {
  const files = rondos.flatMap(({ plan }) => [...new Set(plan.sources.map(({ file }) => resolve(file)))]);
  const seen = new Set<string>();
  return new Set(files.filter((file) => !addNew(seen, file)));
}

function namesLaterCapture(baseline: string, { rondo, step }: Snapshot): boolean {
  const inOrder = (steps: readonly Step[]): Step[] => steps.flatMap((each) => [each, ...inOrder(childrenOf(each))]);
  const { before, steps, after } = rondo.plan;
  const all = rondo.secretCaptures.size > 0 ? inOrder([...before, ...steps, ...after]) : [];
  return all
    .slice(all.indexOf(step) + 1)
    .flatMap(capturedBy)
    .some((key) => rondo.secretCaptures.get(key)?.some((name) => baseline.includes(placeholderOf(name))));
}

/** Holds each call to its baseline or, when updating, collects new baselines. */
export class Snapshots implements Baselines {
  readonly #deferred = new WeakMap<object, (() => StepResult[])[]>();
  readonly #rondos = new Map<Rondo, OfRondo>();

  private constructor(
    private readonly mode: BaselineMode,
    private readonly secrets: Secrets,
    private readonly sharedFiles: ReadonlySet<string>,
  ) {}

  /** Reads every `.snap` file, so that a damaged one stops the run before any call. */
  static async open(rondos: readonly Rondo[], mode: BaselineMode, secrets: Secrets): Promise<Snapshots> {
    const snapshots = new Snapshots(mode, secrets, sharedFiles(rondos));
    for (const rondo of rondos) {
      const store = new Store(rondo, secrets);
      snapshots.#rondos.set(rondo, { store, calls: new CallArguments(rondo), maskUse: new MaskUse() });
      await store.open(mode !== "stored");
    }
    return snapshots;
  }

  judge(snapshot: Snapshot): Comparison {
    const { rondo, step, path, row, response, modifiers } = snapshot;
    const updates = this.mode === "update" && !snapshot.isKnownBug;
    if (!step.snapshot.enabled) return NOT_COMPARED;
    const { store, calls, maskUse } = this.#of(rondo);
    if (updates && !snapshot.passing) {
      store.discard(snapshot);
      return NOT_COMPARED;
    }
    const address = store.addressOf(snapshot);
    const stored = store.get(address);
    const hasOwn = stored !== undefined || (step.snapshot.baseline !== undefined && !calls.readsTable(step, path));
    if (this.mode === "stored") {
      if (!hasOwn) return NOT_COMPARED;
      if (calls.isOverridden("ofRequest", step, path, row)) return LEFT_OUT;
    }
    const isRepeat = updates && store.use(address);
    const unmaskedOutput = this.#normalised(snapshotOutput(step.action, response, modifiers.parse), snapshot);
    const blocks = (): readonly string[] => callOutputOf(step.action, response, 0).blocks;
    if (this.mode !== "stored") maskUse.note(modifiers.masks, unmaskedOutput, blocks);
    const output = applyMasks(unmaskedOutput, modifiers.masks);
    const isCheck = modifiers.masks.length === 0 || !isAllMasked(output);
    const { baseline, matches, isStale } = this.#compare(snapshot, stored, output);
    if (!matches && !updates && baseline && namesLaterCapture(baseline, snapshot)) {
      this.#deferred.getOrInsert(snapshot.sessions, []).push(() => {
        const named = withLateSecretsNamed(output, this.secrets);
        if (sameOutput(baseline, named, modifiers)) return [];
        const problem = { message: "the output differs from its baseline", diff: drift(baseline, named, modifiers) };
        return [
          { name: step.name.source, at: step.at, status: "failed", durationMs: 0, problems: [problem], notes: [] },
        ];
      });
      return { problems: [], compared: isCheck, isCheck };
    }
    if (matches && (!updates || isRepeat || (hasOwn && !isStale)))
      return { problems: [], compared: isCheck && !updates, isCheck };
    if (updates && !isRepeat) {
      store.set(address, output);
      return { ...NOT_COMPARED, isCheck };
    }
    if (baseline === undefined && (snapshot.isKnownBug || snapshot.isOptional)) return NOT_COMPARED;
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

  #normalised(text: string, snapshot: Snapshot): string {
    const { secretNames } = this.#of(snapshot.rondo).store.keys;
    return normalise(text, snapshot, this.secrets, (spelling, name) => secretNames.get(spelling) ?? name);
  }

  /** A baseline that matches `isStale` where it shows a secret, or does not name one. */
  #compare(
    snapshot: Snapshot,
    stored: string | undefined,
    output: string,
  ): { baseline?: string; matches: boolean; isStale?: boolean } {
    const { step, modifiers } = snapshot;
    const blocks = stored === undefined ? step.snapshot.baseline : [stored];
    const text = blocks && storedOutput(blocks, output, modifiers.parse);
    if (text === undefined) return { matches: false };
    const showsSecret = this.mode === "update" && this.secrets.mask(text) !== text;
    if (sameOutput(text, output, {})) return { baseline: text, matches: true, isStale: showsSecret };
    // A recording, or a baseline from before a mask was added, has not been normalised yet.
    const baseline = applyMasks(this.#normalised(text, snapshot), modifiers.masks);
    const lacksNames = text.includes(MASK) && unnamed(text) === text && unnamed(output) !== output;
    const [wanted, found] = lacksNames ? [unnamed(baseline), unnamed(output)] : [baseline, output];
    // Comparing a large output is slow, so it is not done twice in the same way.
    const mayMatchNow = wanted !== text || found !== output || Boolean(modifiers.unordered ?? modifiers.tolerance);
    return {
      baseline,
      matches: mayMatchNow && sameOutput(wanted, found, modifiers),
      isStale: showsSecret || lacksNames,
    };
  }

  lateFailures(sessions: object): StepResult[] {
    return (this.#deferred.get(sessions)?.splice(0) ?? []).flatMap((compare) => compare());
  }

  missingItems(loop: PlayedLoop): Comparison | undefined {
    const { rondo, step, path, row } = loop;
    const { store, calls } = this.#of(rondo);
    const isOverridden = (): boolean => calls.isOverridden("ofLoop", step, path, row);
    if (!step.snapshot.enabled) return undefined;
    if (this.mode === "update" && !loop.isKnownBug) {
      if (isOverridden()) store.keep(loop);
      return undefined;
    }
    const missing = store.missingItems(loop);
    if (missing.length === 0) return undefined;
    if (this.mode === "stored" && isOverridden()) return LEFT_OUT;
    return failed({
      message: `the loop lacks ${counted(missing.length, "item that has", "items that have")} a baseline`,
      expected: missing.join("\n"),
      hint: "if the change is intended, run with --update --prune",
    });
  }

  /** The warnings of a rondo's masks that have matched nothing so far, and those that a match has `refuted`. */
  idleMasks(rondo: Rondo): { warnings: Problem[]; refuted: Problem[] } {
    const isOwn = ({ place }: Problem): boolean => !this.sharedFiles.has(resolve(place?.file ?? ""));
    const { warnings, refuted } = this.#of(rondo).maskUse;
    return { warnings: warnings.filter(isOwn), refuted: refuted.filter(isOwn) };
  }

  keep(key: SnapshotKey): void {
    if (this.mode === "update") this.#of(key.rondo).store.keep(key);
  }

  discard(key: SnapshotKey): void {
    if (this.mode === "update") this.#of(key.rondo).store.discard(key);
  }

  #of(rondo: Rondo): OfRondo {
    return this.#rondos.get(rondo) as OfRondo;
  }

  /** Writes what `--update` has collected, also after a run that ended early. */
  async save(options: SaveOptions, notify: Notify): Promise<void> {
    const failures: FatalError[] = [];
    // A file that cannot be written must not cost the other rondos their baselines.
    for (const { store } of this.mode === "update" ? this.#rondos.values() : [])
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
  const changed = store.changes.length;
  if (changed > 0) notify("note", { message: `wrote ${counted(changed, "baseline")} to ${listed(files)}` });
  if (unused.length === 0) return;
  const amount = counted(unused.length, "unused baseline");
  notify(
    "note",
    prune
      ? { message: `dropped ${amount} from ${store.file}` }
      : { message: `${store.file} has ${amount}`, hint: "--update --prune drops those" },
  );
}
