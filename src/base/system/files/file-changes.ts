import { fstatSync, readdirSync, realpathSync, type Stats, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { addNew } from "../../collections.ts";

/** What editors, package managers and interpreters keep beside the sources. */
const CLUTTER = /^[.#]|~$|^(?:node_modules|__pycache__)$/;

/** A file, or a folder with the names that count in it. It need not exist yet. */
interface WatchedPath {
  readonly path: string;
  readonly names?: RegExp;
}

/** What `look` gives, or undefined for a file that goes away or is locked as it is looked at. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

const identityOf = ({ dev, ino }: Stats): string => `${dev}:${ino}`;

/**
 * Tells which files have changed since it was last asked. It compares their metadata, since the system's events do not
 * cross every mount of a container, and say nothing of the time before a file was known to matter.
 */
export class FileChanges {
  readonly #watched = new Map<string, WatchedPath>();
  readonly #ignored: ReadonlySet<string>;
  /** Our own output may be redirected to a watched folder. */
  readonly #ownStreams = [1, 2].flatMap((descriptor) => attempt(() => identityOf(fstatSync(descriptor))) ?? []);
  #stamps = new Map<string, string>();

  /** The `ignored` files and folders count only where they are watched by name. */
  constructor(ignored: readonly string[]) {
    this.#ignored = new Set(ignored.map((path) => resolve(path)));
  }

  get count(): number {
    return this.#stamps.size;
  }

  /** A file that is new here, and was written after `readAt` by `Date.now`, counts as changed. */
  add({ path, names }: WatchedPath, readAt: number): void {
    const whole = resolve(path);
    const key = `${whole}\0${names}`;
    if (this.#watched.has(key)) return;
    this.#watched.set(key, { path: whole, names });
    for (const [file, stats] of this.#filesIn(whole, names))
      this.#stamps.getOrInsert(file, stats.ctimeMs > readAt ? "" : stampOf(stats));
  }

  /** The whole paths of the files that were written, made or removed. */
  take(): string[] {
    const before = this.#stamps;
    const now = new Map<string, string>();
    for (const { path, names } of this.#watched.values())
      for (const [file, stats] of this.#filesIn(path, names)) now.set(file, stampOf(stats));
    this.#stamps = now;
    return [...new Set([...before.keys(), ...now.keys()])].filter((file) => before.get(file) !== now.get(file));
  }

  *#filesIn(path: string, names: RegExp | undefined, entered = new Set<string>()): Generator<[string, Stats]> {
    const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
    const isNamed = entered.size === 0;
    if (stats?.isFile() && (isNamed || !names || names.test(path)) && !this.#ownStreams.includes(identityOf(stats)))
      yield [path, stats];
    // Links are followed, but no folder is entered twice.
    if (!stats?.isDirectory() || !addNew(entered, attempt(() => realpathSync(path)) ?? path)) return;
    for (const name of attempt(() => readdirSync(path)) ?? []) {
      const entry = join(path, name);
      if (!CLUTTER.test(name) && !this.#ignored.has(entry)) yield* this.#filesIn(entry, names, entered);
    }
  }
}

/** An editor that saves by renaming may keep the size and the time, but not the inode. */
function stampOf({ ino, size, mtimeMs, ctimeMs }: Stats): string {
  return `${ino} ${size} ${mtimeMs} ${ctimeMs}`;
}
