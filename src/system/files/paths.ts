import { dirname, isAbsolute, join } from "node:path";

/** A path as written in a file, made relative to the current folder. */
export function besideFile(file: string, path: string): string {
  return isAbsolute(path) ? path : join(dirname(file), path);
}
