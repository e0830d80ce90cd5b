import type { Shard } from "../../base/event.ts";
import type { RondoOptions } from "../../rondo/select.ts";
import type { ServerOptions } from "../../run/options.ts";

export const HANG_MS = 10_000;

/** Without paths, `server` is all there is. `timeoutMs` is for a generated call, and `shard` deals out tools. */
export interface FuzzOptions extends RondoOptions, ServerOptions {
  readonly tools: readonly string[];
  readonly allTools: boolean;
  readonly runs: number;
  readonly seed: number;
  readonly jobs: number;
  readonly shard?: Shard;
  readonly strict: boolean;
  /** The rondo to write. */
  readonly out?: string;
  /** For the command that fuzzes one tool again. */
  readonly rerunFlags: readonly string[];
  /** For the command that plays `out`: the flags that give keys, and those that give the server. */
  readonly keyFlags: readonly string[];
  readonly serverFlags: readonly string[];
}
