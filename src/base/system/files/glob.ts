import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { compareTexts } from "../../words.ts";

function isFolder(path: string): boolean {
  return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
}

/** Whether a path is a glob. A file or a folder that exists is meant as it is spelled. */
function isGlob(path: string): boolean {
  return !existsSync(path) && (/[*?[{]/.test(basename(path)) || (dirname(path) !== path && isGlob(dirname(path))));
}

/** The files that a path stands for: itself, or those that a glob matches, in the same order on every machine. */
export function filesAt(path: string): string[] {
  if (!isGlob(path)) return [path];
  let cwd = dirname(path);
  while (!existsSync(cwd)) cwd = dirname(cwd);
  // A broken link is kept, so that its reader can complain of it. Excel marks a workbook that is open with `~$`.
  return [...new Bun.Glob(relative(cwd, path)).scanSync({ cwd, onlyFiles: false, followSymlinks: true })]
    .map((match) => join(cwd, match))
    .filter((file) => !basename(file).startsWith("~$") && !isFolder(file))
    .sort(compareTexts);
}
