import { expect } from "bun:test";
import { cpSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { folder } from "../support/folder.ts";
import { root } from "../support/refrain.ts";

/** The files in one release's folder. */
export function release(name) {
  const RELEASED = join(import.meta.dir, name);
  const original = (file) => readFileSync(join(RELEASED, file), "utf8");

  /** Options for a run in a copy of the released files. `edits` gives, by file, a text and what replaces it. */
  function inCopy(edits = {}) {
    const cwd = folder();
    cpSync(RELEASED, cwd, { recursive: true });
    symlinkSync(join(root, "node_modules"), join(cwd, "node_modules"));
    for (const [file, [from, to]] of Object.entries(edits)) {
      expect(original(file)).toContain(from);
      writeFileSync(join(cwd, file), original(file).replace(from, to));
    }
    return { cwd };
  }

  return { original, inCopy };
}
