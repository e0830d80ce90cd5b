import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** The real path of something that exists. Use it in place of `realpathSync`, which in Bun needs Linux's /proc. */
export function resolveLinks(path: string): string {
  try {
    return realpathSync(path);
  } catch (error) {
    if (!existsSync(path)) throw error;
  }
  if (dirname(path) === path) return resolve(path);
  const folder = resolveLinks(dirname(path));
  const entry = join(folder, basename(path));
  if (!lstatSync(entry).isSymbolicLink()) return entry;
  const target = readlinkSync(entry);
  // `join` would drop a `..` together with the name before it, which may be a link.
  return resolveLinks(isAbsolute(target) ? target : `${folder}${sep}${target}`);
}

/** Whether a path is the folder or lies below it. Links are not followed, so resolve them first where they count. */
export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}
