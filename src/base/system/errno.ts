import { type FatalError, unavailable } from "../fatal.ts";
import { messageOf } from "../problem.ts";

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/** A system error in plain words, such as `no such file or directory`. */
export function reasonOf(error: unknown): string {
  const code = errorCode(error);
  if (code === "EISDIR") return "it is a folder";
  // Loading this module would delay every start.
  const { getSystemErrorMap } = process.getBuiltinModule("node:util");
  return [...getSystemErrorMap().values()].find(([name]) => name === code)?.[1] ?? messageOf(error);
}

export function cannotWrite(path: string, error: unknown): FatalError {
  return unavailable({ message: `cannot write ${path}: ${reasonOf(error)}` });
}
