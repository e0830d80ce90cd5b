import type { CommandLine, Flag } from "../base/command-line.ts";
import type { Run } from "../run/context.ts";
import type { Hooks } from "../run/hooks.ts";
import type { RunOptions } from "../run/options.ts";

export interface FeatureSetup {
  readonly line: CommandLine;
  readonly options: RunOptions;
  readonly run: Run;
}

/** Something that `play` does besides playing. Every feature loads at start-up, so it imports what is heavy in `hooks`. */
export interface Feature {
  readonly flags?: readonly Flag[];
  /** Undefined where this run has no use for it. */
  hooks(setup: FeatureSetup): Hooks | undefined | Promise<Hooks | undefined>;
}

/** The options, with the hooks that these features have for the command line. */
export function withFeatures(options: RunOptions, line: CommandLine, features: readonly Feature[]): RunOptions {
  const hooksFor = async (run: Run): Promise<Hooks[]> => {
    const hooks = await Promise.all(features.map((feature) => feature.hooks({ line, options, run })));
    return hooks.filter((each) => each !== undefined);
  };
  return { ...options, hooksFor };
}
