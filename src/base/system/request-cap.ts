import type { Problem } from "../problem.ts";
import { grouped } from "../words.ts";
import { OWN_PROGRAM } from "./process/own-program.ts";

// Bun's `fetch` queues the requests that are past its cap, and their wait would count as the server's time. Only this
// variable sets the cap, and Bun reads it before any of our code runs.
const CAP_VARIABLE = "BUN_CONFIG_MAX_HTTP_REQUESTS";
const CAPS = { usual: 256, highest: 65_535 } as const;
/** Tells our setting of the cap from the user's. */
const RESTART_VARIABLE = "REFRAIN_RESTARTED";

/** This many rows stay within the usual cap with four servers each, and a stream open beside each call. */
const FEW_AT_ONCE = 32;
/** What a shell makes of `<(command)`. Bun marks such a file to be closed on a restart. */
const INHERITED_FILE = /\/(?:dev|proc\/self)\/fd\//;

const cap = Number(process.env[CAP_VARIABLE]) || CAPS.usual;
let openRequests = 0;
const OPEN_REQUEST: Disposable = { [Symbol.dispose]: (): void => void openRequests-- };

/**
 * For a run with many rows or users at once, starts this program anew, in the same process and with the highest cap.
 * Call it before any work.
 */
export function liftRequestCap(atOnce: number): void {
  const { env } = process;
  if (env[RESTART_VARIABLE] !== undefined) {
    // Servers and `<<env.NAME>>` get the environment as the user gave it.
    delete env[RESTART_VARIABLE];
    delete env[CAP_VARIABLE];
  } else if (atOnce > FEW_AT_ONCE && env[CAP_VARIABLE] === undefined && canRestart()) {
    const variables = { [CAP_VARIABLE]: String(CAPS.highest), [RESTART_VARIABLE]: "1" };
    process.execve?.(OWN_PROGRAM, [OWN_PROGRAM, ...process.argv.slice(2)], { ...env, ...variables });
  }
}

function canRestart(): boolean {
  const namesInheritedFile = process.argv.some((word) => INHERITED_FILE.test(word));
  return Bun.isStandaloneExecutable && process.platform !== "win32" && !namesInheritedFile;
}

/** Counts a request as open, until the result is disposed of. Warns if it has to wait for its turn. */
export function countRequest(warn: (problem: Problem) => void): Disposable {
  if (++openRequests > cap)
    warn({
      message: `only ${grouped(cap)} HTTP requests are sent at once, and the wait of the others counts as the server's time`,
      hint: cap < CAPS.highest ? `set the variable ${CAP_VARIABLE} to ${CAPS.highest}` : undefined,
    });
  return OPEN_REQUEST;
}
