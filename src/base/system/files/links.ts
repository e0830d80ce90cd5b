import { existsSync, lstatSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, isAbsolute, join, resolve, sep } from "node:path";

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
