import { isatty } from "node:tty";

export type Stream = "stdout" | "stderr";

const DESCRIPTORS = { stdout: 1, stderr: 2 } as const;

export function isTerminal(stream: Stream): boolean {
  return isatty(DESCRIPTORS[stream]);
}

/** Whether a person is watching, and has not asked for plain lines. */
export function isInteractive(stream: Stream): boolean {
  return isTerminal(stream) && !process.env.NO_COLOR && process.env.TERM !== "dumb";
}

export function hasColour(stream: Stream): boolean {
  const { FORCE_COLOR, NO_COLOR } = process.env;
  return FORCE_COLOR && !NO_COLOR ? FORCE_COLOR !== "0" : isInteractive(stream);
}

export function terminalWidth(stream: Stream): number {
  return process[stream].columns || 80;
}
