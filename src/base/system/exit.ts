import { Exit, FatalError } from "../fatal.ts";

const pending = new Set<() => void>();

// Last in, first out: a server must end before its workspace is removed.
process.on("exit", () => {
  for (const cleanUp of [...pending].reverse()) {
    try {
      cleanUp();
    } catch {
      // Nobody is left to tell, and the other clean-ups must still run.
    }
  }
});

/** Runs `cleanUp` when the process exits, by whichever way. Returns a function that withdraws it. */
export function onExit(cleanUp: () => void): () => void {
  pending.add(cleanUp);
  return () => void pending.delete(cleanUp);
}

const SIGNALS = [
  ["SIGINT", Exit.interrupted, "interrupted"],
  ["SIGQUIT", Exit.interrupted, "interrupted"],
  ["SIGTERM", Exit.terminated, "terminated"],
  ["SIGHUP", Exit.terminated, "terminated by a hang-up"],
] as const;

/** The first signal asks the command to wind down and report. The second exits at once. */
export function onStopSignal(windDown: (stop: FatalError) => void): void {
  let signalled = false;
  for (const [signal, exitCode, how] of SIGNALS) {
    process.on(signal, () => {
      if (signalled) process.exit(exitCode);
      signalled = true;
      windDown(new FatalError(exitCode, [{ message: `the run was ${how}` }]));
    });
  }
}
