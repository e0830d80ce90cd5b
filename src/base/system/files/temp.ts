import { chmodSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { unavailable } from "../../fatal.ts";
import { reasonOf } from "../errno.ts";
import { onExit } from "../exit.ts";
import { resolveLinks } from "./links.ts";

export interface TempFolder {
  /** With symlinks resolved. */
  readonly path: string;
  remove(): void;
  /** Leaves it in place when the process exits. */
  keep(): void;
}

/** Entries of a read-only folder cannot be removed, and fixtures or servers may leave such folders. */
function makeWritable(path: string): void {
  chmodSync(path, 0o700);
  for (const entry of readdirSync(path, { withFileTypes: true })) {
    if (entry.isDirectory()) makeWritable(join(path, entry.name));
  }
}

function removeTree(path: string): void {
  try {
    rmSync(path, { recursive: true, force: true });
  } catch {
    makeWritable(path);
    rmSync(path, { recursive: true, force: true });
  }
}

/** Folders that the run writes to anyway, for a machine that has no temporary folder. */
const spares = new Set<string>();

export function offerSpareFolder(folder: string): void {
  spares.add(resolve(folder));
}

/** The name of a temporary folder that lies among the user's files. */
export const SPARE_NAME: RegExp = /^\.refrain-temp-\w{6}$/;

function makeFolder(): string {
  const elsewhere = [...spares, "."].map((folder) => resolve(folder, ".refrain-temp-"));
  let firstError: unknown;
  for (const prefix of [join(tmpdir(), "refrain-"), ...elsewhere]) {
    try {
      return resolveLinks(mkdtempSync(prefix));
    } catch (error) {
      firstError ??= error;
    }
  }
  throw unavailable({
    message: `cannot make a temporary folder in ${tmpdir()}: ${reasonOf(firstError)}`,
    hint: "set TMPDIR to a folder that can be written to",
  });
}

/** A new private folder, which goes away when the process exits. */
export function tempFolder(): TempFolder {
  const path = makeFolder();
  const keep = onExit(() => removeTree(path));
  return {
    path,
    keep,
    remove() {
      keep();
      removeTree(path);
    },
  };
}
