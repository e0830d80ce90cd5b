import type { Flag } from "../../base/command-line.ts";
import type { Feature } from "../feature.ts";

export const AGAINST: Flag = {
  name: "against",
  value: "COMMAND",
  judges: true,
  task: "gates",
  help: "Plays each row on this reference server too, and fails where an output differs",
};
export const IGNORE_NOISE: Flag = {
  name: "ignore-noise",
  judges: true,
  task: "gates",
  help: "With --against, ignores what differs between two copies of the reference",
};

export const against: Feature = {
  flags: [AGAINST, IGNORE_NOISE],
  async hooks({ line, options: { headers }, run }) {
    const server = line.value(AGAINST);
    if (server === undefined) return undefined;
    return (await import("./references.ts")).references(
      { server, headers, copies: line.has(IGNORE_NOISE) ? 2 : 1 },
      run,
    );
  },
};
