import {
  chmodSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { unavailable } from "../../base/fatal.ts";
import { type Place, type Problem, ProblemError, problemOf } from "../../base/problem.ts";
import { reasonOf } from "../../base/system/errno.ts";
import { onExit } from "../../base/system/exit.ts";
import type { FolderState } from "../../base/system/files/file-changes.ts";
import { FolderCopies } from "../../base/system/files/folder-copies.ts";
import { besideFile } from "../../base/system/files/inputs.ts";
import { isWithin, resolveLinks } from "../../base/system/files/links.ts";
import { SPARE_NAME, type TempFolder, tempFolder } from "../../base/system/files/temp.ts";
import { runToEnd } from "../../base/system/process/child.ts";
import type { Scope } from "../../language/template/scope.ts";
import { filledWords } from "../../language/template/value.ts";
import type { WorkspacePlan } from "../../rondo/plan.ts";

/** The time for each teardown command, once a second signal has asked for an exit at once. */
const HURRIED_MS = 2000;

/** A temporary folder for servers to work in. */
export class Workspace {
  readonly #folder: TempFolder = tempFolder();
  readonly path: string = this.#folder.path;
  readonly #withdraw = onExit(() => this.#tearDownHurriedly());
  /** The commands that must still run before the folder goes, however the run ends. */
  #teardown: { readonly words: () => string[]; readonly place: Problem["place"] }[] = [];
  #isKept = false;
  #copies?: FolderCopies;

  seed(plan: WorkspacePlan, options: SeedOptions): Promise<void> {
    this.#teardown = plan.teardown.map(({ command, place }) => ({
      words: () => filledWords(command, options.scope),
      place,
    }));
    return seedWorkspace(this.path, plan, options);
  }

  write(files: WorkspacePlan["files"], scope: Scope): void {
    writeFiles(this.path, files, scope);
  }

  look(): FolderState {
    return this.#withCopies("read", (copies) => copies.look());
  }

  save(): FolderState {
    return this.#withCopies("keep a copy of", (copies) => copies.save());
  }

  restore(saved: FolderState, now?: FolderState): void {
    this.#withCopies("put back", (copies) => copies.restore(saved, now));
  }

  /** Leaves the folder in place, both on `close` and when the process exits. */
  keep(): void {
    this.#isKept = true;
    this.#folder.keep();
  }

  /** Leaves the workspace to the user as it is, with whatever its setup has started. */
  abandon(): void {
    this.keep();
    this.#withdraw();
  }

  /** Runs every teardown command, also after one has failed, and removes the folder. Resolves to the problems. */
  async close(timeoutMs: number): Promise<Problem[]> {
    const problems: Problem[] = [];
    for (let next = this.#teardown.shift(); next; next = this.#teardown.shift()) {
      const { words, place } = next;
      const problem = await Promise.try(() => runToEnd(words(), { cwd: this.path, timeoutMs })).catch(problemOf);
      if (problem) problems.push({ ...problem, message: `the workspace's teardown failed: ${problem.message}`, place });
    }
    this.#withdraw();
    this.#copies?.close();
    if (!this.#isKept) this.#folder.remove();
    return problems;
  }

  #withCopies<T>(verb: string, use: (copies: FolderCopies) => T): T {
    this.#copies ??= new FolderCopies(this.path);
    const copies = this.#copies;
    return attempt(`${verb} the workspace`, undefined, () => use(copies));
  }

  #tearDownHurriedly(): void {
    const options = { cwd: this.path, timeout: HURRIED_MS, killSignal: "SIGKILL", windowsHide: true } as const;
    for (const { words } of this.#teardown) {
      try {
        Bun.spawnSync(words(), { ...options, stdio: ["ignore", "ignore", "ignore"] });
      } catch {
        // Nobody is left to tell, and the other commands must still run.
      }
    }
  }
}

