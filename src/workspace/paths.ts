import { isAbsolute, relative, resolve, sep } from "node:path";
import { type Place, ProblemError } from "../model/problem.ts";

export function isWithin(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== ".." && !way.startsWith(`..${sep}`) && !isAbsolute(way);
}

/** Where a file of this name goes. No link in the workspace leads out of it, so the name alone decides. */
export function pathInside(folder: string, name: string, place?: Place): string {
  const path = resolve(folder, name);
  if (path !== folder && isWithin(folder, path) && !name.includes("\0")) return path;
  throw new ProblemError({ message: `"${name}" is not a path inside the workspace`, place });
}
