import { readFileSync, statSync } from "node:fs";
import { dirname, isAbsolute, join } from "node:path";
import { textOf } from "../model/json.ts";
import { formatBytes, LIMITS } from "../model/limits.ts";
import { type Place, ProblemError } from "../model/problem.ts";
import { reasonOf } from "../system/errno.ts";
import { type Binding, folderOf } from "./scope.ts";

/** Set only while `filesReadBy` runs. */
let onRead: ((file: string) => void) | undefined;

let reads = 0;

/** How often `| file` has read. A value during whose making this rose holds only for now. */
export function fileReads(): number {
  return reads;
}

/** The files that `| file` asks for during this work, which must be synchronous. */
export function filesReadBy(work: () => void): string[] {
  const files: string[] = [];
  onRead = (file) => files.push(file);
  try {
    work();
  } finally {
    onRead = undefined;
  }
  return files;
}

function readBytes(file: string, place: Place | undefined): Buffer {
  try {
    const stats = statSync(file);
    if (!stats.isFile() && !stats.isDirectory()) throw new Error("it is no regular file");
    if (stats.size > LIMITS.fileBytes)
      throw new Error(`it is larger than the limit of ${formatBytes(LIMITS.fileBytes)}`);
    return readFileSync(file);
  } catch (error) {
    throw new ProblemError({ message: `cannot read ${file}: ${reasonOf(error)}`, place });
  }
}

/** The content of the file that a value names. It is read anew each time, since a server may have written it. */
export function fileNamedBy(binding: Binding, placeholderPlace: Place | undefined): Binding {
  const path = textOf(binding.value).trim();
  const place = binding.cell?.origin ?? placeholderPlace;
  if (path === "") throw new ProblemError({ message: "the path for file is empty", place });
  const file = isAbsolute(path) ? path : join(folderOf(binding) ?? dirname(placeholderPlace?.file ?? "."), path);
  reads++;
  onRead?.(file);
  const bytes = readBytes(file, place);
  let text: string | undefined;
  return {
    bytes,
    // Decoded only on demand, so that `| base64` can take any file.
    get value(): string {
      try {
        text ??= new TextDecoder("utf-8", { fatal: true }).decode(bytes);
        return text;
      } catch {
        const hint = "save it as UTF-8, or send its bytes with | file | base64";
        throw new ProblemError({ message: `${file} is not UTF-8 text`, place, hint });
      }
    },
  };
}