interface SeedOptions {
  /** The scope's `workspace` key is the folder. */
  readonly scope: Scope;
  readonly timeoutMs: number;
  readonly signal?: AbortSignal;
}

function attempt<T>(what: string, place: Place | undefined, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw error instanceof ProblemError ? error : unavailable({ message: `cannot ${what}: ${reasonOf(error)}`, place });
  }
}

function writeFiles(folder: string, files: WorkspacePlan["files"], scope: Scope): void {
  for (const { path, content } of files) {
    const name = path.render(scope);
    attempt(`write ${name} in the workspace`, path.place, () => {
      const target = pathInside(folder, name, path.place);
      mkdirSync(dirname(target), { recursive: true });
      writeFileSync(target, content.render(scope));
    });
  }
}

/** Fills an empty folder. When this resolves, every process that it started has ended. */
async function seedWorkspace(
  folder: string,
  { copy, files, setup }: WorkspacePlan,
  options: SeedOptions,
): Promise<void> {
  const { scope, timeoutMs, signal } = options;
  if (copy) {
    const fixture = copy.pathTo(copy.render(scope));
    attempt(`copy ${fixture} into the workspace`, copy.place, () => copyFixture(fixture, folder));
  }
  writeFiles(folder, files, scope);
  for (const { command, place } of setup) {
    const words = filledWords(command, scope);
    const problem = await runToEnd(words, { cwd: folder, timeoutMs, signal });
    signal?.throwIfAborted();
    if (!problem) continue;
    const isBesideRondo = words.some(
      (word) => existsSync(besideFile(place.file, word)) && !existsSync(resolve(folder, word)),
    );
    const hint = isBesideRondo
      ? "setup runs inside the workspace; name a file beside the rondo as <<rondo_dir>>/FILE"
      : problem.hint;
    throw unavailable({ ...problem, message: `the workspace's setup failed: ${problem.message}`, place, hint });
  }
}

const OWNER_WRITES = 0o200;

/**
 * Copies a folder's content, or one file, so that no write can reach the original: a link within the fixture
 * points into the copy, and a link that leads out of it is replaced by what it points to. Copies are writable.
 */
function copyFixture(fixture: string, workspace: string): void {
  const root = resolveLinks(fixture);
  const isSpare = SPARE_NAME.test(basename(workspace));
  const copy = (from: string, to: string, above: readonly string[]): void => {
    if (!existsSync(from)) throw new Error(`the link ${from} leads nowhere`);
    const real = resolveLinks(from);
    const stats = statSync(real);
    if (lstatSync(from).isSymbolicLink() && isWithin(root, real)) {
      symlinkSync(relative(dirname(to), join(workspace, relative(root, real))) || ".", to);
    } else if (stats.isDirectory()) {
      if (above.some((outer) => isWithin(real, outer)) || (isWithin(real, workspace) && !isSpare))
        throw new Error(`${from} would hold itself`);
      mkdirSync(to, { recursive: true });
      for (const name of readdirSync(real))
        if (!SPARE_NAME.test(name)) copy(join(real, name), join(to, name), [...above, real]);
    } else if (stats.isFile()) {
      copyFileSync(real, to);
      chmodSync(to, stats.mode | OWNER_WRITES);
    }
  };
  copy(root, statSync(root).isDirectory() ? workspace : join(workspace, basename(fixture)), []);
}

/** Where the nearest part of a path that exists really is. It throws on a link that leads nowhere. */
function realPart(path: string): string {
  return lstatSync(path, { throwIfNoEntry: false }) ? resolveLinks(path) : realPart(dirname(path));
}

/** Where a file of this name goes. `setup` and `before` may have left a link that leads out. */
function pathInside(folder: string, name: string, place?: Place): string {
  const path = resolve(folder, name);
  if (path !== folder && isWithin(folder, path) && !name.includes("\0") && isWithin(folder, realPart(path)))
    return path;
  throw new ProblemError({ message: `"${name}" is not a path inside the workspace`, place });
}
