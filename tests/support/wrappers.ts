import { lazy } from "../../src/base/lazy.ts";

/** The first of these commands that can wrap another here. Says so where none can. */
export function usable(...commands) {
  const found = commands
    .map(([program, ...args]) => [Bun.which(program), ...args])
    .find((words) => words[0] && Bun.spawnSync([...words, "true"]).success);
  if (!found) console.warn(`skipped: ${commands[0].join(" ")} is not installed or not allowed here`);
  return found;
}

/** Runs a command in a network namespace that has loopback alone. */
export const loopbackOnly = lazy(() => usable(["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]));
