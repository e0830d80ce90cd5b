import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { formatBytes, LIMITS } from "../../base/limits.ts";
import { ProblemError } from "../../base/problem.ts";
import { errorCode, reasonOf } from "../../base/system/errno.ts";
import { described } from "../../language/yaml/readers.ts";
import { template } from "../../language/yaml/template-readers.ts";
import { type LocalResult, localAction } from "./action.ts";
import { folderFor, LOCAL_CHECKS, outputIn } from "./local.ts";

const { error_code: _code, ...checks } = LOCAL_CHECKS;

function read(path: string, name: string): LocalResult {
  const unread = (why: string): LocalResult => ({ fault: { message: `cannot read ${name}: ${why}` } });
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return unread(stats.isDirectory() ? "it is a folder" : "it is no ordinary file");
    if (stats.size > LIMITS.fileBytes) return unread(`it is larger than the limit of ${formatBytes(LIMITS.fileBytes)}`);
    return outputIn(readFileSync(path));
  } catch (error) {
    const message = `there is no file ${name}`;
    const isMissing = errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR";
    return isMissing ? { text: message, error: { message } } : unread(reasonOf(error));
  }
}

export const file = localAction({
  value: described("Reads this file of the workspace. Only a missing one satisfies is_error.", template),
  hasOutput: true,
  checks,
  without: ["routes"],
  resolve(value, _options, { scope }) {
    const name = value.render(scope);
    if (name.trim() === "") throw new ProblemError({ message: "file names no path", hint: "to skip it, use when" });
    return { description: `read ${name}`, perform: () => read(resolve(folderFor(value, scope), name), name) };
  },
});
