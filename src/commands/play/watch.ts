import { relative, resolve } from "node:path";
import { Exit, type ExitCode, FatalError } from "../../base/fatal.ts";
import { Secrets } from "../../base/secrets/secrets.ts";
import { FileChanges } from "../../base/system/files/file-changes.ts";
import type { Inputs } from "../../base/system/files/inputs.ts";
import { pause } from "../../base/system/wait.ts";
import { counted, listed } from "../../base/words.ts";
import { RONDO_NAME } from "../../rondo/find.ts";
import { onProcessFailure, type Supervisor } from "../common/with-reports.ts";
import { outputFailure, problemPrinter } from "../common/without-reports.ts";

/** How many runs in a row may answer a change that came during the run before. */
const MOST_REPLAYS = { ofAnyFile: 1, ofRestedFile: 4 } as const;

/**
 * A server may write to a file that is watched, such as the database on its command line, and nothing tells its
 * writes from a user's. This decides when such a change is played for, so that a run cannot call for itself for ever.
 */
export class ServerWrites {
  /** The files that runs are taken to write. */
  #written = new Set<string>();
  /** The files that have changed in every whole run so far. Undefined before the first. */
  #alwaysChanged?: Set<string>;
  #count = 0;

  /**
   * Takes the files that changed during a run, and whether that `isWhole`. Gives those that call for another run, or
   * else those that are from now on taken to be written by runs.
   */
  after(changed: readonly string[], isWhole: boolean): { replay: string[]; dismissed: string[] } {
    const fresh = changed.filter((file) => !this.#written.has(file));
    const hasRested = (file: string): boolean => this.#alwaysChanged?.has(file) === false;
    const most = fresh.some(hasRested) ? MOST_REPLAYS.ofRestedFile : MOST_REPLAYS.ofAnyFile;
    if (isWhole) {
      this.#written = this.#written.intersection(new Set(changed));
      this.#alwaysChanged = new Set(changed).intersection(this.#alwaysChanged ?? new Set(changed));
    }
    this.#count = fresh.length > 0 && this.#count < most ? this.#count + 1 : 0;
    if (this.#count > 0) return { replay: fresh, dismissed: [] };
    for (const file of fresh) this.#written.add(file);
    return { replay: [], dismissed: fresh };
  }
}

const POLL_MS = 100;
/** In a large folder, looking takes no more than this share of the time. */
const BUSY_SHARE = 0.05;
/** A build writes many files, and is waited for. But one that never ends must not hold up the run for ever. */
const LONGEST_SETTLING_MS = 3000;
const MOST_NAMED = 3;

/** `changed` are the files that call for this run. */
type Play = (supervisor: Supervisor, changed: readonly string[]) => Promise<ExitCode>;

interface WatchOptions {
  /** The paths of `--watch-path`. */
  readonly paths: readonly string[];
  /** What each run writes. */
  readonly outputs: readonly string[];
}

function named(files: readonly string[]): string {
  const names = files.slice(0, MOST_NAMED).map((file) => relative(".", file));
  return listed(files.length > MOST_NAMED ? [...names, counted(files.length - MOST_NAMED, "other file")] : names);
}

/** Plays again and again. A path stays watched once any run has read it, since a broken rondo names none of its own. */
class Watch {
  readonly #stop = new AbortController();
  readonly #changes: FileChanges;
  readonly #serverWrites = new ServerWrites();
  readonly #print = problemPrinter(new Secrets(process.env));
  /** Files that servers and setup commands can reach, and so may write. */
  readonly #inReach = new Set<string>();
  /** Rondos, tables and the like. Only a user changes those. */
  readonly #ofUser = new Set<string>();
  #failRun?: (failure: FatalError) => void;
  #pollMs = POLL_MS;

  constructor(
    private readonly play: Play,
    { paths, outputs }: WatchOptions,
  ) {
    this.#changes = new FileChanges(outputs);
    for (const path of paths) this.#changes.add({ path }, Number.POSITIVE_INFINITY);
    onProcessFailure((failure) => {
      this.#stop.abort(failure);
      this.#failRun?.(failure);
    });
  }

  async loop(): Promise<ExitCode> {
    const { signal } = this.#stop;
    for (let changed: string[] = []; ; ) {
      changed = await this.#playOnce(changed);
      const failure = signal.reason ?? (await outputFailure());
      if (failure) return failure.exitCode;
      if (changed.length === 0) {
        this.#print("note", { message: `watching ${counted(this.#changes.count, "file")}; Ctrl-C ends it` });
        while (changed.length === 0 && !signal.aborted) changed = await this.#nextChanges(signal);
      }
      changed = await this.#settled(changed);
      if (signal.aborted) return signal.reason.exitCode;
      this.#print("note", { message: `playing again, because ${named(changed)} changed` });
    }
  }

  /** Resolves to the files that changed meanwhile, and call for another run. */
  async #playOnce(causes: readonly string[]): Promise<string[]> {
    const startedAt = Date.now();
    const ended = new AbortController();
    const changed = new Set<string>();
    let inputs: Inputs | undefined;
    const playing = this.play(
      {
        onFailure: (fail) => {
          this.#failRun = fail;
          if (this.#stop.signal.aborted) fail(this.#stop.signal.reason);
        },
        onUnopened: (failure) => this.#stop.abort(failure),
        onInputs: (known) => {
          inputs = known;
          this.#watch(known, startedAt);
        },
      },
      causes,
    ).finally(() => {
      this.#failRun = undefined;
      ended.abort();
    });
    while (!ended.signal.aborted) {
      for (const file of await this.#nextChanges(ended.signal)) changed.add(file);
      const edited = [...changed].filter((file) => this.#isOfUser(file));
      if (edited.length === 0) continue;
      // The rest of this run would be of no interest.
      this.#failRun?.(
        new FatalError(Exit.interrupted, [{ message: `the run was given up, because ${named(edited)} changed` }]),
      );
      this.#failRun = undefined;
    }
    const exitCode = await playing;
    // The server's script may be waiting for a build.
    for (const path of exitCode === Exit.unavailable ? (inputs?.absent ?? []) : []) {
      this.#inReach.add(path);
      this.#changes.add({ path }, startedAt);
    }
    return this.#callingForRun([...changed], exitCode <= Exit.failed);
  }

  #callingForRun(changed: readonly string[], isWhole: boolean): string[] {
    const edited = changed.filter((file) => this.#isOfUser(file));
    const others = changed.filter((file) => !this.#isOfUser(file));
    const { replay, dismissed } = this.#serverWrites.after(others, isWhole);
    if (dismissed.length > 0) {
      this.#print("note", {
        message: `${named(dismissed)} changed in one run after another, as if the server wrote there`,
        hint: "only a change between runs counts for such a file; if you made this one, save again",
      });
    }
    return [...edited, ...replay];
  }

  #watch({ files, likely }: Inputs, readAt: number): void {
    for (const path of files) {
      this.#ofUser.add(resolve(path));
      this.#changes.add({ path, names: RONDO_NAME, mayBeGlob: true }, readAt);
    }
    for (const path of likely) {
      this.#inReach.add(resolve(path));
      this.#changes.add({ path }, readAt);
    }
  }

  #isOfUser(file: string): boolean {
    return this.#ofUser.has(file) && !this.#inReach.has(file);
  }

  async #nextChanges(signal: AbortSignal): Promise<string[]> {
    await pause(this.#pollMs, signal);
    const startedAt = performance.now();
    const changed = this.#changes.take();
    this.#pollMs = Math.max(POLL_MS, (performance.now() - startedAt) / BUSY_SHARE);
    return changed;
  }

  async #settled(changed: readonly string[]): Promise<string[]> {
    const all = new Set(changed);
    for (const until = performance.now() + LONGEST_SETTLING_MS; performance.now() < until; ) {
      const more = await this.#nextChanges(this.#stop.signal);
      if (more.length === 0) break;
      for (const file of more) all.add(file);
    }
    return [...all];
  }
}

/** Resolves to the exit code only when a signal comes, or the output cannot be written. */
export function watch(play: Play, options: WatchOptions): Promise<ExitCode> {
  return new Watch(play, options).loop();
}
