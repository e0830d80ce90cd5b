import { isAbsolute, resolve } from "node:path";

const { execPath } = process;

/** The whole path of this program. Without Linux's /proc, Bun knows only the word that started it. */
export const OWN_PROGRAM: string = isAbsolute(execPath) ? execPath : resolve(Bun.which(execPath) ?? execPath);
