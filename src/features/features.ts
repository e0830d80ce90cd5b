import { against } from "./against/against.ts";
import { fakeApis } from "./apis/apis.ts";
import { blankRows } from "./blank-rows.ts";
import { coverage } from "./coverage/coverage.ts";
import { evidence } from "./evidence/evidence.ts";
import type { Feature } from "./feature.ts";
import { fill } from "./fill/fill.ts";
import { hosts } from "./hosts/hosts.ts";
import { knownBugs } from "./known-bugs/known-bugs.ts";
import { repeat } from "./repeat/repeat.ts";
import { rerun } from "./rerun/rerun.ts";
import { rowNames } from "./row-names.ts";
import { shards } from "./shards/shards.ts";
import { snapshots } from "./snapshots/snapshots.ts";
import { strict } from "./strict/strict.ts";
import { tracing } from "./tracing.ts";

/** The features of `play`. Each wraps those behind it: it starts before them, and ends after them. */
export const FEATURES: readonly Feature[] = [
  shards,
  // Outside rerun, whose carried rows are numbered too.
  rowNames,
  rerun,
  evidence,
  // Outside all that warn.
  strict,
  // Outside coverage, so that nothing is pruned where its gate fails.
  snapshots,
  coverage,
  hosts,
  fakeApis,
  against,
  // Outside repeat, since a known bug has only gone if its row passes in every play.
  knownBugs,
  repeat,
  blankRows,
  // Inside those three, which must see a row as it is once its cells are written.
  fill,
  tracing,
];
