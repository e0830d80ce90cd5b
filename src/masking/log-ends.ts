/** Node names an error above its stack and Python below, and a server that cannot start often says why at once. */
const HEAD = { lines: 10, characters: 1000 } as const;
const TAIL = { lines: 20, characters: 2000 } as const;

/** The beginning and the end of a process's output, which must be masked already. */
export function endsOf(log: string): string {
  const whole = log.replaceAll("\r\n", "\n").trimEnd();
  const head = whole.slice(0, HEAD.characters).split("\n", HEAD.lines).join("\n");
  const tail = whole.slice(-TAIL.characters).split("\n").slice(-TAIL.lines).join("\n");
  const between = whole.length - head.length - tail.length;
  return between <= "\n…\n".length ? whole : `${head}\n…\n${tail}`.toWellFormed();
}
