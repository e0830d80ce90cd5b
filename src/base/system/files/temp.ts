import { chmodSync, mkdtempSync, readdirSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { unavailable } from "../../fatal.ts";
import { reasonOf } from "../errno.ts";
import { onExit } from "../exit.ts";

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

/** A new private folder, which goes away when the process exits. */
export function tempFolder(): TempFolder {
  let path: string;
  try {
    path = realpathSync(mkdtempSync(join(tmpdir(), "refrain-")));
  } catch (error) {
    throw unavailable({
      message: `cannot make a temporary folder in ${tmpdir()}: ${reasonOf(error)}`,
      hint: "set TMPDIR",
    });
  }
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
