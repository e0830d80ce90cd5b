import { described, mapped, oneOrMany, placedName, type Reader, record } from "../../yaml/readers.ts";
import type { FuzzPlan } from "../plan.ts";
import { waivers } from "./read-coverage.ts";

export const fuzz: Reader<FuzzPlan> = mapped(
  record("fuzz", {
    skip: described("Tools that are not fuzzed, each with the reason.", waivers("skip")),
    keep: described("Arguments that are held at their starting values.", oneOrMany(placedName)),
  }),
  ({ values: { skip = [], keep = [] } }) => ({ skip, keep }),
);
