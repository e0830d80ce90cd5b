import {
  closeSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  readSync,
  type Stats,
  statSync,
} from "node:fs";
import { join, posix, resolve } from "node:path";
import { addNew } from "../../collections.ts";
import { filesAt } from "./glob.ts";
import { resolveLinks } from "./links.ts";

/** What editors, package managers and interpreters keep beside the sources. */
const CLUTTER = /^[.#]|~$|^(?:node_modules|__pycache__)$/;

/** A file, or a folder with the names that count in it. It need not exist yet. */
interface WatchedPath {
  readonly path: string;
  readonly names?: RegExp;
  /** It stands for the files that it matches at each look. */
  readonly mayBeGlob?: boolean;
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
  add(given: WatchedPath, readAt: number): void {
    const watched = { ...given, path: resolve(given.path) };
    const key = `${watched.path}\0${watched.names}`;
    if (this.#watched.has(key)) return;
    this.#watched.set(key, watched);
    for (const [file, stats] of this.#filesOf(watched))
      this.#stamps.getOrInsert(file, stats.ctimeMs > readAt ? "" : stampOf(stats));
  }

  /** The whole paths of the files that were written, made or removed. */
  take(): string[] {
    const before = this.#stamps;
    const now = new Map<string, string>();
    for (const watched of this.#watched.values())
      for (const [file, stats] of this.#filesOf(watched)) now.set(file, stampOf(stats));
    this.#stamps = now;
    return [...new Set([...before.keys(), ...now.keys()])].filter((file) => before.get(file) !== now.get(file));
  }

  *#filesOf({ path, names, mayBeGlob }: WatchedPath): Generator<[string, Stats]> {
    for (const each of mayBeGlob ? (attempt(() => filesAt(path)) ?? []) : [path])
      if (each === path || !this.#ignored.has(each)) yield* this.#filesIn(each, names);
  }

  *#filesIn(path: string, names: RegExp | undefined, entered = new Set<string>()): Generator<[string, Stats]> {
    const stats = attempt(() => statSync(path, { throwIfNoEntry: false }));
    const isNamed = entered.size === 0;
    if (stats?.isFile() && (isNamed || !names || names.test(path)) && !this.#ownStreams.includes(identityOf(stats)))
      yield [path, stats];
    // Links are followed, but no folder is entered twice.
    if (!stats?.isDirectory() || !addNew(entered, attempt(() => resolveLinks(path)) ?? path)) return;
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

/** As comparing their stamps, which take longer to spell than to read. */
function hasSameStamp(one: Stats, other: Stats): boolean {
  return (
    one.ctimeMs === other.ctimeMs && one.mtimeMs === other.mtimeMs && one.ino === other.ino && one.size === other.size
  );
}

export interface FolderEntry {
  /** Its whole path, as bytes, since a name need not be UTF-8. */
  readonly location: Buffer;
  readonly stats: Stats;
  /** A hash of a file's bytes, or a link's target. Other kinds have none. */
  readonly content?: string;
  /** Whether any later write must change the stamp. One within the same tick of the file system's clock would not. */
  readonly isSettled: boolean;
}

/** A folder, as `.`, and all in it, by paths with `/`. A folder stands before its entries, and no link is followed. */
export type FolderState = ReadonlyMap<string, FolderEntry>;

/** No clock of a file system ticks more slowly than these: one that keeps whole seconds, and any other. */
const TICK_MS = { coarse: 2000, fine: 50 };
const SLASH = Buffer.from("/");
const CHUNK = Buffer.allocUnsafe(1 << 16);

export function hashOf(file: Buffer | string): string {
  const descriptor = openSync(file, "r");
  try {
    let hash = 0n;
    for (let size = readSync(descriptor, CHUNK); size > 0; size = readSync(descriptor, CHUNK))
      hash = Bun.hash.wyhash(CHUNK.subarray(0, size), hash);
    return String(hash);
  } finally {
    closeSync(descriptor);
  }
}

/** Dates with a time of day, and seconds or their fractions since 1970. */
const MOMENT = /\d{4}-\d\d-\d\d[T ]\d\d:\d\d[\d:.]*|\b[12]\d{9}(?:\d{3}){0,3}(?:\.\d+)?\b/g;
/** A database's header counts its writes. */
const SQLITE_HEADER = /^SQLite format 3.{85}/s;
const LARGEST_MASKED = 1 << 24;

/** A hash of what a file holds, apart from when it was written. */
export function timelessHashOf(file: Buffer | string): string {
  if (statSync(file).size > LARGEST_MASKED) return hashOf(file);
  return String(Bun.hash(readFileSync(file, "latin1").replace(SQLITE_HEADER, "").replace(MOMENT, "")));
}

function entryAt(location: Buffer, stats: Stats, now: number, hash: typeof hashOf): FolderEntry {
  const read = stats.isFile() ? hash : stats.isSymbolicLink() ? readlinkSync : undefined;
  return {
    location,
    stats,
    // The stamp stands in for the content of a file that may not be read.
    content: read && (attempt(() => read(location) as string) ?? stampOf(stats)),
    isSettled: now - stats.ctimeMs > (stats.ctimeMs % 1000 === 0 ? TICK_MS.coarse : TICK_MS.fine),
  };
}

/** Reads every file, except those that an `earlier` state of the same folder shows to be untouched. */
export function stateOf(folder: string, earlier?: FolderState, hash: typeof hashOf = hashOf): FolderState {
  const state = new Map<string, FolderEntry>();
  const now = Date.now();
  const visit = (path: string, location: Buffer): void => {
    const stats = attempt(() => lstatSync(location));
    if (!stats) return;
    const known = earlier?.get(path);
    const isUntouched = known?.isSettled && hasSameStamp(known.stats, stats);
    state.set(path, isUntouched ? known : entryAt(location, stats, now, hash));
    if (!stats.isDirectory()) return;
    // A folder is listed every time, since not every file system changes its stamp with its entries.
    for (const name of attempt(() => readdirSync(location, "buffer")) ?? [])
      visit(path === "." ? String(name) : `${path}/${name}`, Buffer.concat([location, SLASH, name]));
  };
  visit(".", Buffer.from(folder));
  return state;
}

/**
 * The paths that were made or removed, or whose content, kind or mode differs, in order. Times do not count. A folder
 * is named only where nothing below it is.
 */
export function changesBetween(before: FolderState, after: FolderState): string[] {
  const changed = new Set<string>();
  for (const path of after.keys()) if (!before.has(path)) changed.add(path);
  for (const [path, was] of before) {
    const is = after.get(path);
    if (was.stats.mode !== is?.stats.mode || was.content !== is.content) changed.add(path);
  }
  if (changed.size === 0) return [];
  const parents = new Set(changed.values().map((path) => posix.dirname(path)));
  const isFolder = (path: string): boolean => [before, after].every((state) => !state.get(path)?.content);
  return [...changed].filter((path) => !(parents.has(path) && isFolder(path))).sort();
}
