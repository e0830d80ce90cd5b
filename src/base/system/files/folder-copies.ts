import {
  chmodSync,
  constants,
  copyFileSync,
  existsSync,
  lutimesSync,
  mkdirSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { join, posix } from "node:path";
import { type FolderEntry, type FolderState, hashOf, stateOf } from "./file-changes.ts";
import { type TempFolder, tempFolder } from "./temp.ts";

const kindOf = ({ mode }: Stats): number => mode & constants.S_IFMT;

/** What the owner must be allowed, so that a folder can be changed and a file read. */
const accessTo = (stats: Stats): number => (stats.isDirectory() ? 0o700 : stats.isFile() ? 0o400 : 0);

/** Saves states of a folder, and puts them back in place. A content is copied once, and written only where it differs. */
export class FolderCopies {
  readonly #store: TempFolder = tempFolder();
  #last?: FolderState;

  constructor(private readonly folder: string) {}

  /** The folder as it is. All of it is left open to its owner, for `restore` to close again. */
  look(): FolderState {
    const locked = new Map<string, FolderEntry>();
    for (let known = -1; known < locked.size; ) {
      known = locked.size;
      this.#last = stateOf(this.folder, this.#last);
      for (const [path, entry] of this.#last) {
        const access = accessTo(entry.stats);
        if ((entry.stats.mode & access) === access || locked.has(path)) continue;
        chmodSync(entry.location, entry.stats.mode | access);
        locked.set(path, entry);
      }
    }
    const state = this.#last as FolderState;
    return locked.size === 0 ? state : withStatsOf(locked, state);
  }

  save(): FolderState {
    const state = new Map(this.look());
    for (const [path, entry] of state) {
      if (!entry.stats.isFile() || existsSync(this.#copyOf(entry))) continue;
      try {
        state.set(path, this.#stored(entry));
      } catch (error) {
        // A running program may remove its temporary file at any time.
        if (existsSync(entry.location)) throw error;
        state.delete(path);
      }
    }
    this.restore(state, state);
    return state;
  }

  /** Whatever is there in both states keeps its inode, since a program may hold it open. */
  restore(saved: FolderState, now: FolderState = this.look()): void {
    const kept = new Map<string, FolderEntry>();
    const written = new Set<string>();
    // Removing comes first, so that nothing is written through a link.
    for (const [path, entry] of now) {
      if (path !== "." && !kept.has(posix.dirname(path))) continue;
      if (canStay(entry, saved.get(path))) kept.set(path, entry);
      else rmSync(entry.location, { recursive: true, force: true });
    }
    for (const [path, entry] of saved) {
      if (kept.has(path) && kept.get(path)?.content === entry.content) continue;
      this.#write(path, entry, kept.has(path));
      written.add(path);
    }
    // A folder comes after its entries, since writing those moves its time and needs its permission.
    for (const [path, { location, stats }] of [...saved].reverse()) {
      const present = written.has(path) ? undefined : kept.get(path)?.stats;
      const isLocked = (stats.mode & accessTo(stats)) !== accessTo(stats);
      if (!stats.isSymbolicLink() && (isLocked || present?.mode !== stats.mode)) chmodSync(location, stats.mode);
      if (!present || stats.isDirectory() || Math.abs(present.mtimeMs - stats.mtimeMs) >= 1)
        lutimesSync(location, stats.atimeMs / 1000, stats.mtimeMs / 1000);
    }
  }

  close(): void {
    this.#store.remove();
  }

  /** The copy is named by its own content, since a running program may have written to the file meanwhile. */
  #stored(entry: FolderEntry): FolderEntry {
    const draft = join(this.#store.path, "draft");
    copyFileSync(entry.location, draft, constants.COPYFILE_FICLONE);
    const stored = { ...entry, content: hashOf(draft) };
    renameSync(draft, this.#copyOf(stored));
    return stored;
  }

  #copyOf({ content }: FolderEntry): string {
    return join(this.#store.path, content as string);
  }

  #write(path: string, entry: FolderEntry, isThere: boolean): void {
    const { location, stats, content } = entry;
    if (stats.isDirectory()) mkdirSync(location);
    else if (stats.isSymbolicLink()) symlinkSync(content as string, location);
    else if (!stats.isFile()) throw new Error(`${path} was a socket or a pipe, and is gone`);
    else if (!isThere) copyFileSync(this.#copyOf(entry), location, constants.COPYFILE_FICLONE);
    else {
      chmodSync(location, 0o600);
      writeFileSync(location, readFileSync(this.#copyOf(entry)));
    }
  }
}

/** A file with a second name is not written over, since that would change the other too. */
function canStay({ stats, content }: FolderEntry, saved: FolderEntry | undefined): boolean {
  if (!saved || kindOf(saved.stats) !== kindOf(stats)) return false;
  return content === saved.content || (stats.isFile() && stats.nlink === 1);
}

function withStatsOf(locked: FolderState, state: FolderState): FolderState {
  return new Map([...state].map(([path, entry]) => [path, { ...entry, stats: (locked.get(path) ?? entry).stats }]));
}
