import { fstatSync, type Stats, statSync } from "node:fs";
import { unicodeEscape } from "../../words.ts";
import type { ClosableSink } from "./sink.ts";

// GitHub's runner reads both output streams line by line. It obeys `::name …::` after any white space at the start of
// a line, and `##[name …]` anywhere. A text that ends halfway through either is treated as if it went on.
const COMMAND =
  /(?<=(?:^|[\r\n])(?:[^\S\r\n]|\x85)*:):(?=[\p{L}-]*(?: [^\r\n]*)?(?:::|:?$))|(?<=##)\[(?=[\p{L}-]*(?:[ \]]|$))/gu;

export const UNDER_GITHUB_ACTIONS: boolean = process.env.GITHUB_ACTIONS === "true";

/** Another way to write a character. */
type Escape = (char: string) => string;

export const characterReference: Escape = (char) => `&#${char.charCodeAt(0)};`;

/**
 * Escapes one character of each workflow command in a text, which continues a line that starts with `before`. The
 * default escape leaves the value of a JSON or YAML string as it was.
 */
export function defuseCommands(text: string, respell: Escape = unicodeEscape, before = ""): string {
  const line = before + text;
  if (!line.includes("::") && !line.includes("##[")) return text;
  return line.replace(COMMAND, (char, at: number) => (at < before.length ? char : respell(char))).slice(before.length);
}

/** As much of a text's last line as decides whether what follows can complete a command. */
function unfinishedLine(text: string): string {
  const line = text.slice(Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1);
  return /^[\s\x85]*:?$/.test(line) ? line.slice(-1) : `.${line.slice(-2)}`;
}

/** A sink through which no workflow command passes, not even one that is written in pieces. */
export function withoutCommands(sink: ClosableSink, respell?: Escape): ClosableSink {
  let before = "";
  return {
    write(text) {
      const defused = defuseCommands(text, respell, before);
      before = unfinishedLine(before + defused);
      sink.write(defused);
    },
    backlog: () => sink.backlog(),
    close: () => sink.close(),
  };
}

/** The runner's pipe looks like any other, so only a stream that is redirected to a file is known to be private. */
export function mayReachRunner(descriptor: 1 | 2): boolean {
  return UNDER_GITHUB_ACTIONS && !fstatSync(descriptor).isFile();
}

/** Whether a path, such as /dev/stdout, is another name for a stream that the runner may read. */
export function pathMayReachRunner(path: string): boolean {
  const streams = ([1, 2] as const).filter(mayReachRunner).map((descriptor) => fstatSync(descriptor));
  const isAtPath = ({ dev, ino }: Stats): boolean => {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.dev === dev && stats.ino === ino;
  };
  return streams.some(isAtPath);
}
