import { Exit, FatalError } from "../model/fatal.ts";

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
